package scale

import (
	"bytes"
	"encoding/json"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"golang.org/x/sys/unix"

	"cdist/internal/testhost"
)

const hostName = "target"

// world is a controller and an in-process server that share a temporary
// directory. Manifests find the part that stands for the target in $T.
type world struct {
	t                      *testing.T
	dir, site, target, out string
	server                 *testhost.Server
}

func newWorld(t *testing.T, options testhost.ServerOptions) *world {
	t.Helper()
	dir := t.TempDir()
	w := &world{t: t, dir: dir, site: filepath.Join(dir, "site"), target: filepath.Join(dir, "target"), out: filepath.Join(dir, "out")}
	must(t, os.Mkdir(w.target, 0o755))
	options.Name, options.Env = hostName, []string{"T=" + w.target}
	w.server = testhost.StartServer(t, dir, options)
	return w
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, path, content string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.WriteFile(path, []byte(content), 0o644))
}

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	must(t, err)
	return string(content)
}

// define writes files of the site.
func (w *world) define(files map[string]string) {
	w.t.Helper()
	for name, content := range files {
		write(w.t, filepath.Join(w.site, name), content+"\n")
	}
}

func (w *world) cdist(args ...string) string {
	w.t.Helper()
	cmd := exec.Command(testhost.Binary(w.t), append(args, "-r", filepath.Join(w.dir, "work"))...)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + w.dir, "T=" + w.target}
	return output(w.t, cmd)
}

func output(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		t.Fatalf("%v: %v\n%s%s", cmd.Args, err, stdout[max(0, len(stdout)-4096):], &stderr)
	}
	return string(stdout)
}

func (w *world) config(flags ...string) string {
	w.t.Helper()
	return w.cdist(append([]string{"config", hostName, "-c", w.site, "-o", w.out}, flags...)...)
}

// counts is what a host's run came to.
type counts struct {
	Objects, Changed, Scripts int
	// Requests are the round trips as the server saw them.
	Requests int `json:"-"`
}

func (w *world) apply() counts {
	w.t.Helper()
	w.server.SetHook(nil)
	run := hostCounts(w.t, w.config("--json"))
	run.Requests = w.server.Requests()
	return run
}

func hostCounts(t *testing.T, events string) counts {
	t.Helper()
	for decoder := json.NewDecoder(bytes.NewBufferString(events)); ; {
		var line struct {
			Event string
			counts
		}
		must(t, decoder.Decode(&line))
		if line.Event == "host" {
			return line.counts
		}
	}
}

// applyConverged wants a run that leaves the target alone.
func (w *world) applyConverged() counts {
	w.t.Helper()
	before := stamps(w.t, w.target)
	run := w.apply()
	if run.Changed != 0 || run.Scripts != 0 {
		w.t.Errorf("a converged run changed %d objects in %d scripts", run.Changed, run.Scripts)
	}
	wantUntouched(w.t, before, w.target)
	return run
}

// stamp moves with any change to a file, also one that restores what was there.
type stamp struct {
	inode   uint64
	changed unix.Timespec
}

func stamps(t *testing.T, tops ...string) map[string]stamp {
	t.Helper()
	found := map[string]stamp{}
	for _, top := range tops {
		must(t, filepath.WalkDir(top, func(path string, _ fs.DirEntry, err error) error {
			var status unix.Stat_t
			if err == nil {
				err = unix.Lstat(path, &status)
			}
			found[path] = stamp{status.Ino, status.Ctim}
			return err
		}))
	}
	return found
}

func wantUntouched(t *testing.T, before map[string]stamp, tops ...string) {
	t.Helper()
	after := stamps(t, tops...)
	for _, path := range slices.Concat(slices.Sorted(maps.Keys(before)), slices.Sorted(maps.Keys(after))) {
		if before[path] != after[path] {
			t.Fatalf("%s was touched", path)
		}
	}
}
