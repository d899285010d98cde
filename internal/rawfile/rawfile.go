// Package rawfile writes a file in three system calls where os.WriteFile takes
// eight, which counts for the thousands of small files of a tree.
package rawfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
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

// WritePrivate writes a file for its owner alone, and makes its directory if need be.
func WritePrivate(path string, content []byte, flag int) error {
	err := Write(path, content, flag, 0o600)
	if errors.Is(err, fs.ErrNotExist) && MakeDirs(filepath.Dir(path)) == nil {
		err = Write(path, content, flag, 0o600)
	}
	return err
}

// MakeDirs is os.MkdirAll with mode 0700, in one system call if the parent exists.
func MakeDirs(path string) error {
	err := os.Mkdir(path, 0o700)
	if errors.Is(err, fs.ErrNotExist) {
		if err = MakeDirs(filepath.Dir(path)); err == nil {
			err = os.Mkdir(path, 0o700)
		}
	}
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	return err
}

// LinkOrCopy gives path the content of source.
func LinkOrCopy(source, path string) error {
	if os.Link(source, path) == nil {
		return nil
	}
	content, err := os.ReadFile(source)
	if err != nil {
		return err
	}
	return WritePrivate(path, content, os.O_TRUNC)
}
