package model

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"cdist/internal/e2e"
)

// site is a graph on disk. Its code changes the base directory, which is $WORK.
type site struct {
	*e2e.Site
	*graph
	// history is shown with a failure.
	history strings.Builder
}

func newSite(t *testing.T, seed uint64, selective bool) *site {
	s := &site{Site: e2e.Local(t), graph: newGraph(seed)}
	s.Env = append(s.Env, "WORK="+s.Base)
	s.selective = selective
	files := s.files()
	for _, path := range slices.Sorted(maps.Keys(files)) {
		s.Write(path, files[path])
		if strings.HasSuffix(path, "/manifest") || path == "manifest/init" {
			s.history.WriteString("-- " + path + " --\n" + files[path])
		}
	}
	t.Cleanup(func() {
		if t.Failed() {
			t.Log("\n" + s.history.String())
		}
	})
	return s
}

func (s *site) put(path, content string) { e2e.WriteFile(s.T, filepath.Join(s.Base, path), content) }

func (s *site) remove(path string) { e2e.Must(s.T, os.RemoveAll(filepath.Join(s.Base, path))) }

// disturb leaves all objects as wanted but for about one in n, and empties the log.
func (s *site) disturb(n int) set {
	stale := set{}
	s.history.WriteString("\nstale:")
	for _, o := range s.objects {
		if s.put("marks/"+o.id, ""); s.oneIn(n) {
			stale[o] = true
			s.remove("marks/" + o.id)
			s.history.WriteString(" " + o.id)
		}
	}
	s.put("log", "")
	return stale
}

// config runs cdist, adds that to the history, and ends the test unless it has the status.
func (s *site) config(flags string, status int) {
	s.T.Helper()
	r := s.Cdist(append(strings.Fields("config -c site -o out "+flags), "-r", s.Base+"/target", s.Name)...)
	s.history.WriteString("\n$ cdist config " + flags + "\n" + r.Output() + "log:\n" + s.logText())
	r.Exits(status)
}

func (s *site) logText() string { return e2e.ReadFile(s.T, s.Base+"/log") }

// event is a line of the log.
type event struct {
	place int
	marks []string
}

// events gives the log's lines by their first two words, such as "code o1".
func (s *site) events() map[string][]event {
	events := map[string][]event{}
	for place, line := range slices.Collect(strings.Lines(s.logText())) {
		words := strings.Fields(line)
		if words[0] == "unripe" {
			s.T.Errorf("%s used findings from before its requirements had run", words[1])
		}
		key := words[0] + " " + words[1]
		events[key] = append(events[key], event{place, words[2:]})
	}
	return events
}
