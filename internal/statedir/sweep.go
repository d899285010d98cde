package statedir

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
)

const temporaryPrefix = "cdist-tree"

var sweptTemporary sync.Once

// sweepTemporary removes the temporary trees of this user's runs that were
// killed. They may hold sensitive values. What fails is left to the next run.
func sweepTemporary() {
	entries, _ := os.ReadDir(os.TempDir())
	for _, entry := range entries {
		if !entry.IsDir() || !strings.HasPrefix(entry.Name(), temporaryPrefix) {
			continue
		}
		root := filepath.Join(os.TempDir(), entry.Name())
		if info, err := entry.Info(); err == nil && int(info.Sys().(*syscall.Stat_t).Uid) == os.Geteuid() && abandoned(root) {
			_ = os.RemoveAll(root)
		}
	}
}

// abandoned reports whether a run has held the tree's lock and no longer does.
func abandoned(root string) bool {
	locks, _ := os.ReadDir(filepath.Join(root, "lock"))
	if len(locks) != 1 {
		return false
	}
	lock, err := os.Open(filepath.Join(root, "lock", locks[0].Name()))
	if err != nil {
		return false
	}
	defer lock.Close()
	// A run writes its name only once it has the lock.
	info, err := lock.Stat()
	return err == nil && info.Size() > 0 && syscall.Flock(int(lock.Fd()), syscall.LOCK_SH|syscall.LOCK_NB) == nil
}
