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

	"cdist/internal/e2e"
)

func TestTable(t *testing.T) {
	for _, c := range readCases(t) {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			var oracle facts
			if !c.alone {
				s := c.furnish(t)
				var transcript string
				oracle, transcript = c.play(t, s, oracleProgram)
				t.Log("cdist 7:", transcript)
				c.checkSettled(t, s, "the oracle's host")
			}
			for _, calls := range []struct{ name, prefix string }{{"functions", ""}, {"commands", "CDIST_TYPE_CALLS=command "}} {
				t.Run(calls.name, func(t *testing.T) {
					s := c.furnish(t)
					ours, transcript := c.play(t, s, calls.prefix+s.Program)
					c.checkWanted(t, ours)
					if !c.alone {
						c.compare(t, oracle, ours)
					}
					c.checkSettled(t, s, "our host")
					t.Log(transcript)
				})
			}
		})
	}
}

func (c tableCase) furnish(t *testing.T) site {
	t.Helper()
	s := newSite(t, c.overSSH)
	s.Sh("umask 022; mkdir /t")
	e2e.Start(t, s.Command("/bin/sh", "-ec", "mkdir -p /case/home && ln -s /root/.ssh /case/home")).Exits(0)
	for _, file := range c.files {
		switch content := string(file.Data); {
		case file.Name == "setup":
			s.Sh("umask 022\n" + content)
		case strings.HasPrefix(content, "#!"):
			s.install(t, "/site/"+file.Name, content, 0o755)
		default:
			s.install(t, "/site/"+file.Name, content, 0o644)
		}
	}
	return s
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
func (c tableCase) play(t *testing.T, s site, program string) (all facts, transcript string) {
	t.Helper()
	all = facts{}
	for _, run := range c.runs {
		status, output := s.shell(t, c.prelude(program)+run.code)
		transcript += fmt.Sprintf("\n$ %s\n%s", run.code, output)
		found := s.readRun(t, "/case")
		found["status"] = strconv.Itoa(status)
		maps.Copy(found, s.readTarget(t))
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
func (s site) readTarget(t *testing.T) facts {
	t.Helper()
	found := facts{}
	for line := range strings.Lines(s.Sh(`find /t -mindepth 1 -printf '%p\t%y %m %U:%G %l\n'`)) {
		path, stat, _ := strings.Cut(line, "\t")
		found[path[1:]+":stat"] = strings.TrimSpace(stat)
	}
	e2e.Must(t, filepath.WalkDir(s.Host.Root+"/t", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		content, err := os.ReadFile(path)
		found[strings.TrimPrefix(path, s.Host.Root+"/")] = normalise(string(content))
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

func (c tableCase) checkSettled(t *testing.T, s site, where string) {
	t.Helper()
	if !c.settles {
		return
	}
	if status, output := s.shell(t, c.prelude(s.Program)+"config --check"); status != 0 {
		t.Errorf("--check exits with %d on %s:\n%s", status, where, output)
	}
}
