package facts

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"

	"cdist/conf"
	"cdist/conf/facts/internal/core"
	"cdist/internal/shell"
	"cdist/remote"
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

const explorerDir = `"$cdist_work"/conf/explorer`

// explorer is a site's own global explorer.
type explorer struct {
	name, path string
	content    []byte
	// late ones may run a built-in explorer that exists only once the probe has answered.
	late bool
}

func (c *Catalog) loadExplorers(fallbacks, dirs []string) error {
	builtIn := core.ExplorerNames()
	paths := map[string]entry{}
	for rank, dir := range slices.Concat(fallbacks, dirs) {
		entries, err := list(filepath.Join(dir, "explorer"))
		if err != nil {
			return err
		}
		for _, e := range entries {
			if !e.mode.IsDir() && (rank >= len(fallbacks) || !slices.Contains(builtIn, e.name)) {
				paths[e.name] = e
			}
		}
	}
	for _, e := range sortedValues(paths) {
		content, err := readScript(e.path)
		if err != nil {
			return err
		}
		c.explorers = append(c.explorers, explorer{name: e.name, path: e.path, content: content})
	}
	c.markLateExplorers()
	return nil
}

var explorerUse = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`__explorer(?:(?::\?)?\}?"?/([\w.-]+)(?:["\s);|&` + "`" + `]|$))?`)
})

// markLateExplorers holds back each explorer that uses $__explorer for anything
// but the plain name of a script that is there from the start.
func (c *Catalog) markLateExplorers() {
	early := func(name string) bool {
		if index := slices.IndexFunc(c.explorers, func(e explorer) bool { return e.name == name }); index >= 0 {
			return !c.explorers[index].late
		}
		_, standalone := core.Script(name)
		return standalone
	}
	for changed := true; changed; {
		changed = false
		for i, e := range c.explorers {
			if e.late || !bytes.Contains(e.content, []byte("__explorer")) {
				continue
			}
			for _, use := range explorerUse().FindAllSubmatch(e.content, -1) {
				if !early(string(use[1])) {
					c.explorers[i].late, changed = true, true
				}
			}
		}
	}
}

// Install makes every global explorer runnable on the target. A built-in one
// that is derived on the controller prints what it found at the start of the run.
func (c *Catalog) Install(batch *remote.Batch, facts *Facts) {
	c.sendExplorers(batch, facts.derived, maps.Clone(facts.sent))
}

// sendExplorers sends what can be sent and is not yet in sent, and notes it there.
func (c *Catalog) sendExplorers(batch *remote.Batch, derived map[string]string, sent map[string]bool) {
	before := len(sent)
	send := func(name string, content []byte) {
		if !sent[name] {
			sent[name] = true
			batch.Put(explorerDir+"/"+shell.Quote(name), content)
		}
	}
	for _, e := range c.explorers {
		send(e.name, e.content)
	}
	for _, name := range core.ExplorerNames() {
		if script, ok := core.Script(name); ok {
			send(name, []byte(script))
		} else if output, ok := derived[name]; ok {
			send(name, []byte("#!/bin/sh\nprintf %s "+quoteData(output)+"\n"))
		}
	}
	if len(sent) > before {
		batch.Setup("chmod 700 " + explorerDir + "/*")
	}
}
