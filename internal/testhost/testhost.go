// Package testhost gives tests hosts to configure; package e2e runs cdist against
// them. Nothing it starts listens beyond loopback, and everything vanishes with the test.
//
// A Server is an SSH and SFTP server inside the test process. It needs neither
// root nor sshd, and runs commands ON THIS MACHINE as the current user, so a
// manifest must stay within temporary directories. It can inject faults.
//
// A Lab holds throw-away hosts in Linux namespaces, on which a test may do
// anything. It needs root, and skips the test without it. Debian is this
// machine's root file system under an overlay, with OpenSSH; BusyBox has only
// BusyBox and Dropbear; Booted is a fresh Debian with a running systemd.
//
// Lab.Command runs any program where the hosts resolve by name and "ssh host1"
// logs in as root. That program sees the machine's own files, so @local is not
// throw-away there; use Host.Command for that. For code in the test process
// itself, set HOME to Lab.ClientHome.
package testhost

import (
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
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
	if InCI() {
		t.Fatal(message)
	}
	t.Skip(message)
}

// InCI reports whether tests are to be exhaustive, whatever time that takes.
func InCI() bool { return os.Getenv("CI") == "true" }

// OnlyInCI skips a test that takes seconds of processor time or a long wait, unless CI=true.
func OnlyInCI(t testing.TB) {
	t.Helper()
	if !InCI() {
		t.Skip("this test is slow; set CI=true to run it")
	}
}

// Tests change HOME, PATH and the directory, which the go command must not see.
var (
	startEnvironment = os.Environ()
	startDir, _      = os.Getwd()
	goProgram, _     = exec.LookPath("go")
)

// janitorInput stays open for as long as this process lives.
var janitorInput *os.File //nolint:unused // it keeps the file from the garbage collector

// sources are the product's files and directories, and built is their state at
// the build. Both are empty if go test will not cache the result.
var sources, built string

var buildBinary = sync.OnceValues(func() (string, error) {
	cacheable := flag.Lookup("test.testlogfile").Value.String() != ""
	if path := os.Getenv("CDIST_TEST_BINARY"); path != "" && cacheable {
		return "", errors.New("go test cannot tell when $CDIST_TEST_BINARY changes; add -count=1")
	} else if path != "" {
		return filepath.Abs(path)
	}
	dir, err := os.MkdirTemp("", "cdist-binary-")
	if err == nil {
		err = removeAtExit(dir)
	}
	if err == nil && cacheable {
		const format = `{{if and .Module .Module.Main}}{{println .Dir}}{{println .Module.GoMod}}{{end}}`
		sources, err = goCommand("list", "-buildvcs=false", "-deps", "-f", format, "cdist/cmd/cdist")
		built = statSources()
	}
	if err == nil {
		// Unlike go build, go run keeps the program in the build cache, so that it is linked once for all suites.
		_, err = goCommand("run", "-buildvcs=false", "-exec", "cp", "cdist/cmd/cdist", dir+"/cdist")
	}
	return dir + "/cdist", errors.Join(err, os.Chmod(dir, 0o755))
})

func goCommand(args ...string) (string, error) {
	var stderr strings.Builder
	cmd := exec.Command(goProgram, args...)
	cmd.Dir, cmd.Env, cmd.Stderr = startDir, startEnvironment, &stderr
	output, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("go %s: %w\n%s", args[0], err, &stderr)
	}
	return string(output), nil
}

// statSources describes the sources, and so makes them inputs of the test: go test
// watches what this process looks at, but not what its children read. Listing the
// directories covers embedded files and new ones.
func statSources() string {
	var state strings.Builder
	for _, top := range slices.Compact(slices.Sorted(strings.Lines(sources))) {
		_ = filepath.WalkDir(strings.TrimSpace(top), func(path string, _ fs.DirEntry, _ error) error {
			if info, err := os.Stat(path); err == nil && !info.IsDir() && !strings.HasSuffix(path, "_test.go") {
				fmt.Fprintln(&state, path, info.Size(), info.ModTime())
			}
			return nil
		})
	}
	return state.String()
}

// removeAtExit leaves the job to a child, since a test binary has no exit hook.
func removeAtExit(dir string) error {
	reader, writer, err := os.Pipe()
	if err != nil {
		return err
	}
	defer reader.Close()
	janitorInput = writer
	janitor := exec.Command("/bin/sh", "-c", `trap "" INT; read -r _; rm -rf "$1"`, "janitor", dir)
	janitor.Stdin, janitor.Env = reader, startEnvironment
	return janitor.Start()
}

// Binary returns the path of the cdist program: $CDIST_TEST_BINARY, or a copy
// of a build of the sources.
func Binary(t testing.TB) string {
	t.Helper()
	path, err := buildBinary()
	Must(t, err)
	t.Cleanup(func() {
		// go test would cache the pass for the files as they are at the end.
		if statSources() != built {
			t.Error("the product changed after it was built; run the test again, or with -count=1")
		}
	})
	return path
}

// Must ends the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
