// Package rawfile writes a file in three system calls where os.WriteFile takes
// eight, which counts for the thousands of small files of a tree.
package rawfile

import (
	"errors"
	"io/fs"
	"syscall"
)

// Write creates the file if need be; flag is os.O_TRUNC or os.O_APPEND.
func Write(path string, content []byte, flag int, mode uint32) error {
	flag |= syscall.O_WRONLY | syscall.O_CREAT | syscall.O_CLOEXEC
	fd, err := syscall.Open(path, flag, mode)
	for errors.Is(err, syscall.EINTR) {
		fd, err = syscall.Open(path, flag, mode)
	}
	if err != nil {
		return &fs.PathError{Op: "create", Path: path, Err: err}
	}
	for len(content) > 0 && (err == nil || errors.Is(err, syscall.EINTR)) {
		var written int
		written, err = syscall.Write(fd, content)
		content = content[max(written, 0):]
	}
	if err = errors.Join(err, syscall.Close(fd)); err != nil {
		return &fs.PathError{Op: "write", Path: path, Err: err}
	}
	return nil
}
