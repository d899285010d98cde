package lazydir

import (
	"cmp"
	"os"
	"path"
	"slices"
	"strings"
	"sync"

	"cdist/internal/rawfile"
)

// Dir is one directory. Its methods take paths relative to it, and only note
// changes; errors come from Flush. It is safe for concurrent use.
type Dir struct {
	tree *Tree
	path string

	mutex sync.Mutex
	// changes has at most one for each name.
	changes []change
	// whole is set while the changes are all that the directory is to hold.
	whole bool
	// found is what the disk holds, if whole is set and it has been read.
	found []entry
	// placed is set once the earlier tree was asked for it, and onDisk once it is at its path.
	placed, onDisk  bool
	listed, removed bool
	// err stays, since what was not written is lost.
	err error
}

type change struct {
	name string
	kind kind
	// content is the text, or for a link its source.
	content []byte
}

type kind uint8

const (
	file kind = iota
	directory
	appended
	link
	// unusable is found on the disk and equals nothing.
	unusable
)

// String gives the directory's path.
func (d *Dir) String() string { return d.path }

// Path gives the path of a file in the directory.
func (d *Dir) Path(name string) string { return d.path + "/" + name }

// Write replaces a file. The content must not change afterwards.
func (d *Dir) Write(name string, content []byte) { d.note(change{name, file, slices.Clip(content)}) }

// Link replaces a file by a hard link to source, or a copy, which must stay until Flush.
func (d *Dir) Link(name, source string) { d.note(change{name, link, []byte(source)}) }

// Mkdir adds a directory. One that holds files is made anyway.
func (d *Dir) Mkdir(name string) { d.note(change{name, directory, nil}) }

// Append adds lines to a list file, which exists only once it has some.
func (d *Dir) Append(name string, lines ...string) {
	if len(lines) > 0 {
		d.note(change{name, appended, []byte(strings.Join(lines, "\n") + "\n")})
	}
}

func (d *Dir) note(c change) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.touch()
	switch earlier := d.change(c.name); {
	case earlier == nil && d.whole && c.kind == appended:
		d.changes = append(d.changes, change{c.name, file, c.content})
	case earlier == nil:
		d.changes = append(d.changes, c)
	case c.kind == appended:
		earlier.content = append(earlier.content, c.content...)
	default:
		*earlier = c
	}
}

func (d *Dir) change(name string) *change {
	if i := slices.IndexFunc(d.changes, func(c change) bool { return c.name == name }); i >= 0 {
		return &d.changes[i]
	}
	return nil
}

func (d *Dir) touch() {
	if !d.listed {
		d.listed = true
		d.tree.list(d)
	}
}

// Clear empties the directory, also of what others have put there.
func (d *Dir) Clear() {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.touch()
	d.changes, d.whole = nil, true
}

// Delete takes out the entries at the top of the directory whose names match.
func (d *Dir) Delete(match func(name string) bool) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.changes = slices.DeleteFunc(d.changes, func(c change) bool {
		top, _, _ := strings.Cut(c.name, "/")
		return match(top)
	})
	if d.whole {
		return
	}
	d.touch()
	entries, err := os.ReadDir(d.path)
	for _, entry := range entries {
		if match(entry.Name()) {
			err = cmp.Or(err, os.RemoveAll(d.Path(entry.Name())))
		}
	}
	d.err = cmp.Or(d.err, err)
}

// Remove deletes the directory at once. Later changes have no effect.
func (d *Dir) Remove() error {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if d.removed, d.changes, d.found = true, nil, nil; !d.onDisk {
		return nil
	}
	return d.tree.remove(d.path)
}

// Unwritten gives a file's content if no one can have seen or changed it on the disk yet.
// A nil Dir has none.
func (d *Dir) Unwritten(name string) (content []byte, ok bool) {
	if d == nil {
		return nil, false
	}
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if c := d.change(name); c != nil && c.kind == file {
		return slices.Clip(c.content), true
	}
	return nil, false
}

// Flush brings the directory to the disk; others may then add files to it. A nil Dir
// stands for one that is there already.
func (d *Dir) Flush() error {
	if d == nil {
		return nil
	}
	d.mutex.Lock()
	defer d.mutex.Unlock()
	return d.flush()
}

// FlushSoon does so in the background. An error waits for the next Flush.
func (d *Dir) FlushSoon() { d.tree.inBackground(func() { _ = d.Flush() }) }

// prepare does ahead of time the part of flush that does not depend on the changes.
func (d *Dir) prepare() {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.read()
}

func (d *Dir) read() {
	if d.removed || !d.whole || d.found != nil {
		return
	}
	if !d.placed {
		d.placed, d.onDisk = true, d.tree.takeOver(d.path)
	}
	if d.onDisk {
		d.found = readAll(d.path)
	}
}

func (d *Dir) flush() error {
	if d.removed {
		return nil
	}
	if d.read(); d.whole {
		d.err = cmp.Or(d.err, d.keepWhatIsWanted())
	}
	for _, c := range d.changes {
		d.err = cmp.Or(d.err, d.apply(c))
	}
	d.changes, d.found, d.whole = nil, nil, false
	return d.err
}

// keepWhatIsWanted drops the changes that the disk has already, and deletes all else there.
func (d *Dir) keepWhatIsWanted() (err error) {
	// A directory stays if something is wanted in it.
	needed := map[string]bool{".": true}
	for _, c := range d.changes {
		for dir := path.Dir(c.name); !needed[dir]; dir = path.Dir(dir) {
			needed[dir] = true
		}
	}
	for _, found := range d.found {
		if i := slices.IndexFunc(d.changes, found.fulfils); i >= 0 {
			d.changes = slices.Delete(d.changes, i, i+1)
		} else if found.kind != directory || !needed[found.name] {
			err = cmp.Or(err, os.RemoveAll(path.Join(d.path, found.name)))
			d.onDisk = d.onDisk && found.name != "."
		}
	}
	if !d.onDisk {
		d.onDisk, err = true, cmp.Or(err, d.tree.make(d.path))
	}
	return err
}

func (d *Dir) apply(c change) error {
	switch c.kind {
	case directory:
		return rawfile.MakeDirs(d.Path(c.name))
	case appended:
		return rawfile.WritePrivate(d.Path(c.name), c.content, os.O_APPEND)
	case link:
		return rawfile.LinkOrCopy(string(c.content), d.Path(c.name))
	}
	return rawfile.WritePrivate(d.Path(c.name), c.content, os.O_TRUNC)
}
