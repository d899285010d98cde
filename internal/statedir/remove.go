package statedir

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
)

// mostAwaited is the number of files, those of about 500 objects, that a run removes itself.
const mostAwaited = 10_000

// removeOld removes what has been moved aside. A tree that takes seconds to minutes goes
// after the run has ended. Whatever stays is left to the next run.
func (d *Dir) removeOld() {
	// Each is named, since the next run puts its own beside them.
	entries, _ := os.ReadDir(d.old)
	for _, entry := range entries {
		if path := filepath.Join(d.old, entry.Name()); !isLarge(path) || removeDetached(path) != nil {
			_ = os.RemoveAll(path)
		}
	}
	_ = os.Remove(d.old)
	_ = os.Remove(filepath.Dir(d.old))
}

func isLarge(dir string) bool {
	count := 0
	_ = filepath.WalkDir(dir, func(string, fs.DirEntry, error) error {
		if count++; count > mostAwaited {
			return fs.SkipAll
		}
		return nil
	})
	return count > mostAwaited
}

func removeDetached(path string) error {
	rm := exec.Command("rm", "-rf", "--", path)
	rm.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := rm.Start(); err != nil {
		return err
	}
	go rm.Wait() //nolint:errcheck // It only spares a long run the dead process.
	return nil
}
