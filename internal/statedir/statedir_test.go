package statedir

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func open(t *testing.T, root, host string, dryRun bool) *Dir {
	t.Helper()
	dir, err := Open(t.Context(), root, host, dryRun)
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

func touch(t *testing.T, path string) {
	t.Helper()
	if err := os.WriteFile(path, nil, 0o600); err != nil {
		t.Fatal(err)
	}
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func TestTreeStaysUntilTheHostsNextRun(t *testing.T) {
	root := filepath.Join(t.TempDir(), "state")
	first, other := open(t, root, "web", false), open(t, root, "db", false)
	touch(t, first.Global+"/object/marker")
	touch(t, other.Tree+"/marker")
	touch(t, first.Scratch+"/spool")
	first.Close()
	other.Close()
	if !exists(PathsOf(root, "web").Tree+"/marker") || exists(first.Scratch) {
		t.Error("the tree should stay, and the scratch files go")
	}
	for _, path := range []string{root, first.Tree, first.Global} {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o700 {
			t.Errorf("%s is not private: %v", path, err)
		}
	}
	open(t, root, "web", false).Close()
	if exists(first.Tree+"/marker") || exists(root+"/old") || !exists(other.Tree+"/marker") {
		t.Error("the host's earlier tree should go, and no other")
	}
}

func TestLargeEarlierTreeGoesWhileTheNextRunsKeepTheirs(t *testing.T) {
	root := t.TempDir()
	first := open(t, root, "web", false)
	for i := range mostAwaited + 1 {
		touch(t, fmt.Sprint(first.Tree, "/", i))
	}
	first.Close()
	second := open(t, root, "web", false)
	touch(t, second.Tree+"/marker")
	second.Close()
	third := open(t, root, "web", false)
	for exists(second.EarlierTree) {
		time.Sleep(10 * time.Millisecond)
	}
	if !exists(third.EarlierTree + "/marker") {
		t.Error("the tree that a later run has moved aside is gone too")
	}
	if third.Close(); exists(root + "/old") {
		t.Error("something is left of the earlier runs")
	}
}

func TestOneRunAtATime(t *testing.T) {
	root := t.TempDir()
	first := open(t, root, "web", false)
	touch(t, first.Tree+"/marker")
	if _, err := Open(t.Context(), root, "web", false); !errors.Is(err, ErrBusy) || !strings.Contains(err.Error(), fmt.Sprint("process ", os.Getpid())) {
		t.Errorf("a second run: %v", err)
	}
	dry := open(t, root, "web", true)
	dry.Close()
	if exists(dry.Tree) || !exists(first.Tree+"/marker") {
		t.Error("a dry run should work in a temporary place")
	}
	first.Close()
	open(t, root, "web", false).Close()
}

func TestRealRunWaitsForADryRun(t *testing.T) {
	root := t.TempDir()
	dry := open(t, root, "web", true)
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Open(cancelled, root, "web", false); !errors.Is(err, ErrBusy) {
		t.Errorf("an interrupted wait: %v", err)
	}
	go dry.Close()
	open(t, root, "web", false).Close()
}

func TestNewerFormatIsRefused(t *testing.T) {
	root := t.TempDir()
	for content, usable := range map[string]bool{"": true, "1\r\n": true, "2\n": false, "other": false} {
		if err := os.WriteFile(root+"/format", []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		if err := Prepare(root); (err == nil) != usable {
			t.Errorf("format %q: %v", content, err)
		}
	}
}

func TestOnlyAbandonedTemporaryTreesAreSwept(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	live, err := OpenTemporary(t.Context(), "web")
	if err != nil {
		t.Fatal(err)
	}
	defer live.Close()
	killed, err := OpenTemporary(t.Context(), "web")
	if err != nil {
		t.Fatal(err)
	}
	killed.lock.Close()
	sweepTemporary()
	if !exists(live.Tree) || exists(killed.Tree) {
		t.Errorf("the live tree exists: %v; the killed one: %v", exists(live.Tree), exists(killed.Tree))
	}
}
