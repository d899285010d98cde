package lint

import (
	"bytes"
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"cdist/internal/localrun"
	"cdist/internal/textfile"
)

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
