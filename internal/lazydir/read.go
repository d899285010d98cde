package lazydir

import (
	"bytes"
	"path"
	"sync"

	"golang.org/x/sys/unix"
)

// entry is something on the disk, as the change that would make it.
type entry change

func (e entry) fulfils(c change) bool {
	return e.name == c.name && e.kind == c.kind && bytes.Equal(e.content, c.content)
}

// largestCompared is the size from which a file is not read, and so written anew.
const largestCompared = 8 << 10

var buffers = sync.Pool{New: func() any { return new([largestCompared]byte) }}

// readAll lists a directory as ".", and all below it. Whatever cannot be read, or is
// not exactly as this package would have made it, is unusable.
func readAll(dir string) []entry {
	buffer := buffers.Get().(*[largestCompared]byte)
	defer buffers.Put(buffer)
	return readEntry(nil, unix.AT_FDCWD, dir, ".", buffer[:])
}

func readEntry(found []entry, parent int, base, name string, buffer []byte) []entry {
	const flags = unix.O_RDONLY | unix.O_NOFOLLOW | unix.O_NONBLOCK | unix.O_NOCTTY | unix.O_CLOEXEC
	fd, err := unix.Openat(parent, base, flags, 0)
	if err != nil {
		return append(found, entry{name: name, kind: unusable})
	}
	defer unix.Close(fd)
	var status unix.Stat_t
	switch err := unix.Fstat(fd, &status); {
	case err != nil:
	case status.Mode == unix.S_IFREG|0o600 && status.Nlink == 1 && status.Size < largestCompared:
		if size, err := unix.Read(fd, buffer); err == nil && int64(size) == status.Size {
			return append(found, entry{name, file, bytes.Clone(buffer[:size])})
		}
	case status.Mode&^unix.S_ISGID == unix.S_IFDIR|0o700:
		if names, err := readNames(fd, buffer); err == nil {
			for _, base := range names {
				found = readEntry(found, fd, base, path.Join(name, base), buffer)
			}
			return append(found, entry{name: name, kind: directory})
		}
	}
	return append(found, entry{name: name, kind: unusable})
}

func readNames(fd int, buffer []byte) (names []string, err error) {
	for {
		size, err := unix.ReadDirent(fd, buffer)
		if size <= 0 {
			return names, err
		}
		_, _, names = unix.ParseDirent(buffer[:size], -1, names)
	}
}

// listDir gives nothing for a directory that cannot be read.
func listDir(dir string) []string {
	fd, err := unix.Open(dir, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	defer unix.Close(fd)
	buffer := buffers.Get().(*[largestCompared]byte)
	defer buffers.Put(buffer)
	if names, err := readNames(fd, buffer[:]); err == nil {
		return names
	}
	return nil
}
