package compat

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"cdist/internal/e2e"
)

// tableCase is a file in testdata, in txtar form. Its files make up the conf dir
// /site; one that starts with #! is executable. The file "setup" runs on the
// target first. The lines before the files are comments, after #, or:
//
//	run NAME: CODE         shell code on the controller, in which `config` runs the program under test
//	differs KEY: PATTERN   these facts differ from the oracle's on purpose; KEY is an entry of the manual
//	want FACT: "TEXT"      our value of a fact; a run's status must be 0 unless this says otherwise
//	hides PATTERN          these facts say nothing, such as the inner workings of a built-in type
//	settles                our --check finds nothing to do, on our host and on the oracle's
//	ssh                    the target is another host, reached by each program's own transport
//	alone                  the oracle does not run, since the case is about skonfig
//
// A fact's name starts with that of its run. Of the target, only /t is seen.
type tableCase struct {
	name                    string
	runs                    []namedRun
	differences             []mark
	wanted                  facts
	hidden                  []string
	settles, overSSH, alone bool
	files                   []txtar.File
}

type namedRun struct{ name, code string }

// mark is a deliberate difference.
type mark struct{ key, pattern string }

func readCases(t *testing.T) []tableCase {
	t.Helper()
	paths, err := filepath.Glob("testdata/*.txtar")
	e2e.Must(t, err)
	var cases []tableCase
	for _, path := range paths {
		content, err := os.ReadFile(path)
		e2e.Must(t, err)
		archive := txtar.Parse(content)
		c := tableCase{name: strings.TrimSuffix(filepath.Base(path), ".txtar"), files: archive.Files, wanted: facts{}}
		for line := range strings.Lines(string(archive.Comment)) {
			if !c.readLine(strings.TrimSpace(line)) {
				t.Fatalf("%s: cannot read the line %q", path, line)
			}
		}
		cases = append(cases, c)
	}
	return cases
}

func (c *tableCase) readLine(line string) (understood bool) {
	keyword, rest, _ := strings.Cut(line, " ")
	name, value, hasValue := strings.Cut(rest, ": ")
	switch keyword {
	case "", "#":
	case "run":
		c.runs = append(c.runs, namedRun{name, value})
		c.wanted[name+"/status"] = "0"
		return hasValue
	case "differs":
		c.differences = append(c.differences, mark{name, value})
		return hasValue
	case "want":
		text, err := strconv.Unquote(value)
		c.wanted[name] = text
		return err == nil
	case "hides":
		c.hidden = append(c.hidden, rest)
	case "settles":
		c.settles = true
	case "ssh":
		c.overSSH = true
	case "alone":
		c.alone = true
	default:
		return false
	}
	return true
}
