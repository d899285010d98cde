// Package lint checks conf dirs without a host. It runs nothing that the site
// holds, and reports only what is wrong whatever the scripts compute: a value
// that comes from a variable or a command is taken on trust.
package lint

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"cdist/cconfig"
	"cdist/conf"
	"cdist/types"
)

// Options says what to check. Types are looked up in the whole site.
type Options struct {
	// Dirs are conf dirs of the site.
	Dirs []string
	// Manifests are initial manifests outside of Dirs.
	Manifests []string
	// LocalShell and RemoteShell decide the dialect; "" is /bin/sh.
	LocalShell, RemoteShell string
}

// Finding is one mistake. Without a Position, the Message says where it is.
type Finding struct {
	Position cconfig.Position
	Message  string
}

func (f Finding) String() string {
	if f.Position.File == "" {
		return f.Message
	}
	return f.Position.String() + ": " + f.Message
}

type checker struct {
	Options
	site     *conf.Site
	library  *types.Library
	findings []Finding

	// dataKeys are the keys of all data files. If the site computes data,
	// any other key may exist too.
	dataKeys     map[string]bool
	computesData bool
	// functions are the shell functions that look like types; nil until needed.
	functions map[string]bool
}

// Check returns the findings, sorted by position.
func Check(site *conf.Site, o Options) []Finding {
	c := &checker{Options: o, site: site, library: types.NewLibrary(site), dataKeys: map[string]bool{}}
	c.checkData()
	for _, dir := range o.Dirs {
		c.checkConfDir(dir)
	}
	for _, manifest := range o.Manifests {
		c.checkScript(manifest, role{declares: true})
	}
	slices.SortFunc(c.findings, func(a, b Finding) int {
		fileA, _, _ := strings.Cut(a.String(), ":")
		fileB, _, _ := strings.Cut(b.String(), ":")
		return cmp.Or(cmp.Compare(fileA, fileB), cmp.Compare(a.Position.Line, b.Position.Line), cmp.Compare(a.Message, b.Message))
	})
	return slices.Compact(c.findings)
}

func (c *checker) checkConfDir(dir string) {
	for _, file := range c.filesBelow(filepath.Join(dir, "manifest")) {
		if mayBeScript(file) {
			c.checkScript(file, role{declares: true, anyMode: filepath.Base(file) != "init"})
		}
	}
	c.checkScripts(filepath.Join(dir, "explorer"), role{remote: true})
	c.checkScripts(filepath.Join(dir, "conflicthandler"), role{})
	c.checkFunctionsAndFacts(dir, "")
	for _, sub := range []string{"type", "types"} {
		for _, typeDir := range c.entries(filepath.Join(dir, sub)) {
			c.checkTypeDir(dir, typeDir)
		}
	}
}

func (c *checker) report(file string, line int, format string, args ...any) {
	c.findings = append(c.findings, Finding{cconfig.Position{File: file, Line: line}, fmt.Sprintf(format, args...)})
}

// reportError takes an error whose text says where it is.
func (c *checker) reportError(err error) {
	if err != nil {
		c.findings = append(c.findings, Finding{Message: err.Error()})
	}
}

// entries lists a directory that need not exist, without hidden files and backups.
func (c *checker) entries(dir string) []string {
	if !isDir(dir) {
		return nil
	}
	entries, err := os.ReadDir(dir)
	c.reportError(err)
	var paths []string
	for _, entry := range entries {
		if name := entry.Name(); name[0] != '.' && !strings.HasSuffix(name, "~") && !strings.HasSuffix(name, "#") {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	return paths
}

// filesBelow gives the regular file at path, or all below a directory.
func (c *checker) filesBelow(path string) []string {
	var files []string
	var walk func(path string, ancestors []fs.FileInfo)
	walk = func(path string, ancestors []fs.FileInfo) {
		info, err := os.Stat(path)
		switch {
		case err != nil:
		case info.Mode().IsRegular():
			files = append(files, path)
		case !slices.ContainsFunc(ancestors, func(a fs.FileInfo) bool { return os.SameFile(a, info) }):
			for _, entry := range c.entries(path) {
				walk(entry, append(ancestors, info))
			}
		}
	}
	walk(path, nil)
	return files
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
