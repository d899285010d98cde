// Package lazydir keeps the files of many small directories in memory until someone
// may look at them, and then writes only what differs from the disk.
//
// Making and deleting a file costs ten times as much as reading it. So a directory
// takes over its namesake from an earlier tree, which is read whole and compared:
// nothing in it is believed.
package lazydir

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"syscall"

	"cdist/internal/rawfile"
)

// Tree is a set of directories below one root. It is safe for concurrent use.
type Tree struct {
	root, earlier string

	// flushing makes a second Flush wait for the first.
	flushing sync.Mutex
	// parents guards the directories between the root and each Dir.
	parents sync.Mutex
	// plain holds what isPlain has found.
	plain map[string]bool

	mutex sync.Mutex
	// dirty holds the directories that have had changes since the last Flush.
	dirty []*Dir
	// jobs waits for the one goroutine that works in the background.
	jobs   []func()
	worker sync.WaitGroup
}

// New returns a tree at an empty root. It uses up the one at earlier, which may be "".
func New(root, earlier string) *Tree {
	return &Tree{root: root, earlier: earlier, plain: map[string]bool{}}
}

// Dir starts an empty directory. No Dir may lie within another.
func (t *Tree) Dir(relative string) *Dir {
	d := &Dir{tree: t, path: t.root + "/" + relative}
	d.Clear()
	if t.earlier != "" {
		t.inBackground(d.prepare)
	}
	return d
}

// Flush brings all directories to the disk.
func (t *Tree) Flush() (err error) {
	t.flushing.Lock()
	defer t.flushing.Unlock()
	t.mutex.Lock()
	dirty := t.dirty
	t.dirty = nil
	t.mutex.Unlock()
	for _, d := range dirty {
		d.mutex.Lock()
		d.listed = false
		err = cmp.Or(err, d.flush())
		d.mutex.Unlock()
	}
	return err
}

// Wait returns once nothing touches the disk in the background.
func (t *Tree) Wait() { t.worker.Wait() }

func (t *Tree) list(d *Dir) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.dirty = append(t.dirty, d)
}

func (t *Tree) inBackground(job func()) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.jobs = append(t.jobs, job); len(t.jobs) > 1 {
		return
	}
	t.worker.Go(func() {
		// A job stays in the list while it runs, so that no second worker starts.
		t.mutex.Lock()
		defer t.mutex.Unlock()
		for ; len(t.jobs) > 0; t.jobs = t.jobs[1:] {
			job := t.jobs[0]
			t.mutex.Unlock()
			job()
			t.mutex.Lock()
		}
	})
}

// takeOver moves the earlier tree's directory to the path, and reports whether it had one.
// A parent that holds nothing else moves along, which saves making and deleting it.
func (t *Tree) takeOver(path string) bool {
	if t.earlier == "" {
		return false
	}
	t.parents.Lock()
	defer t.parents.Unlock()
	from := t.earlier + path[len(t.root):]
	if !t.isPlain(filepath.Dir(from)) {
		return false
	}
	siblings := listDir(filepath.Dir(from))
	return len(siblings) == 1 && siblings[0] == filepath.Base(path) && move(filepath.Dir(from), filepath.Dir(path)) || move(from, path)
}

// isPlain reports whether no link is on the way from the earlier root to the directory.
// One that a script has left there could lead to files that are not the tree's.
func (t *Tree) isPlain(dir string) bool {
	if !t.plain[dir] {
		info, err := os.Lstat(dir)
		if err != nil || !info.IsDir() || dir != t.earlier && !t.isPlain(filepath.Dir(dir)) {
			return false
		}
		t.plain[dir] = true
	}
	return true
}

func move(from, to string) bool {
	err := syscall.Rename(from, to)
	if errors.Is(err, fs.ErrNotExist) && exists(from) && rawfile.MakeDirs(filepath.Dir(to)) == nil {
		err = syscall.Rename(from, to)
	}
	return err == nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func (t *Tree) make(path string) error {
	t.parents.Lock()
	defer t.parents.Unlock()
	return rawfile.MakeDirs(path)
}

// remove deletes a directory, and its parents if nothing else is in them.
func (t *Tree) remove(path string) error {
	t.parents.Lock()
	defer t.parents.Unlock()
	err := os.RemoveAll(path)
	for dir := filepath.Dir(path); dir != t.root && syscall.Rmdir(dir) == nil; {
		dir = filepath.Dir(dir)
	}
	return err
}
