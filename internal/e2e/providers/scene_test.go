package providers

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"cdist/internal/testhost"
)

// scene is one site and one host.
type scene struct {
	*testhost.Host
	t    testing.TB
	lab  *testhost.Lab
	site string
}

func debian(t testing.TB) *scene {
	lab := testhost.NewLab(t)
	return &scene{Host: lab.Debian(testhost.HostOptions{}), t: t, lab: lab, site: t.TempDir()}
}

func busyBox(t testing.TB) *scene {
	lab := testhost.NewLab(t)
	return &scene{Host: lab.BusyBox(testhost.HostOptions{}), t: t, lab: lab, site: t.TempDir()}
}

// put writes a file of the site.
func (s *scene) put(name string, lines ...string) {
	s.t.Helper()
	path := filepath.Join(s.site, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		s.t.Fatal(err)
	}
	mode := os.FileMode(0o644)
	if len(lines) > 0 && strings.HasPrefix(lines[0], "#!") {
		mode = 0o755
	}
	if err := os.WriteFile(path, []byte(strings.Join(lines, "\n")+"\n"), mode); err != nil {
		s.t.Fatal(err)
	}
}

// cdist runs a command on the host, and wants this exit status.
func (s *scene) cdist(status int, command string, args ...string) string {
	s.t.Helper()
	cmd := s.lab.Command(testhost.Binary(s.t), append([]string{command, "-c", s.site, s.Name}, args...)...)
	output, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != status {
		s.t.Fatalf("cdist %s: want status %d, got %v\n%s", command, status, err, output)
	}
	return string(output)
}

// change applies a manifest that must change something.
func (s *scene) change(manifest ...string) string {
	s.t.Helper()
	s.put("manifest/init", manifest...)
	output := s.cdist(0, "config", "-o", s.out())
	if !strings.Contains(output, ": changed ") {
		s.t.Fatalf("%q changed nothing:\n%s", manifest, output)
	}
	return output
}

// settle applies a manifest that must change something, and then nothing.
func (s *scene) settle(manifest ...string) string {
	s.t.Helper()
	output := s.change(manifest...)
	s.agrees(manifest...)
	return output
}

// agrees wants the host to be as the manifest says.
func (s *scene) agrees(manifest ...string) {
	s.t.Helper()
	s.put("manifest/init", manifest...)
	s.cdist(0, "config", "--check")
}

// refuses wants the manifest to fail with output that matches the expression.
func (s *scene) refuses(expression string, manifest ...string) {
	s.t.Helper()
	s.put("manifest/init", manifest...)
	s.matches(s.cdist(1, "config"), expression)
}

func (s *scene) out() string { return filepath.Join(s.site, "out") }

// messages gives those of the last change.
func (s *scene) messages() string {
	s.t.Helper()
	content, err := os.ReadFile(filepath.Join(s.out(), "run", s.Name, "messages"))
	if err != nil {
		s.t.Fatal(err)
	}
	return string(content)
}

func (s *scene) matches(text string, expressions ...string) {
	s.t.Helper()
	for _, expression := range expressions {
		if !regexp.MustCompile("(?m)" + expression).MatchString(text) {
			s.t.Errorf("no match for %q in:\n%s", expression, text)
		}
	}
}

// prints compares what a script on the host prints, word by word.
func (s *scene) prints(script, want string) {
	s.t.Helper()
	if got := strings.Join(strings.Fields(s.Run(script)), " "); got != want {
		s.t.Errorf("%s:\n got %s\nwant %s", script, got, want)
	}
}

// called compares the calls that spies and fakes have logged since the last look.
func (s *scene) called(want ...string) {
	s.t.Helper()
	if got := strings.TrimSpace(s.Run("touch /tmp/calls; cat /tmp/calls; rm /tmp/calls")); got != strings.Join(want, "\n") {
		s.t.Errorf("calls:\n%s\nwant:\n%s", got, strings.Join(want, "\n"))
	}
}

// prepare runs a script of testdata on the host.
func (s *scene) prepare(script string) {
	s.t.Helper()
	s.Install(filepath.Join("testdata", script), "/tmp/prepare", 0o755)
	s.Run("/tmp/prepare")
}

// fake installs a script of testdata/fake under these names.
func (s *scene) fake(script string, names ...string) {
	s.t.Helper()
	for _, name := range names {
		s.Install(filepath.Join("testdata", "fake", script), "/bin/"+name, 0o755)
	}
}

// pretend makes the host's os.family this one.
func (s *scene) pretend(family string) {
	s.put("facts.d/os.yaml", "os:", "  family: "+family, "  name: "+family)
}
