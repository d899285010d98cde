// Package cachedir keeps directories that are named by their content. Such a
// directory appears whole or not at all and never changes, so any number of
// runs, of any version, can share a cache without a lock.
package cachedir

import (
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

const (
	// A directory's modification time tells when it was last used. It is renewed
	// only now and then, so that most runs write nothing.
	renewAfter = 24 * time.Hour
	pruneAfter = 30 * 24 * time.Hour

	nameBytes     = 12
	scratchPrefix = "scratch-"
)

// Ensure returns the absolute path of the directory under parent that digest
// names. If it is missing, fill writes its content into an empty directory, and
// siblings that were not used for a month are removed.
func Ensure(parent string, digest []byte, fill func(dir string) error) (string, error) {
	dir, err := filepath.Abs(filepath.Join(parent, hex.EncodeToString(digest[:nameBytes])))
	if err != nil {
		return "", err
	}
	if info, err := os.Stat(dir); err == nil && info.IsDir() {
		if now := time.Now(); now.Sub(info.ModTime()) > renewAfter {
			_ = os.Chtimes(dir, now, now) // A read-only cache still serves.
		}
		return dir, nil
	}
	if err := create(dir, fill); err != nil {
		return "", fmt.Errorf("cannot write the cache in %s: %w", parent, err)
	}
	prune(filepath.Dir(dir))
	return dir, nil
}

func create(dir string, fill func(dir string) error) error {
	parent := filepath.Dir(dir)
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return err
	}
	scratch, err := os.MkdirTemp(parent, scratchPrefix)
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	if err := fill(scratch); err != nil {
		return err
	}
	err = os.Rename(scratch, dir)
	if info, statErr := os.Stat(dir); statErr == nil && info.IsDir() {
		return nil // This run or another one won; the content is the same.
	}
	return err
}

// prune is housekeeping: what it cannot remove waits for the next time.
func prune(parent string) {
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		info, err := entry.Info()
		if err != nil {
			continue
		}
		path, unused := filepath.Join(parent, entry.Name()), time.Since(info.ModTime())
		switch {
		case strings.HasPrefix(entry.Name(), scratchPrefix) && unused > renewAfter:
			_ = os.RemoveAll(path)
		case len(entry.Name()) == hex.EncodedLen(nameBytes) && unused > pruneAfter:
			// It loses its name first, so that nobody finds half of it.
			doomed := filepath.Join(parent, scratchPrefix+entry.Name())
			if os.Rename(path, doomed) == nil {
				_ = os.RemoveAll(doomed)
			}
		}
	}
}
