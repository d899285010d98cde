// Package statedir lays out what a run keeps on the controller for one host:
// the cconfig tree and $__global. One run at a time owns them. The earlier run's
// are moved aside, and removed at the end.
package statedir

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"
)

// format is the version of the layout, kept in the file of that name.
const format = 1

// dryHolder starts the lock file of a dry run, which a real run waits for.
const dryHolder = "a dry run"

// ErrBusy is wrapped by the error for a host that another run is working on.
var ErrBusy = errors.New("another run")

// Paths are the places of one host under a root.
type Paths struct {
	Tree, Global string
}

// PathsOf does not touch the disk.
func PathsOf(root, host string) Paths {
	return Paths{Tree: filepath.Join(root, "cconfig", host), Global: filepath.Join(root, "run", host)}
}

// Dir is a host's locked, fresh directories.
type Dir struct {
	Paths
	// Scratch is removed by Close.
	Scratch string
	// EarlierTree is where the earlier run's tree lies until Close; "" if there is none.
	EarlierTree string

	lock *os.File
	// old holds what has been moved aside.
	old     string
	discard string
}

// Prepare makes the root, or checks that this version can use it.
func Prepare(root string) error {
	path := filepath.Join(root, "format")
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(content) == 0 {
		if err := os.MkdirAll(root, 0o700); err != nil {
			return err
		}
		return os.WriteFile(path, fmt.Appendln(nil, format), 0o600)
	} else if err != nil {
		return err
	}
	if found, err := strconv.Atoi(strings.TrimSpace(string(content))); err != nil || found > format {
		return fmt.Errorf("%s does not say format %d; upgrade cdist, or choose another directory with -o", path, format)
	}
	return nil
}

// Open locks the host's directories and empties them. A dry run that finds them
// taken works in a temporary place instead.
func Open(ctx context.Context, root, host string, dryRun bool) (*Dir, error) {
	if err := Prepare(root); err != nil {
		return nil, err
	}
	lock, err := takeLock(ctx, filepath.Join(root, "lock", host), dryRun)
	if dryRun && errors.Is(err, ErrBusy) {
		return OpenTemporary(ctx, host)
	} else if err != nil {
		return nil, err
	}
	dir := &Dir{Paths: PathsOf(root, host), lock: lock, old: filepath.Join(root, "old", host)}
	dir.Scratch = filepath.Join(dir.Global, ".scratch")
	if err := dir.renew(); err != nil {
		dir.Close()
		return nil, err
	}
	return dir, nil
}

// OpenTemporary gives directories that Close removes.
func OpenTemporary(ctx context.Context, host string) (*Dir, error) {
	root, err := os.MkdirTemp("", temporaryPrefix)
	if err != nil {
		return nil, err
	}
	dir, err := Open(ctx, root, host, false)
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(root))
	}
	dir.discard = root
	return dir, nil
}

func (d *Dir) renew() error {
	for _, path := range []string{d.Tree, d.Global} {
		if _, err := os.Lstat(path); err != nil {
			continue
		}
		// Renaming is quick, but a full disk may have no room even for that.
		aside := filepath.Join(d.old, strconv.FormatInt(time.Now().UnixNano(), 36)+filepath.Base(filepath.Dir(path)))
		if os.MkdirAll(d.old, 0o700) != nil || os.Rename(path, aside) != nil {
			if err := os.RemoveAll(path); err != nil {
				return err
			}
		} else if path == d.Tree {
			d.EarlierTree = aside
		}
	}
	for _, path := range []string{d.Tree, d.Scratch} {
		if err := os.MkdirAll(path, 0o700); err != nil {
			return err
		}
	}
	return os.Symlink(filepath.Join("..", "..", "cconfig", filepath.Base(d.Tree)), filepath.Join(d.Global, "object"))
}

func takeLock(ctx context.Context, path string, dryRun bool) (*os.File, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	for errors.Is(syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB), syscall.EWOULDBLOCK) {
		holder, _ := os.ReadFile(path) // empty while the holder is about to write it
		if dryRun || ctx.Err() != nil || len(holder) > 0 && !strings.HasPrefix(string(holder), dryHolder) {
			file.Close()
			return nil, fmt.Errorf("%w on this machine holds the lock %s: %s", ErrBusy, path, holder)
		}
		time.Sleep(20 * time.Millisecond)
	}
	holder := "a run"
	if dryRun {
		holder = dryHolder
	}
	// The holder's name is a courtesy; the lock holds without it.
	_ = file.Truncate(0)
	_, _ = fmt.Fprintf(file, "%s, process %d", holder, os.Getpid())
	return file, nil
}

// Close removes the scratch files and what is left of earlier runs, and gives up the lock.
func (d *Dir) Close() {
	_ = os.RemoveAll(d.Scratch) // The next run removes what is left.
	d.removeOld()
	sweptTemporary.Do(sweepTemporary)
	d.lock.Close()
	if d.discard != "" {
		_ = os.RemoveAll(d.discard)
	}
}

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
