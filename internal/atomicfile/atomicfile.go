// Package atomicfile replaces files on the controller so that a reader, also
// after a crash, finds the old content or the new, never a part.
package atomicfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// Write replaces path. The content is staged beside it under a name that starts
// with a dot, which listings of the directory must pass over.
func Write(path string, content []byte, mode fs.FileMode) error {
	staged, err := os.CreateTemp(filepath.Dir(path), ".staged-")
	if err != nil {
		return err
	}
	defer os.Remove(staged.Name())
	_, err = staged.Write(content)
	if err := errors.Join(err, staged.Chmod(mode), staged.Sync(), staged.Close()); err != nil {
		return err
	}
	return os.Rename(staged.Name(), path)
}
