package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// TestBuiltinTypes runs the cases in types/*/tests. The binary does not unpack them,
// so each type gets a site that links to its source.
func TestBuiltinTypes(t *testing.T) {
	found, err := filepath.Glob("../../types/__*/tests")
	if len(found) == 0 {
		t.Fatalf("found no cases (%v)", err)
	}
	for _, tests := range found {
		dir, err := filepath.Abs(filepath.Dir(tests))
		if err != nil {
			t.Fatal(err)
		}
		name := filepath.Base(dir)
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			home := t.TempDir()
			types := filepath.Join(home, ".cdist", "types")
			if err := errors.Join(os.MkdirAll(types, 0o700), os.Symlink(dir, filepath.Join(types, name))); err != nil {
				t.Fatal(err)
			}
			command := exec.CommandContext(t.Context(), "cdist", "type", "test", name)
			command.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + home, "CDIST_TEST_MAIN=1", "GORACE=atexit_sleep_ms=0"}
			if output, err := command.CombinedOutput(); err != nil {
				t.Errorf("%v\n%s", err, output)
			}
		})
	}
}
