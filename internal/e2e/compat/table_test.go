package compat

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

func TestTable(t *testing.T) {
	for _, c := range readCases(t) {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			var oracle facts
			if !c.alone {
				w := c.furnish(t)
				var transcript string
				oracle, transcript = c.play(t, w, oracleProgram)
				t.Log("cdist 7:", transcript)
				c.checkSettled(t, w, "the oracle's host")
			}
			for _, calls := range []struct{ name, prefix string }{{"functions", ""}, {"commands", "CDIST_TYPE_CALLS=command "}} {
				t.Run(calls.name, func(t *testing.T) {
					w := c.furnish(t)
					ours, transcript := c.play(t, w, calls.prefix+ourProgram)
					c.checkWanted(t, ours)
					if !c.alone {
						c.compare(t, oracle, ours)
					}
					c.checkSettled(t, w, "our host")
					t.Log(transcript)
				})
			}
		})
	}
}

func (c tableCase) furnish(t *testing.T) world {
	t.Helper()
	w := newWorld(t, c.overSSH)
	w.target.Run("umask 022; mkdir /t")
	w.controller.Run("mkdir -p /case/home && ln -s /root/.ssh /case/home")
	for _, file := range c.files {
		switch content := string(file.Data); {
		case file.Name == "setup":
			w.target.Run("umask 022\n" + content)
		case strings.HasPrefix(content, "#!"):
			w.write(t, "/site/"+file.Name, content, 0o755)
		default:
			w.write(t, "/site/"+file.Name, content, 0o644)
		}
	}
	return w
}

// prelude defines `config` for a program.
func (c tableCase) prelude(program string) string {
	flags := transportFlags
	if c.overSSH {
		flags = ""
	}
	return fmt.Sprintf("cd /case; export HOME=/case/home\nconfig() { %s config -c /site -o /case/out %s \"$@\" %s; }\n", program, flags, targetName)
}

// play makes the case's runs, one after the other on the same target.
func (c tableCase) play(t *testing.T, w world, program string) (all facts, transcript string) {
	t.Helper()
	all = facts{}
	for _, run := range c.runs {
		status, output := w.shell(t, c.prelude(program)+run.code)
		transcript += fmt.Sprintf("\n$ %s\n%s", run.code, output)
		found := w.readRun(t, "/case")
		found["status"] = strconv.Itoa(status)
		maps.Copy(found, w.readTarget(t))
		for name, value := range found {
			name = run.name + "/" + name
			if !slices.ContainsFunc(c.hidden, func(pattern string) bool { return matches(pattern, name) }) {
				all[name] = value
			}
		}
	}
	return all, transcript
}

// readTarget gives the content of each file below /t, and as PATH:stat the kind,
// mode, owner and link of each entry.
func (w world) readTarget(t *testing.T) facts {
	t.Helper()
	found := facts{}
	for line := range strings.Lines(w.target.Run(`find /t -mindepth 1 -printf '%p\t%y %m %U:%G %l\n'`)) {
		path, stat, _ := strings.Cut(line, "\t")
		found[path[1:]+":stat"] = strings.TrimSpace(stat)
	}
	must(t, filepath.WalkDir(w.target.Root+"/t", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		content, err := os.ReadFile(path)
		found[strings.TrimPrefix(path, w.target.Root+"/")] = normalise(string(content))
		return err
	}))
	return found
}

func (c tableCase) checkWanted(t *testing.T, ours facts) {
	t.Helper()
	for name, want := range c.wanted {
		if got := ours.get(name); got != want {
			t.Errorf("%s is %q, want %q", name, got, want)
		}
	}
}

func (c tableCase) compare(t *testing.T, oracle, ours facts) {
	t.Helper()
	names := differing(oracle, ours)
	for _, name := range names {
		if !slices.ContainsFunc(c.differences, func(m mark) bool { return matches(m.pattern, name) }) {
			t.Error(describeDifference(name, oracle, ours))
		}
	}
	for _, m := range c.differences {
		if !slices.ContainsFunc(names, func(name string) bool { return matches(m.pattern, name) }) {
			t.Errorf("%s is marked as the difference %q, but both programs agree on it", m.pattern, m.key)
		}
	}
}

func (c tableCase) checkSettled(t *testing.T, w world, where string) {
	t.Helper()
	if !c.settles {
		return
	}
	if status, output := w.shell(t, c.prelude(ourProgram)+"config --check"); status != 0 {
		t.Errorf("--check exits with %d on %s:\n%s", status, where, output)
	}
}
