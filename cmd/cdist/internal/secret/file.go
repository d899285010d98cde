package secret

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"cdist/conf/secrets"
	"cdist/internal/splice"
	"cdist/internal/stat"
	"cdist/internal/value"
)

// file is a file as it was read.
type file struct {
	path    string
	content []byte
	info    fs.FileInfo // nil if it does not exist
}

// read takes a missing file for an empty one.
func read(path string) (file, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist) && !stat.Present(path):
		return file{path: path}, nil
	case err != nil:
		return file{}, err
	case !info.Mode().IsRegular():
		return file{}, fmt.Errorf("%s is not a regular file", path)
	}
	content, err := os.ReadFile(path)
	return file{path, content, info}, err
}

func readExisting(path string) (file, error) {
	f, err := read(path)
	if err == nil && f.info == nil {
		err = fmt.Errorf("%s does not exist", path)
	}
	return f, err
}

func (f file) extension() string { return strings.ToLower(filepath.Ext(f.path)) }

// data parses the file as a lookup would.
func (f file) data() (value.Value, error) {
	if secrets.IsEncryptedFile(f.content) {
		return value.Value{}, fmt.Errorf("%s is encrypted whole; change it with `cdist secret edit` if it is an age file, else with ansible-vault", f.path)
	}
	data, err := secrets.ParseData(f.path, f.content, f.extension() == ".json")
	if err == nil && data.Kind() != value.Mapping && data.Kind() != value.Null {
		err = data.Position().Errorf(`data must be a map, not %s; write "key: value", or use "cdist secret encrypt" for a whole file`, data.Kind())
	}
	return data, err
}

// document parses the file for a change.
func (f file) document() (*splice.Document, value.Value, error) {
	data, err := f.data()
	if err != nil {
		return nil, data, err
	}
	document, err := splice.ParseData(f.content, f.extension() == ".json")
	return document, data, f.named(err)
}

// named takes nil too.
func (f file) named(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", f.path, err)
}

func (s Site) decryptNode(f file, n *splice.Scalar) (string, error) {
	text, err := secrets.Reveal(value.Ciphertext(n.Text).At(value.Position{File: f.path, Line: n.Line}), n.Key, s.Keys.Value)
	return text.Text(), err
}

func (s Site) decryptFile(f file) (string, error) {
	text, err := s.Keys.File(f.content)
	if err != nil {
		return "", fmt.Errorf("cannot decrypt %s: %w", f.path, err)
	}
	return text, nil
}

// replacement is new content for a file.
type replacement struct {
	file
	with []byte
}

var errChanged = errors.New("something else has changed it meanwhile")

// replace stages all files before it replaces the first, and puts back those that
// it has replaced if one fails.
func replace(all ...replacement) error {
	var staged []string
	defer func() {
		for _, path := range staged {
			os.Remove(path)
		}
	}()
	for _, r := range all {
		path, err := r.stage()
		if staged = append(staged, path); err != nil {
			return r.named(err)
		}
	}
	for i, r := range all {
		if err := r.commit(staged[i]); err != nil {
			for _, done := range slices.Backward(all[:i]) {
				err = errors.Join(err, replace(replacement{file{done.path, done.with, done.info}, done.content}))
			}
			return r.named(err)
		}
	}
	return nil
}

func (r replacement) stage() (string, error) {
	dir := filepath.Dir(resolve(r.path))
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return "", err
	}
	staged, err := os.CreateTemp(dir, ".staged-")
	if err != nil {
		return "", err
	}
	mode := fs.FileMode(0o644)
	if r.info != nil {
		// Only root can give a file away, and only root would take it from its owner for good.
		owner := r.info.Sys().(*syscall.Stat_t)
		mode, _ = r.info.Mode().Perm(), staged.Chown(int(owner.Uid), int(owner.Gid))
	}
	_, err = staged.Write(r.with)
	return staged.Name(), errors.Join(err, staged.Chmod(mode), staged.Sync(), staged.Close())
}

// commit locks the directory, so that of two commands that have read one file, only one replaces it.
func (r replacement) commit(staged string) error {
	dir, err := os.Open(filepath.Dir(staged))
	if err != nil {
		return err
	}
	defer dir.Close()
	// Some network file systems have no locks; the comparison still catches nearly all.
	_ = syscall.Flock(int(dir.Fd()), syscall.LOCK_EX)
	if now, err := read(r.path); err != nil {
		return err
	} else if !bytes.Equal(now.content, r.content) {
		return errChanged
	}
	return os.Rename(staged, resolve(r.path))
}
