package testhost

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
)

// Tests change HOME, PATH and the directory, which the go command must not see.
var (
	startEnvironment = os.Environ()
	startDir, _      = os.Getwd()
	goProgram, _     = exec.LookPath("go")
)

// janitorInput stays open for as long as this process lives.
var janitorInput *os.File

var buildBinary = sync.OnceValues(func() (string, error) {
	if path := os.Getenv("CDIST_TEST_BINARY"); path != "" {
		return filepath.Abs(path)
	}
	dir, err := os.MkdirTemp("", "cdist-binary-")
	if err != nil {
		return "", err
	}
	if err := removeAtExit(dir); err != nil {
		return "", err
	}
	path := filepath.Join(dir, "cdist")
	build := exec.Command(goProgram, "build", "-buildvcs=false", "-o", path, "cdist/cmd/cdist")
	build.Dir, build.Env = startDir, startEnvironment
	if output, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building cdist: %w\n%s", err, output)
	}
	return path, os.Chmod(dir, 0o755)
})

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
	if err := janitor.Start(); err != nil {
		janitorInput.Close()
		return err
	}
	return nil
}

// Binary returns the path of the cdist program: $CDIST_TEST_BINARY, or a build
// made once per test process.
func Binary(t testing.TB) string {
	t.Helper()
	path, err := buildBinary()
	must(t, err)
	return path
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
