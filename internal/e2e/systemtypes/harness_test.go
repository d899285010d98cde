package systemtypes

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"cdist/internal/testhost"
)

// machine is a throw-away host that configures itself.
type machine struct {
	*testhost.Host
	t   *testing.T
	lab *testhost.Lab
}

const (
	binary       = "/tmp/cdist"
	manifestPath = "/tmp/manifest"
	driftStatus  = 3
)

func debian(t *testing.T, programs ...string) machine {
	t.Helper()
	t.Parallel()
	testhost.Need(t, programs...)
	lab := testhost.NewLab(t)
	m := machine{lab.Debian(testhost.HostOptions{}), t, lab}
	m.Install(testhost.Binary(t), binary, 0o755)
	return m
}

// config runs a manifest, and returns all output and the exit status.
func (m machine) config(manifest string, flags ...string) (string, int) {
	m.t.Helper()
	m.WriteFile(manifestPath, manifest+"\n")
	return finish(m.t, m.Command(binary, append([]string{"config", "-o", "/tmp/out", "-i", manifestPath, "@local"}, flags...)...))
}

func finish(t *testing.T, cmd *exec.Cmd) (string, int) {
	t.Helper()
	output, err := cmd.CombinedOutput()
	if exit := new(exec.ExitError); err != nil && !errors.As(err, &exit) {
		t.Fatal(err)
	}
	return string(output), cmd.ProcessState.ExitCode()
}

func (m machine) exits(want int, manifest string, flags ...string) string {
	m.t.Helper()
	output, status := m.config(manifest, flags...)
	if status != want {
		m.t.Fatalf("cdist config %v exits %d, not %d, for\n%s\n%s", flags, status, want, manifest, output)
	}
	return output
}

// apply runs a manifest once, and returns its messages.
func (m machine) apply(manifest string) string {
	m.t.Helper()
	m.exits(0, manifest)
	return m.Run("cat /tmp/out/run/*/messages")
}

// converge applies a manifest, checks that nothing is left to do, and returns the messages.
func (m machine) converge(manifest string) string {
	m.t.Helper()
	messages := m.apply(manifest)
	m.exits(0, manifest, "--check")
	return messages
}

func (m machine) refuses(manifest, reason string) {
	m.t.Helper()
	contains(m.t, m.exits(1, manifest), reason)
}

// prints checks a script's output, but for the space around it.
func (m machine) prints(script, want string) {
	m.t.Helper()
	if got := strings.TrimSpace(m.Run(script)); got != want {
		m.t.Fatalf("%s prints\n%s\nwant\n%s", script, got, want)
	}
}

// fixture installs a program from testdata.
func (m machine) fixture(name, as string) {
	m.t.Helper()
	m.Install(filepath.Join("testdata", name), "/usr/local/bin/"+as, 0o755)
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("%q is missing from\n%s", part, text)
		}
	}
}

// manifestFile saves a manifest for a controller outside the host.
func manifestFile(t *testing.T, manifest string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "manifest")
	if err := os.WriteFile(path, []byte(manifest+"\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}
