package formats

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"cdist/internal/testhost"
)

const (
	keyOne = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEB"
	keyTwo = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAICAgICAgICAgICAgICAgICAgICAgICAgICAgICAgIC"
)

// world is a site and one host.
type world struct {
	*testhost.Host
	t    *testing.T
	lab  *testhost.Lab
	site string
}

func debian(t *testing.T) world {
	t.Parallel()
	lab := testhost.NewLab(t)
	return world{lab.Debian(testhost.HostOptions{}), t, lab, t.TempDir()}
}

// onBoth runs a test on Debian and on BusyBox.
func onBoth(t *testing.T, test func(world)) {
	t.Parallel()
	t.Run("Debian", func(t *testing.T) { test(debian(t)) })
	t.Run("BusyBox", func(t *testing.T) {
		t.Parallel()
		lab := testhost.NewLab(t)
		test(world{lab.BusyBox(testhost.HostOptions{}), t, lab, t.TempDir()})
	})
}

func (w world) put(name, content string) {
	w.t.Helper()
	file := filepath.Join(w.site, name)
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		w.t.Fatal(err)
	}
	if err := os.WriteFile(file, []byte(content), 0o600); err != nil {
		w.t.Fatal(err)
	}
}

func (w world) config(program string, calls []string, flags ...string) (string, error) {
	w.t.Helper()
	w.put("manifest/init", strings.Join(calls, "\n")+"\n")
	output, err := w.lab.Command(program, append(append([]string{"config", "-c", w.site}, flags...), w.Name)...).CombinedOutput()
	return string(output), err
}

// apply applies the calls, and checks that a second run would change nothing.
func (w world) apply(calls ...string) {
	w.t.Helper()
	if output, err := w.config(testhost.Binary(w.t), calls); err != nil {
		w.t.Fatalf("%q: %v\n%s", calls, err, output)
	}
	w.settled(calls...)
}

func (w world) settled(calls ...string) {
	w.t.Helper()
	if output, err := w.config(testhost.Binary(w.t), calls, "--check"); err != nil {
		w.t.Fatalf("%q has not settled: %v\n%s", calls, err, output)
	}
}

func (w world) refuse(cause string, calls ...string) {
	w.t.Helper()
	if output, err := w.config(testhost.Binary(w.t), calls); err == nil || !strings.Contains(output, cause) {
		w.t.Errorf("%q gives %v, and not %q:\n%s", calls, err, cause, output)
	}
}

// lists checks that `cdist resource` prints a part, in a manifest that changes nothing.
func (w world) lists(part string, args ...string) {
	w.t.Helper()
	output, err := w.lab.Command(testhost.Binary(w.t), append([]string{"resource", "-c", w.site, w.Name}, args...)...).CombinedOutput()
	if err != nil || !strings.Contains(string(output), part) {
		w.t.Fatalf("resource %q gives %v, and not %q:\n%s", args, err, part, output)
	}
	w.settled(string(output))
}

func (w world) prints(script, want string) {
	w.t.Helper()
	if got := w.Run(script); got != want {
		w.t.Errorf("%s\nprints %q\n  want %q", script, got, want)
	}
}

func absent(calls ...string) []string {
	removals := make([]string, len(calls))
	for i, call := range calls {
		removals[i] = call + " --state absent"
	}
	return removals
}
