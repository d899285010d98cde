package cachedir

import (
	"crypto/sha256"
	"errors"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"
)

func ensure(t *testing.T, parent, content string) string {
	t.Helper()
	digest := sha256.Sum256([]byte(content))
	dir, err := Ensure(parent, digest[:], func(dir string) error {
		return os.WriteFile(filepath.Join(dir, "f"), []byte(content), 0o600)
	})
	if got, readErr := os.ReadFile(filepath.Join(dir, "f")); err != nil || string(got) != content {
		t.Errorf("got %q, %v, %v; want %q", got, err, readErr, content)
	}
	return dir
}

func TestRacingRunsShareOneDirectory(t *testing.T) {
	parent := t.TempDir()
	var runs sync.WaitGroup
	for range 8 {
		runs.Go(func() { ensure(t, parent, "a") })
	}
	runs.Wait()
	if entries, _ := os.ReadDir(parent); len(entries) != 1 {
		t.Errorf("the cache holds %v", entries)
	}
}

func TestFailureLeavesNothing(t *testing.T) {
	parent, full := t.TempDir(), errors.New("disk full")
	_, err := Ensure(parent, make([]byte, sha256.Size), func(string) error { return full })
	if entries, _ := os.ReadDir(parent); !errors.Is(err, full) || len(entries) != 0 {
		t.Errorf("got %v and the entries %v", err, entries)
	}
}

func TestOnlyUnusedDirectoriesArePruned(t *testing.T) {
	parent := t.TempDir()
	unused, used := ensure(t, parent, "unused"), ensure(t, parent, "used")
	longAgo := time.Now().Add(-2 * pruneAfter)
	if err := errors.Join(os.Chtimes(unused, longAgo, longAgo), os.Chtimes(used, longAgo, longAgo)); err != nil {
		t.Fatal(err)
	}
	ensure(t, parent, "used")
	ensure(t, parent, "new")
	entries, _ := os.ReadDir(parent)
	if _, err := os.Stat(used); err != nil || len(entries) != 2 {
		t.Errorf("got %v and the entries %v", err, entries)
	}
}
