package filetypes

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"cdist/internal/shell"
	"cdist/internal/testhost"
)

// A scene is a site, a directory on a target, and a web server. Manifests and
// scripts find them in $SITE, $T and $URL; the server publishes $WWW.
type scene struct {
	*testing.T
	host       string
	site, dir  string
	www, url   string
	out        string
	flags      []string
	env        []string
	controller func(program string, args ...string) *exec.Cmd
	target     func(program string, args ...string) *exec.Cmd
}

func newScene(t *testing.T) *scene {
	t.Helper()
	s := &scene{T: t, site: t.TempDir(), out: t.TempDir()}
	s.env = []string{"PATH=" + os.Getenv("PATH"), "SITE=" + s.site, "TMPDIR=" + t.TempDir()}
	return s
}

// local returns a scene on this machine, in a directory with an awkward name.
func local(t *testing.T) *scene {
	t.Helper()
	t.Parallel()
	s := newScene(t)
	s.host, s.dir, s.www = "@local", filepath.Join(t.TempDir(), awkward), t.TempDir()
	s.controller, s.target = exec.Command, exec.Command
	s.flags = []string{"--remote-out-dir", filepath.Join(t.TempDir(), "work")}
	s.env = append(s.env, "HOME="+t.TempDir())
	server := httptest.NewServer(http.FileServer(http.Dir(s.www)))
	t.Cleanup(server.Close)
	s.url = server.URL
	s.must(os.Mkdir(s.dir, 0o755))
	return s
}

// awkward breaks code that leaves a path unquoted. It has no space, which
// "require" takes for a separator; scenarios put those in the last component.
const awkward = `it's$HOME"(a)&`

func (s *scene) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *scene) environment() []string {
	return slices.Concat(s.env, []string{"T=" + s.dir, "URL=" + s.url, "WWW=" + s.www})
}

func (s *scene) script(cmd *exec.Cmd) string {
	s.Helper()
	var stderr strings.Builder
	cmd.Env, cmd.Stderr = s.environment(), &stderr
	output, err := cmd.Output()
	if err != nil {
		s.Fatalf("%s: %v\n%s%s", cmd.Args[len(cmd.Args)-1], err, output, &stderr)
	}
	return strings.TrimSpace(string(output))
}

// here runs a script on the controller, in $WWW.
func (s *scene) here(script string) string {
	s.Helper()
	return s.script(exec.Command("/bin/sh", "-ec", `umask 022; cd "$WWW"; `+script))
}

// there runs a script on the target, in $T.
func (s *scene) there(script string) string {
	s.Helper()
	return s.script(s.target("/bin/sh", "-ec", `umask 022; cd "$T"; `+script))
}

// shows compares the words that a script prints on the target.
func (s *scene) shows(script, want string) {
	s.Helper()
	if got := strings.Join(strings.Fields(s.there(script)), " "); got != want {
		s.Errorf("%s\n got: %s\nwant: %s", script, got, want)
	}
}

func (s *scene) hasMode(path, want string) {
	s.Helper()
	s.shows("ls -ld "+path+" | cut -c1-10", want)
}

func (s *scene) config(manifest string, flags ...string) (output string, status int) {
	s.Helper()
	path := filepath.Join(s.site, "init")
	s.must(os.WriteFile(path, []byte(manifest+"\n"), 0o600))
	args := slices.Concat([]string{"config", "-c", s.site, "-i", path, "-o", s.out}, s.flags, flags, []string{s.host})
	cmd := s.controller(testhost.Binary(s), args...)
	cmd.Env = s.environment()
	printed, err := cmd.CombinedOutput()
	if exit := new(*exec.ExitError); err != nil && !errors.As(err, exit) {
		s.Fatal(err)
	}
	return string(printed), cmd.ProcessState.ExitCode()
}

