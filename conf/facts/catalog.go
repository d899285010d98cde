package facts

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"cdist/conf"
	"cdist/conf/facts/internal/core"
)

// Catalog is a site's sources of facts, read and checked. It is safe for
// concurrent use.
type Catalog struct {
	explorers []explorer
	external  []externalFile // weakest first
	custom    []*customFact  // each after those that it is seen to read
	// targetDir holds the target's own external facts.
	targetDir string

	// warnings concern the site's files, so only the first host shows them.
	warnings []string
	warnOnce sync.Once
}

// BuiltinExplorers lists the names of the built-in global explorers.
func BuiltinExplorers() []string { return core.ExplorerNames() }

// Load reads the explorers and facts of a site's conf dirs and types.
func Load(site *conf.Site) (*Catalog, error) {
	dirs := site.Dirs()
	var owners []string
	for _, name := range site.TypeNames() {
		if dir, ok := site.TypeDir(name); ok {
			owners = append(owners, dir)
		}
	}
	fallbacks := len(dirs) - len(site.OwnDirs())
	c := &Catalog{targetDir: "/etc/cdist/facts.d"}
	if err := c.loadExplorers(dirs[:fallbacks], dirs[fallbacks:]); err != nil {
		return nil, err
	}
	if err := c.loadExternal(owners, dirs); err != nil {
		return nil, err
	}
	if err := c.loadCustom(slices.Concat(owners, dirs)); err != nil {
		return nil, err
	}
	return c, nil
}

func (c *Catalog) warn(message string) { c.warnings = append(c.warnings, message) }

// entry is a file or directory, with symbolic links followed.
type entry struct {
	name, path string
	mode       fs.FileMode
}

// list returns a directory's entries but for dot files, sorted. A missing
// directory is empty.
func list(dir string) ([]entry, error) {
	children, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var entries []entry
	for _, child := range children {
		if strings.HasPrefix(child.Name(), ".") {
			continue
		}
		path := filepath.Join(dir, child.Name())
		info, err := os.Stat(path)
		if err != nil {
			return nil, fmt.Errorf("%w: repair or remove the link", err)
		}
		if info.IsDir() || info.Mode().IsRegular() {
			entries = append(entries, entry{child.Name(), path, info.Mode()})
		}
	}
	return entries, nil
}

// leftover reports whether a file is documentation, or a copy that an editor
// or a package manager left beside the real one.
func leftover(name string) bool {
	extension := filepath.Ext(name)
	return strings.HasPrefix(name, "README") || strings.HasPrefix(name, "#") || strings.HasSuffix(name, "~") ||
		strings.HasPrefix(extension, ".dpkg-") || strings.HasPrefix(extension, ".rpm") ||
		slices.Contains([]string{".md", ".bak", ".orig", ".rej", ".swp"}, extension)
}

func sortedValues[T any](byName map[string]T) []T {
	var values []T
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		values = append(values, byName[name])
	}
	return values
}
