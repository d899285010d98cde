package filetypes

import (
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

	"cdist/internal/e2e"
	"cdist/internal/shell"
	"cdist/internal/testhost"
)

// site adds a directory on the host, and a web server. Manifests and scripts find
// them in $T and $URL, and the site in $SITE; the server publishes $WWW.
type site struct {
	*e2e.Site
	target, www string
}

// newSite makes the directories. Scripts on the host start in $T.
func newSite(base *e2e.Site, target, www, url string) *site {
	s := &site{Site: base, target: target, www: www}
	s.Flags = append(s.Flags, "-i", s.Dir+"/manifest/init")
	s.Env = append(s.Env, "SITE="+s.Dir, "T="+target, "URL="+url, "WWW="+www)
	e2e.Must(s.T, os.MkdirAll(www, 0o755))
	s.Sh("umask 022; mkdir -p " + shell.Quote(target))
	onHost := s.OnHost
	s.OnHost = func(program string, args ...string) *exec.Cmd {
		cmd := onHost("/bin/sh", append([]string{"-ec", `umask 022; cd "$T"; exec "$@"`, "sh", program}, args...)...)
		cmd.Env = s.Env
		return cmd
	}
	return s
}

// local returns a site for this machine, in a directory with an awkward name.
func local(t *testing.T) *site {
	t.Helper()
	t.Parallel()
	www := t.TempDir()
	server := httptest.NewServer(http.FileServer(http.Dir(www)))
	t.Cleanup(server.Close)
	return newSite(e2e.Local(t), filepath.Join(t.TempDir(), awkward), www, server.URL)
}

// awkward breaks code that leaves a path unquoted. It has no space, which
// "require" takes for a separator; scenarios put those in the last component.
const awkward = `it's$HOME"(a)&`

// inWWW runs a script on the controller, in $WWW.
func (s *site) inWWW(script string) string {
	s.T.Helper()
	r := e2e.Start(s.T, s.Command("/bin/sh", "-ec", `umask 022; cd "$WWW"; `+script))
	return strings.TrimSpace(r.Exits(0).Stdout.String())
}

func (s *site) hasMode(path, want string) {
	s.T.Helper()
	s.PrintsWords("ls -ld "+path+" | cut -c1-10", want)
}

// convergesWith is Converge for a manifest whose messages are known, in any order.
func (s *site) convergesWith(manifest string, want ...string) {
	s.T.Helper()
	var got []string
	for line := range strings.Lines(s.Converge(manifest)) {
		got = append(got, strings.TrimSuffix(strings.ReplaceAll(line, s.target, "$T"), "\n"))
	}
	slices.Sort(got)
	slices.Sort(want)
	if !slices.Equal(got, want) {
		s.T.Errorf("messages of %s\n got: %q\nwant: %q", manifest, got, want)
	}
}

// refuses checks that the run fails for the reason, and that it leaves the
// target's directory as it was and no temporary file on the controller.
func (s *site) refuses(manifest, reason string) {
	s.T.Helper()
	const describe = `find . -type d; find . ! -type d -exec ls -l {} +; find . -type f -exec md5sum {} +`
	testhost.Need(s.T, "md5sum")
	before := s.Sh(describe)
	s.Apply(manifest).Exits(1).Contains(reason)
	if after := s.Sh(describe); after != before {
		s.T.Errorf("%s\nchanged the target from\n%s\nto\n%s", manifest, before, after)
	}
	if left := s.inWWW(`ls -A "$TMPDIR"`); left != "" {
		s.T.Errorf("%s\nleft on the controller: %s", manifest, left)
	}
}

// A fleet is the throw-away hosts and the web server of their network.
type fleet struct {
	lab   *testhost.Lab
	www   string
	sites atomic.Int32
}

func newFleet(t *testing.T) *fleet {
	t.Helper()
	testhost.Need(t, "busybox", "curl")
	f := &fleet{lab: testhost.NewLab(t), www: t.TempDir()}
	e2e.Start(t, f.lab.Command("busybox", "httpd", "-f", "-p", "127.0.0.1:8080", "-h", f.www))
	e2e.Start(t, f.lab.Command("curl", "-sS", "--noproxy", "*", "--retry", "30", "--retry-delay", "1", "--retry-connrefused", "http://127.0.0.1:8080/")).Exits(0)
	return f
}

// site gives a test directories of its own on a shared host.
func (f *fleet) site(t *testing.T, host *testhost.Host) *site {
	t.Helper()
	name := fmt.Sprint("site", f.sites.Add(1))
	return newSite(e2e.InLab(t, host), "/srv/"+name+"/"+awkward, filepath.Join(f.www, name), "http://127.0.0.1:8080/"+name)
}

// keepLog sets $LOG to shell code for the path of the file "log" in $T.
func (s *site) keepLog() {
	s.Env = append(s.Env, "LOG="+shell.Quote(s.target+"/log"))
}
