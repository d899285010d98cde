// Package conf finds the site: its settings, and the conf dirs that hold its
// manifests, types, explorers, files and data. Conf dirs are ranked, and an
// entry of a higher one replaces the entry of that name in a lower one, whole.
// Nothing here writes to a conf dir.
package conf

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"cdist/internal/stat"
)

// Search lists the places where conf dirs may be.
type Search struct {
	// Dirs has the lowest rank first: the conf_dir list, then each -c.
	Dirs []string
	// FallbackDirs rank below the built-in conf dir.
	FallbackDirs []string
	// Home is ~/.cdist, or "" for none.
	Home string
	// Builtin is the unpacked built-in conf dir.
	Builtin string
}

// Site is the merged conf dirs. It does not change after Open.
type Site struct {
	dirs          []string
	home, builtin string
	// fallbacks counts the leading dirs that rank below the built-in one.
	fallbacks int
	merged    map[string]map[string]entry
	typeNames []string
}

type entry struct {
	path  string
	rank  int
	isDir bool
	// hides is the directory of a fallback dir that this built-in entry ranks above.
	hides string
}

// Open ranks the conf dirs (fallback, built-in, home, the others) and merges
// them. Missing ones are skipped, and a repeated one keeps its first rank. Each
// directory in a conf dir's set/ is a conf dir too, below all of its group.
func Open(search Search) (*Site, error) {
	site := &Site{merged: map[string]map[string]entry{}}
	for _, dir := range search.FallbackDirs {
		if !stat.IsDir(dir) {
			return nil, fmt.Errorf("the fallback dir %q is not a directory; correct --fallback-dir, or fallback_dir in cdist.cfg", dir)
		}
	}
	if err := site.addGroup(search.FallbackDirs); err != nil {
		return nil, err
	}
	site.fallbacks = len(site.dirs)
	var err error
	if site.builtin, err = absolute(search.Builtin); err != nil {
		return nil, err
	}
	if site.home, err = absolute(search.Home); err != nil {
		return nil, err
	}
	if err := site.add(site.builtin); err != nil {
		return nil, err
	}
	if err := site.addGroup(append([]string{site.home}, search.Dirs...)); err != nil {
		return nil, err
	}
	for _, sub := range []string{"explorer", "files", "manifest", "type", "facts.d", "facts", "functions", "conflicthandler"} {
		if site.merged[sub], err = site.merge(sub); err != nil {
			return nil, err
		}
	}
	for name, found := range site.merged["type"] {
		if found.isDir && strings.HasPrefix(name, "__") {
			site.typeNames = append(site.typeNames, name)
		}
	}
	slices.Sort(site.typeNames)
	return site, nil
}

func (s *Site) addGroup(dirs []string) error {
	var sets []string
	for _, dir := range dirs {
		if dir == "" {
			continue
		}
		entries, err := list(filepath.Join(dir, "set"))
		if err != nil {
			return err
		}
		for _, set := range entries {
			if !strings.HasPrefix(set.Name(), ".") {
				sets = append(sets, filepath.Join(dir, "set", set.Name()))
			}
		}
	}
	for _, dir := range append(sets, dirs...) {
		if err := s.add(dir); err != nil {
			return err
		}
	}
	return nil
}

func (s *Site) add(dir string) error {
	dir, err := absolute(dir)
	if err == nil && stat.IsDir(dir) && !slices.Contains(s.dirs, dir) {
		s.dirs = append(s.dirs, dir)
	}
	return err
}

// merge returns what it could read even with an error.
func (s *Site) merge(sub string) (map[string]entry, error) {
	spellings := []string{sub}
	if sub == "type" {
		spellings = append(spellings, "types")
	}
	keepsHidden := sub == "files" || sub == "manifest"
	merged := map[string]entry{}
	var failures error
	for rank, dir := range s.dirs {
		for _, spelling := range spellings {
			parent := filepath.Join(dir, spelling)
			entries, err := list(parent)
			failures = errors.Join(failures, err)
			for _, e := range entries {
				if keepsHidden || !strings.HasPrefix(e.Name(), ".") {
					path := filepath.Join(parent, e.Name())
					found := entry{path: path, rank: rank, isDir: e.IsDir() || e.Type()&fs.ModeSymlink != 0 && stat.IsDir(path)}
					if lower := merged[e.Name()]; dir == s.builtin && lower.isDir {
						found.hides = lower.path
					}
					merged[e.Name()] = found
				}
			}
		}
	}
	return merged, failures
}

// Dirs lists the conf dirs that exist, as absolute paths, lowest rank first.
func (s *Site) Dirs() []string { return slices.Clone(s.dirs) }

// OwnDirs lists those of Dirs that rank above the built-in one.
func (s *Site) OwnDirs() []string {
	return slices.DeleteFunc(slices.Clone(s.dirs[s.fallbacks:]), func(dir string) bool { return dir == s.builtin })
}

// Home is the user's own conf dir, which need not exist, or "".
func (s *Site) Home() string { return s.home }

// ShellLibrary is the file that scripts know as $__cdist_library.
func (s *Site) ShellLibrary() string { return filepath.Join(s.builtin, "library.sh") }

// TypeDir finds the directory of a type.
func (s *Site) TypeDir(name string) (string, bool) {
	found := s.merged["type"][name]
	if !found.isDir || !strings.HasPrefix(name, "__") {
		return "", false
	}
	return found.path, true
}

// HiddenTypes is the directory, in the type/ of a View, that holds those of HiddenTypeDir.
const HiddenTypes = ".fallback"

// HiddenTypeDir finds the type of a fallback dir that a built-in one ranks above.
func (s *Site) HiddenTypeDir(name string) (string, bool) {
	dir := s.merged["type"][name].hides
	return dir, dir != ""
}

// TypeNames lists all types, sorted.
func (s *Site) TypeNames() []string { return slices.Clone(s.typeNames) }

// Entries maps the names in a subdirectory of the conf dirs, such as "explorer",
// to the paths that win. "type" covers types/ too. Names that start with a dot
// count only in "files" and "manifest".
func (s *Site) Entries(sub string) map[string]string {
	merged, ok := s.merged[sub]
	if !ok {
		merged, _ = s.merge(sub)
	}
	paths := make(map[string]string, len(merged))
	for name, found := range merged {
		paths[name] = found.path
	}
	return paths
}

func absolute(path string) (string, error) {
	if path == "" {
		return "", nil
	}
	return filepath.Abs(path)
}

// list reads a directory that need not be there.
func list(dir string) ([]fs.DirEntry, error) {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil, nil
	}
	return entries, err
}
