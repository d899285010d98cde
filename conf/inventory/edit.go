package inventory

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/sys/unix"

	"cdist/internal/atomicfile"
)

// AddHosts makes entries without tags. Existing entries keep theirs.
func (v *Inventory) AddHosts(names []string) error {
	return v.edit(names, func() error {
		for _, name := range names {
			file, err := os.OpenFile(filepath.Join(v.dir, name), os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o666)
			if err == nil {
				err = file.Close()
			}
			if err != nil && !errors.Is(err, fs.ErrExist) {
				return err
			}
		}
		return nil
	})
}

// DeleteHosts removes entries: all of them, or none if one is unknown.
func (v *Inventory) DeleteHosts(names []string) error {
	return v.edit(names, func() error {
		for _, name := range names {
			if info, err := os.Lstat(filepath.Join(v.dir, name)); err != nil || info.IsDir() {
				return fmt.Errorf("%s is not in the inventory %s; nothing was deleted", name, v.dir)
			}
		}
		for _, name := range distinct(names) {
			if err := os.Remove(filepath.Join(v.dir, name)); err != nil {
				return err
			}
		}
		return nil
	})
}

// AddTags gives the hosts more tags, and returns the names that have no entry.
func (v *Inventory) AddTags(names, tags []string) (unknown []string, err error) {
	for _, tag := range tags {
		if tag == "" || strings.Contains(tag, ",") || strings.ContainsFunc(tag, unicode.IsControl) {
			return nil, fmt.Errorf("invalid tag %q: it must not be empty, or hold a comma or a control character", tag)
		}
	}
	return v.retag(names, func(old []string) []string { return distinct(append(old, tags...)) })
}

// DeleteTags takes the doomed tags from the hosts, and returns the names that
// have no entry.
func (v *Inventory) DeleteTags(names []string, doomed func(tag string) bool) (unknown []string, err error) {
	return v.retag(names, func(old []string) []string { return slices.DeleteFunc(old, doomed) })
}

func (v *Inventory) retag(names []string, change func([]string) []string) (unknown []string, err error) {
	err = v.edit(names, func() error {
		for _, name := range names {
			old, found, err := v.read(name)
			if err != nil {
				return err
			}
			if !found {
				unknown = append(unknown, name)
			} else if tags := change(slices.Clone(old)); !slices.Equal(tags, old) {
				if err := v.write(name, tags); err != nil {
					return err
				}
			}
		}
		return nil
	})
	return unknown, err
}

// edit checks all names, and then makes the change with the store locked.
func (v *Inventory) edit(names []string, change func() error) error {
	if v.dir == "" {
		return errors.New("there is no inventory directory; set HOME, or name one with -I")
	} else if v.ansible != nil {
		return fmt.Errorf("%s is an inventory of Ansible's, which cdist only reads; edit it yourself", v.dir)
	}
	for _, name := range names {
		if err := checkName(name); err != nil {
			return err
		}
	}
	// ~/.cdist may be made on the way, and is private.
	if err := os.MkdirAll(v.dir, 0o700); err != nil {
		return err
	}
	dir, err := os.Open(v.dir)
	if err != nil {
		return err
	}
	defer dir.Close()
	if err := unix.Flock(int(dir.Fd()), unix.LOCK_EX); err != nil {
		return fmt.Errorf("cannot lock the inventory %s: %w", v.dir, err)
	}
	return change()
}

// write replaces an entry, keeping its mode. An entry that is a symlink stays one.
func (v *Inventory) write(name string, tags []string) error {
	path, err := filepath.EvalSymlinks(filepath.Join(v.dir, name))
	if err != nil {
		return err
	}
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	var content strings.Builder
	for _, tag := range tags {
		content.WriteString(tag + "\n")
	}
	return atomicfile.Write(path, []byte(content.String()), info.Mode().Perm())
}
