// Package lint checks conf dirs without a host. It runs nothing that the site
// holds, and reports only what is wrong whatever the scripts compute: a value
// that comes from a variable or a command is taken on trust.
package lint

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"cdist/cconfig"
	"cdist/conf"
	"cdist/internal/localrun"
	"cdist/internal/stat"
	"cdist/internal/textfile"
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
	// passedOver are the files below manifest/ that count as data until a script sources them.
	passedOver []string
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
	c.checkManifests(filepath.Join(dir, "manifest"))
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
	if !stat.IsDir(dir) {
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

// role says how a script is run.
type role struct {
	// remote scripts run under the remote shell, even if they are executable.
	remote bool
	// declares is set for manifests.
	declares bool
	// anyMode is set where the first line names the language, executable or not:
	// for facts, and for manifests that others source.
	anyMode bool
	// overrides is set for the manifest of an heir, whose calls may be partial.
	overrides bool
}

// mayBeScript tells scripts from the notes and data that people keep beside
// them. Manifests are often named after hosts, so any other ending may be one.
func mayBeScript(file string) bool {
	others := []string{".md", ".rst", ".txt", ".yaml", ".yml", ".json", ".csv", ".tsv", ".conf", ".cfg", ".ini", ".tmpl", ".awk", ".sed", ".pub", ".pem", ".bak", ".orig", ".rej"}
	return !strings.HasPrefix(filepath.Base(file), "README") && !slices.Contains(others, strings.ToLower(filepath.Ext(file)))
}

func (c *checker) checkScripts(path string, r role) {
	for _, file := range c.filesBelow(path) {
		if mayBeScript(file) {
			c.checkScript(file, r)
		}
	}
}

func (c *checker) checkScript(file string, r role) {
	saved, err := os.ReadFile(file)
	content := textfile.Decode(saved)
	if err != nil || bytes.Contains(content, []byte{0}) { // A compiled program has NUL bytes.
		c.reportError(err)
		return
	}
	info, err := os.Stat(file)
	executable := err == nil && info.Mode()&0o111 != 0
	interpreter, shell := interpreterOf(content), filepath.Base(cmp.Or(c.LocalShell, "sh"))
	switch {
	case interpreter != "" && (r.anyMode || executable && !r.remote):
		shell = interpreter
	case r.remote:
		shell = filepath.Base(cmp.Or(c.RemoteShell, "sh"))
	case executable && !r.anyMode:
		c.report(file, 1, "the script is executable but does not start with #!; make `#!/bin/sh -e` its first line, or run chmod -x on it")
	}
	dialect, isShell := dialectOf(shell)
	if err := localrun.CheckEncoding(file, saved, isShell); err != nil || !isShell {
		c.reportError(err)
		return
	}
	if parsed, line, message := parseShell(string(content), dialect); parsed == nil {
		c.report(file, line, "%s", message)
	} else if r.declares {
		c.checkCalls(file, parsed, r)
	}
}

// interpreterOf gives the name of the program in a #! line, or "".
func interpreterOf(content []byte) string {
	first, _, _ := bytes.Cut(content, []byte("\n"))
	if command, ok := bytes.CutPrefix(first, []byte("#!")); ok {
		for _, word := range strings.Fields(string(command)) {
			if name := filepath.Base(word); name != "env" && word[0] != '-' {
				return name
			}
		}
	}
	return ""
}

func dialectOf(shell string) (dialect syntax.LangVariant, isShell bool) {
	switch shell {
	case "sh", "dash", "yash", "posh":
		return syntax.LangPOSIX, true
	case "bash", "ash", "busybox":
		return syntax.LangBash, true
	case "mksh", "ksh":
		return syntax.LangMirBSDKorn, true
	}
	return syntax.LangPOSIX, false
}

func parseShell(code string, dialect syntax.LangVariant) (parsed *syntax.File, line int, message string) {
	// The shell takes any bytes, such as Latin-1 in a comment; the parser does not.
	parsed, err := syntax.NewParser(syntax.Variant(dialect)).Parse(strings.NewReader(strings.ToValidUTF8(code, "?")), "")
	var mistake syntax.ParseError
	var foreign syntax.LangError
	switch {
	case err == nil:
		return parsed, 0, ""
	case errors.As(err, &mistake):
		return nil, int(mistake.Pos.Line()), "shell syntax: " + mistake.Text
	case errors.As(err, &foreign):
		return nil, int(foreign.Pos.Line()), "shell syntax: " + strings.TrimPrefix(foreign.Error(), foreign.Pos.String()+": ")
	}
	return nil, 0, "shell syntax: " + err.Error()
}