func (s *scene) exits(want int, manifest string, flags ...string) string {
	s.Helper()
	output, status := s.config(manifest, flags...)
	if status != want {
		s.Fatalf("config %v exited with %d, want %d\n%s\n%s", flags, status, want, manifest, output)
	}
	return output
}

// settles applies the manifest, checks that nothing is left to do, and returns
// the first run's messages with "$T" for the scene's directory.
func (s *scene) settles(manifest string) []string {
	s.Helper()
	s.exits(0, manifest)
	paths, err := filepath.Glob(filepath.Join(s.out, "run", "*", "messages"))
	s.must(err)
	var messages []string
	for _, path := range paths {
		content, err := os.ReadFile(path)
		s.must(err)
		for line := range strings.Lines(string(content)) {
			messages = append(messages, strings.TrimSuffix(strings.ReplaceAll(line, s.dir, "$T"), "\n"))
		}
	}
	s.exits(0, manifest, "--check")
	return messages
}

// says is settles for a manifest whose messages are known, in any order.
func (s *scene) says(manifest string, want ...string) {
	s.Helper()
	got := s.settles(manifest)
	slices.Sort(got)
	slices.Sort(want)
	if !slices.Equal(got, want) {
		s.Errorf("messages of %s\n got: %q\nwant: %q", manifest, got, want)
	}
}

// refuses checks that the run fails for the reason, and that it leaves the
// target's directory as it was and no temporary file on the controller.
func (s *scene) refuses(manifest, reason string) {
	s.Helper()
	const describe = `find . -type d; find . ! -type d -exec ls -l {} +; find . -type f -exec md5sum {} +`
	testhost.Need(s, "md5sum")
	before := s.there(describe)
	if output := s.exits(1, manifest); !strings.Contains(output, reason) {
		s.Errorf("%s\nfailed without %q:\n%s", manifest, reason, output)
	}
	if after := s.there(describe); after != before {
		s.Errorf("%s\nchanged the target from\n%s\nto\n%s", manifest, before, after)
	}
	if left := s.here(`ls -A "$TMPDIR"`); left != "" {
		s.Errorf("%s\nleft on the controller: %s", manifest, left)
	}
}

// A fleet is the throw-away hosts and the web server of their network.
type fleet struct {
	lab    *testhost.Lab
	www    string
	scenes atomic.Int32
}

func newFleet(t *testing.T) *fleet {
	t.Helper()
	testhost.Need(t, "busybox", "curl")
	f := &fleet{lab: testhost.NewLab(t), www: t.TempDir()}
	server := f.lab.Command("busybox", "httpd", "-f", "-p", "127.0.0.1:8080", "-h", f.www)
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = server.Process.Kill()
		_ = server.Wait()
	})
	wait := f.lab.Command("curl", "-sS", "--noproxy", "*", "--retry", "30", "--retry-delay", "1", "--retry-connrefused", "http://127.0.0.1:8080/")
	if output, err := wait.CombinedOutput(); err != nil {
		t.Fatalf("waiting for the web server: %v\n%s", err, output)
	}
	return f
}

// scene gives a test directories of its own on a shared host.
func (f *fleet) scene(t *testing.T, host *testhost.Host) *scene {
	t.Helper()
	name := fmt.Sprint("scene", f.scenes.Add(1))
	s := newScene(t)
	s.host, s.dir = host.Name, "/srv/"+name+"/"+awkward
	s.www, s.url = filepath.Join(f.www, name), "http://127.0.0.1:8080/"+name
	s.controller, s.target = f.lab.Command, host.Command
	s.env = append(s.env, "HOME="+f.lab.Home)
	s.must(os.Mkdir(s.www, 0o755))
	s.script(s.target("/bin/sh", "-ec", `umask 022; mkdir -p "$T"`))
	return s
}

// keepLog sets $LOG to shell code for the path of the file "log" in $T.
func (s *scene) keepLog() {
	s.env = append(s.env, "LOG="+shell.Quote(s.dir+"/log"))
}
