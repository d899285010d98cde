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

	"cdist/internal/e2e"
	"cdist/internal/testhost"
)

func TestMain(m *testing.M) {
	// Many tests mostly wait, so even a small machine can take several at once.
	_ = flag.Set("test.parallel", strconv.Itoa(max(runtime.GOMAXPROCS(0), 4))) // package testing defines it
	m.Run()
}

// site adds what the tests of faults look at. In the site's files, in scripts and
// in arguments, $T is the directory that it manages on the target, $C one for
// signals between scripts and the test, and $S the site.
type site struct {
	*e2e.Site
	// root is the target's "/" as the test sees it, and work its work directory.
	root, work string
}

func newSite(base *e2e.Site) *site {
	s := &site{Site: base}
	s.Env = append(s.Env, "USER=tester")
	s.OnController, s.OnHost = s.expanding(s.OnController), s.expanding(s.OnHost)
	e2e.Must(s.T, os.Mkdir(s.expand("$C"), 0o755))
	return s
}

// onServer configures temporary directories of this machine, through a server
// that can inject faults.
func onServer(t *testing.T, options testhost.ServerOptions) *site {
	t.Helper()
	s := newSite(e2e.OnServer(t, options))
	s.work = s.Base + "/work"
	s.Flags = []string{"--remote-out-dir", s.work}
	e2e.Must(t, os.Mkdir(s.expand("$T"), 0o755))
	return s
}

// inLab configures a throw-away host, whose work directory is the default one.
func inLab(t *testing.T, host *testhost.Host) *site {
	t.Helper()
	s := newSite(e2e.InLab(t, host))
	s.root, s.work, s.Flags = host.Root, "/var/lib/cdist", nil
	s.Sh("umask 022; rm -rf /var/lib/cdist /var/lib/cdist.state; mkdir -p $T $C; chmod 777 $C")
	return s
}

func onDebian(t *testing.T, options testhost.HostOptions) *site {
	t.Helper()
	return inLab(t, testhost.NewLab(t).Debian(options))
}

func onBusyBox(t *testing.T, options testhost.HostOptions) *site {
	t.Helper()
	return inLab(t, testhost.NewLab(t).BusyBox(options))
}

func (s *site) expand(text string) string {
	return strings.NewReplacer("$T", s.Base+"/target", "$C", s.Base+"/signals", "$S", s.Dir).Replace(text)
}

func (s *site) expanding(command func(string, ...string) *exec.Cmd) func(string, ...string) *exec.Cmd {
	return func(program string, args ...string) *exec.Cmd {
		expanded := make([]string, len(args))
		for i, arg := range args {
			expanded[i] = s.expand(arg)
		}
		return command(program, expanded...)
	}
}

// Write and Manifest are the harness's, with $T, $C and $S expanded.
func (s *site) Write(name string, lines ...string) {
	s.Site.Write(name, s.expand(strings.Join(lines, "\n")))
}

func (s *site) Manifest(lines ...string) { s.Write("manifest/init", lines...) }

// code makes a type whose objects always run the lines on the target.
func (s *site) code(kind string, lines ...string) {
	s.Write("type/"+kind+"/gencode-remote", "cat <<'END'", strings.Join(lines, "\n"), "END")
}

// gate is shell that signals NAME.reached and waits for s.open(NAME), or for the
// end of the test.
func gate(name string) string {
	return ": >$C/" + name + ".reached; while [ -d $C ] && [ ! -e $C/" + name + ".open ]; do sleep 0.05; done"
}

func (s *site) awaitGate(name string) { s.T.Helper(); s.await("$C/" + name + ".reached") }
func (s *site) open(name string)      { s.T.Helper(); s.put("$C/"+name+".open", "") }

func (s *site) await(path string) {
	s.T.Helper()
	eventually(s.T, path+" exists", func() bool { return s.exists(path) })
}

// path gives the test's name for a path on the target.
func (s *site) path(path string) string { return s.root + s.expand(path) }

func (s *site) put(path, content string) { s.T.Helper(); e2e.WriteFile(s.T, s.path(path), content) }

func (s *site) exists(path string) bool {
	_, err := os.Lstat(s.path(path))
	return err == nil
}

const missing = "(missing)"

func (s *site) content(path string) string {
	content, err := os.ReadFile(s.path(path))
	if err != nil {
		return missing
	}
	return string(content)
}

func (s *site) has(path, want string) {
	s.T.Helper()
	if got := s.content(path); got != want {
		s.T.Errorf("%s holds %.200q, want %.200q", path, got, want)
	}
}

// holds checks the names of everything below a directory of the target.
func (s *site) holds(dir string, want ...string) {
	s.T.Helper()
	slices.Sort(want)
	if got := below(s.path(dir)); !slices.Equal(got, want) {
		s.T.Errorf("%s holds %q, want %q", dir, got, want)
	}
}

func (s *site) onController(script string) {
	s.T.Helper()
	e2e.Start(s.T, s.Command("/bin/sh", "-ec", script)).Exits(0)
}

func (s *site) locks() []string {
	locks, _ := filepath.Glob(s.path(s.work + ".state/lock.*"))
	return locks
}

// awaitUnlocked waits for the target's shell, which outlives the controller.
func (s *site) awaitUnlocked() {
	s.T.Helper()
	eventually(s.T, "the lock is gone", func() bool { return len(s.locks()) == 0 })
}

// tidy checks that neither side has litter, other than the kept files on the target.
func (s *site) tidy(kept ...string) {
	s.T.Helper()
	s.awaitUnlocked()
	eventually(s.T, "the work directory is empty", func() bool { return len(below(s.path(s.work))) == 0 })
	eventually(s.T, "the controller's TMPDIR is empty", func() bool { return len(below(s.Base+"/tmp")) == 0 })
	for _, name := range below(s.path(s.work + ".state")) {
		if content := s.content(s.work + ".state/" + name); content != "" && !strings.HasPrefix(name, "bucket") && !strings.HasPrefix(name, "journal") && !slices.Contains(kept, name) {
			s.T.Errorf("the target's state directory still has %s: %q", name, content)
		}
	}
	for _, name := range slices.Concat(below(s.path("$T")), below(s.Base+"/home/.cdist/state")) {
		if strings.Contains(name, ".cdist-staged") || strings.Contains(name, ".scratch") || strings.HasPrefix(name, "old/") {
			s.T.Errorf("%s was left behind", name)
		}
	}
}

// converges checks that a run succeeds, leaves no litter and leaves nothing to do.
func (s *site) converges() {
	s.T.Helper()
	s.Config().Exits(0)
	s.tidy()
	s.Config("--check").Exits(0)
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

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(e2e.Timeout); !holds(); pause() {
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
