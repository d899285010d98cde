package testhost

import (
	"os"
	"os/exec"
	"testing"
)

// Need skips the test unless all programs are installed. With CI=true it fails
// instead, so that CI cannot pass by skipping.
func Need(t testing.TB, programs ...string) {
	t.Helper()
	for _, program := range programs {
		if find(program) == "" {
			Lack(t, "this test needs the program "+program)
		}
	}
}

// NeedRoot skips the test unless it runs as root; with CI=true it fails instead.
func NeedRoot(t testing.TB) {
	t.Helper()
	if os.Geteuid() != 0 {
		Lack(t, "this test needs root")
	}
}

// find also looks where daemons live, which an ordinary user's PATH omits.
func find(program string) string {
	for _, candidate := range []string{program, "/usr/sbin/" + program, "/sbin/" + program} {
		if path, err := exec.LookPath(candidate); err == nil {
			return path
		}
	}
	return ""
}

// Lack skips the test for something that is missing; with CI=true it fails instead.
func Lack(t testing.TB, message string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatal(message)
	}
	t.Skip(message)
}
