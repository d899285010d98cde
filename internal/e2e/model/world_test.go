package model

import (
	"context"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"cdist/internal/testhost"
)

// world is a site on disk, with the directory that its code changes.
type world struct {
	*site
	t   *testing.T
	dir string
	// history is shown with a failure.
	history strings.Builder
}

func newWorld(t *testing.T, seed uint64, selective bool) *world {
	w := &world{site: newSite(seed), t: t, dir: t.TempDir()}
	w.selective = selective
	files := w.files()
	for _, path := range slices.Sorted(maps.Keys(files)) {
		w.write("site/"+path, files[path])
		if strings.HasSuffix(path, "/manifest") || path == "manifest/init" {
			w.history.WriteString("-- " + path + " --\n" + files[path])
		}
	}
	t.Cleanup(func() {
		if t.Failed() {
			t.Log("\n" + w.history.String())
		}
	})
	return w
}

func (w *world) check(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) write(path, content string) {
	path = filepath.Join(w.dir, path)
	w.check(os.MkdirAll(filepath.Dir(path), 0o700))
	w.check(os.WriteFile(path, []byte(content), 0o600))
}

func (w *world) remove(path string) { w.check(os.RemoveAll(filepath.Join(w.dir, path))) }

// disturb leaves all objects as wanted but for about one in n, and empties the log.
func (w *world) disturb(n int) set {
	stale := set{}
	w.history.WriteString("\nstale:")
	for _, o := range w.objects {
		if w.write("marks/"+o.id, ""); w.oneIn(n) {
			stale[o] = true
			w.remove("marks/" + o.id)
			w.history.WriteString(" " + o.id)
		}
	}
	w.write("log", "")
	return stale
}

// config runs cdist, and ends the test unless it exits with one of the statuses.
func (w *world) config(flags string, statuses ...int) {
	w.t.Helper()
	binary := testhost.Binary(w.t)
	ctx, cancel := context.WithTimeout(w.t.Context(), 2*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, binary, append(strings.Fields("config -c site -o out "+flags), "-r", w.dir+"/target", "@local")...)
	cmd.Dir, cmd.Env = w.dir, []string{"HOME=" + w.dir, "WORK=" + w.dir, "PATH=" + os.Getenv("PATH"), "GORACE=atexit_sleep_ms=0"}
	output, err := cmd.CombinedOutput()
	w.history.WriteString("\n$ cdist config " + flags + "\n" + string(output) + "log:\n" + w.logText())
	if !slices.Contains(statuses, cmd.ProcessState.ExitCode()) {
		w.t.Fatalf("config %s: %v, want a status of %v", flags, err, statuses)
	}
}

func (w *world) logText() string {
	text, err := os.ReadFile(filepath.Join(w.dir, "log"))
	w.check(err)
	return string(text)
}

// event is a line of the log.
type event struct {
	place int
	marks []string
}

// events gives the log's lines by their first two words, such as "code o1".
func (w *world) events() map[string][]event {
	events := map[string][]event{}
	for place, line := range slices.Collect(strings.Lines(w.logText())) {
		words := strings.Fields(line)
		if words[0] == "unripe" {
			w.t.Errorf("%s used findings from before its requirements had run", words[1])
		}
		key := words[0] + " " + words[1]
		events[key] = append(events[key], event{place, words[2:]})
	}
	return events
}
