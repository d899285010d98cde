// Package undo tests the journal, `cdist undo` and `cdist history` on throw-away hosts.
// Package faults has the runs and undos that are cut off.
package undo

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/aymanbagabas/go-udiff"

	"cdist/internal/e2e"
	"cdist/internal/testhost"
)

const journal = "/var/lib/cdist.state/journal"

// site manages /t on its host.
type site struct{ *e2e.Site }

func newSite(t *testing.T, host *testhost.Host) site {
	s := site{e2e.InLab(t, host)}
	s.Sh("umask 022; rm -rf /var/lib/cdist.state; mkdir /t")
	return s
}

func onDebian(t *testing.T) site {
	t.Parallel()
	return newSite(t, testhost.NewLab(t).Debian(testhost.HostOptions{}))
}

func onBoth(t *testing.T, test func(s site)) {
	t.Parallel()
	t.Run("GNU", func(t *testing.T) { test(onDebian(t)) })
	t.Run("BusyBox", func(t *testing.T) {
		t.Parallel()
		test(newSite(t, testhost.NewLab(t).BusyBox(testhost.HostOptions{})))
	})
}

func (s site) undo(flags ...string) *e2e.Run {
	return s.Cdist(append([]string{"undo", s.Name}, flags...)...)
}

func (s site) history() *e2e.Run { return s.Cdist("history", s.Name).Exits(0) }

// tree describes each entry below /t by kind, mode, owner, count of names and content.
func (s site) tree() string {
	s.T.Helper()
	var text strings.Builder
	e2e.Must(s.T, filepath.Walk(s.Host.Root+"/t", func(path string, info fs.FileInfo, err error) error {
		if err != nil {
			return err
		}
		status, content := info.Sys().(*syscall.Stat_t), ""
		switch {
		case info.Mode().IsRegular():
			content = fmt.Sprintf("%d names, %s", status.Nlink, e2e.ReadFile(s.T, path))
		case info.Mode()&fs.ModeSymlink != 0:
			content, err = os.Readlink(path)
		}
		fmt.Fprintf(&text, "%q %v %d:%d %q\n", strings.TrimPrefix(path, s.Host.Root), info.Mode(), status.Uid, status.Gid, content)
		return err
	}))
	return text.String()
}

func (s site) hasTree(want string) {
	s.T.Helper()
	if got := s.tree(); got != want {
		s.T.Fatalf("the tree differs:\n%s", udiff.Unified("wanted", "found", want, got))
	}
}

func lacks(t testing.TB, r *e2e.Run, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(r.Output(), part) {
			t.Errorf("%q is in:\n%s", part, r.Output())
		}
	}
}
