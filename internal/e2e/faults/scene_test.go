package faults

import (
	"flag"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"cdist/internal/testhost"
)

// ceiling ends a wait that would never end. No test depends on its size.
const ceiling = time.Minute

func TestMain(m *testing.M) {
	// Many tests mostly wait, so even a small machine can take several at once.
	_ = flag.Set("test.parallel", strconv.Itoa(max(runtime.GOMAXPROCS(0), 4))) // package testing defines it
	m.Run()
}

// scene is a site and the host that it configures. In the texts that its methods
// take, $T is the directory that the site manages on the target, $C one for
// signals between scripts and the test, and $S the site.
type scene struct {
	t    *testing.T
	base string
	host string
	// root is the target's "/" as the test sees it, and work its work directory.
	root, work string
	flags      []string
	command    func(program string, args ...string) *exec.Cmd

	server *testhost.Server
	box    *testhost.Host
}

func newScene(t *testing.T) *scene {
	t.Helper()
	// Not TempDir, whose name may need quoting and which only its owner can enter.
	base, err := os.MkdirTemp("", "faults")
	must(t, err)
	t.Cleanup(func() { os.RemoveAll(base) })
	for _, dir := range []string{"site", "home", "tmp", "signals"} {
		must(t, os.Mkdir(filepath.Join(base, dir), 0o755))
	}
	return &scene{t: t, base: base}
}

// onServer configures temporary directories of this machine, through a server
// that can inject faults.
func onServer(t *testing.T, options testhost.ServerOptions) *scene {
	t.Helper()
	s := newScene(t)
	s.server = testhost.StartServer(t, s.base+"/home", options)
	s.host, s.work, s.command = s.server.Name, s.base+"/work", exec.Command
	s.flags = []string{"--remote-out-dir", s.work}
	must(t, os.Mkdir(s.expand("$T"), 0o755))
	return s
}

// inLab configures a throw-away host, whose work directory is the default one.
func inLab(t *testing.T, lab *testhost.Lab, host *testhost.Host) *scene {
	t.Helper()
	s := newScene(t)
	s.box, s.host, s.root, s.work, s.command = host, host.Name, host.Root, "/var/lib/cdist", lab.Command
	must(t, os.Symlink(lab.Home+"/.ssh", s.base+"/home/.ssh"))
	s.onTarget("umask 022; rm -rf /var/lib/cdist /var/lib/cdist.state; mkdir -p $T $C; chmod 777 $C")
	return s
}

func onDebian(t *testing.T, options testhost.HostOptions) *scene {
	t.Helper()
	lab := testhost.NewLab(t)
	return inLab(t, lab, lab.Debian(options))
}

func onBusyBox(t *testing.T, options testhost.HostOptions) *scene {
	t.Helper()
	lab := testhost.NewLab(t)
	return inLab(t, lab, lab.BusyBox(options))
}

func (s *scene) expand(text string) string {
	return strings.NewReplacer("$T", s.base+"/target", "$C", s.base+"/signals", "$S", s.base+"/site").Replace(text)
}

// site writes a file of the site.
func (s *scene) site(name string, lines ...string) {
	s.t.Helper()
	writeFile(s.t, s.expand("$S/"+name), s.expand(strings.Join(lines, "\n"))+"\n")
}

func (s *scene) manifest(lines ...string) { s.site("manifest/init", lines...) }

// code makes a type whose objects always run the lines on the target.
func (s *scene) code(kind string, lines ...string) {
	s.site("type/"+kind+"/gencode-remote", "cat <<'END'", strings.Join(lines, "\n"), "END")
}

// gate is shell that signals NAME.reached and waits for s.open(NAME), or for the
// end of the test.
func gate(name string) string {
	return ": >$C/" + name + ".reached; while [ -d $C ] && [ ! -e $C/" + name + ".open ]; do sleep 0.05; done"
}

func (s *scene) awaitGate(name string) { s.t.Helper(); s.await("$C/" + name + ".reached") }
func (s *scene) open(name string)      { s.t.Helper(); s.put("$C/"+name+".open", "") }

func (s *scene) await(path string) {
	s.t.Helper()
	eventually(s.t, path+" exists", func() bool { return s.exists(path) })
}

// path gives the test's name for a path on the target.
func (s *scene) path(path string) string { return s.root + s.expand(path) }

func (s *scene) put(path, content string) { s.t.Helper(); writeFile(s.t, s.path(path), content) }

func (s *scene) exists(path string) bool {
	_, err := os.Lstat(s.path(path))
	return err == nil
}

const missing = "(missing)"

func (s *scene) content(path string) string {
	content, err := os.ReadFile(s.path(path))
	if err != nil {
		return missing
	}
	return string(content)
}

func (s *scene) has(path, want string) {
	s.t.Helper()
	if got := s.content(path); got != want {
		s.t.Errorf("%s holds %.200q, want %.200q", path, got, want)
	}
}

// holds checks the names of everything below a directory of the target.
func (s *scene) holds(dir string, want ...string) {
	s.t.Helper()
	slices.Sort(want)
	if got := below(s.path(dir)); !slices.Equal(got, want) {
		s.t.Errorf("%s holds %q, want %q", dir, got, want)
	}
}

func (s *scene) onTarget(script string) string { s.t.Helper(); return s.box.Run(s.expand(script)) }

func (s *scene) onController(script string) {
	s.t.Helper()
	if output, err := s.command("/bin/sh", "-ec", s.expand(script)).CombinedOutput(); err != nil {
		s.t.Fatalf("%s: %v\n%s", script, err, output)
	}
}

func (s *scene) locks() []string {
	locks, _ := filepath.Glob(s.path(s.work + ".state/lock.*"))
	return locks
}

// awaitUnlocked waits for the target's shell, which outlives the controller.
func (s *scene) awaitUnlocked() {
	s.t.Helper()
	eventually(s.t, "the lock is gone", func() bool { return len(s.locks()) == 0 })
}

// tidy checks that neither side has litter.
func (s *scene) tidy() {
	s.t.Helper()
	s.awaitUnlocked()
	eventually(s.t, "the work directory is empty", func() bool { return len(below(s.path(s.work))) == 0 })
	eventually(s.t, "the controller's TMPDIR is empty", func() bool { return len(below(s.base+"/tmp")) == 0 })
	for _, name := range below(s.path(s.work + ".state")) {
		if content := s.content(s.work + ".state/" + name); content != "" && !strings.HasPrefix(name, "bucket") {
			s.t.Errorf("the target's state directory still has %s: %q", name, content)
		}
	}
	for _, name := range slices.Concat(below(s.path("$T")), below(s.base+"/home/.cdist/state")) {
		if strings.Contains(name, ".cdist-staged") || strings.Contains(name, ".scratch") || strings.HasPrefix(name, "old/") {
			s.t.Errorf("%s was left behind", name)
		}
	}
}

func below(dir string) (names []string) {
	_ = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error {
		if path != dir {
			names = append(names, strings.TrimPrefix(path, dir+"/"))
		}
		return nil
	})
	slices.Sort(names)
	return names
}

func writeFile(t *testing.T, path, content string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.WriteFile(path, []byte(content), 0o644))
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(ceiling); !holds(); pause() {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func pause() { time.Sleep(10 * time.Millisecond) }

// together runs subtests that mostly wait all at once, whatever -parallel says.
func together(t *testing.T, subtests map[string]func(*testing.T)) {
	var running sync.WaitGroup
	for name, subtest := range subtests {
		running.Go(func() { t.Run(name, subtest) })
	}
	running.Wait()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
