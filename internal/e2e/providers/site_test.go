package providers

import (
	"path/filepath"
	"strings"
	"testing"

	"cdist/internal/e2e"
	"cdist/internal/testhost"
)

// site adds fakes of a host's programs, and a log of their calls.
type site struct{ *e2e.Site }

func debian(t testing.TB) *site { return newSite(t, testhost.NewLab(t).Debian(testhost.HostOptions{})) }

func busyBox(t testing.TB) *site {
	return newSite(t, testhost.NewLab(t).BusyBox(testhost.HostOptions{}))
}

// newSite leaves Out to change, so that its tree outlasts the runs that follow.
func newSite(t testing.TB, host *testhost.Host) *site {
	s := &site{e2e.InLab(t, host)}
	s.Flags = nil
	return s
}

// resource returns the output of `cdist resource`.
func (s *site) resource(args ...string) string {
	s.T.Helper()
	return s.Cdist(append([]string{"resource", "-c", s.Dir, s.Name}, args...)...).Exits(0).Output()
}

// change applies a manifest that must change something, and returns the output.
func (s *site) change(manifest ...string) string {
	s.T.Helper()
	s.Manifest(manifest...)
	r := s.Config("-o", s.Out)
	r.Exits(0).Contains(": changed ")
	return r.Output()
}

// changeOnce is change for a manifest that then has nothing left to do.
func (s *site) changeOnce(manifest ...string) string {
	s.T.Helper()
	output := s.change(manifest...)
	s.Config("--check").Exits(0)
	return output
}

// called compares the calls that spies and fakes have logged since the last look.
func (s *site) called(want ...string) {
	s.T.Helper()
	if got := strings.TrimSpace(s.Sh("touch /tmp/calls; cat /tmp/calls; rm /tmp/calls")); got != strings.Join(want, "\n") {
		s.T.Errorf("calls:\n%s\nwant:\n%s", got, strings.Join(want, "\n"))
	}
}

// prepare runs a script of testdata on the host.
func (s *site) prepare(script string) {
	s.T.Helper()
	s.Host.Install(filepath.Join("testdata", script), "/tmp/prepare", 0o755)
	s.Sh("/tmp/prepare")
}

// fake installs a script of testdata/fake under these names.
func (s *site) fake(script string, names ...string) {
	s.T.Helper()
	for _, name := range names {
		s.Host.Install(filepath.Join("testdata", "fake", script), "/bin/"+name, 0o755)
	}
}

// pretend makes the host's os.family this one.
func (s *site) pretend(family string) {
	s.Write("facts.d/os.yaml", "os:", "  family: "+family, "  name: "+family)
}
