// Package format holds what the built-in formats and the script adapter share:
// the options of mapper/use, the choice of a file, and the making of edits and
// entries. A format embeds Base and gives an Editor for each file.
//
// Package filemapper imports the formats, so they cannot use its types. The few
// that they need have twins here, and filemapper converts between the two.
package format

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"cdist/types/filemapper/internal/lines"
)

// Mapper is a format's side of filemapper.Mapper.
type Mapper interface {
	// Claim names a wish's record, and describes it for the case that it is to be present.
	Claim(wish Wish) (key, want string, err error)
	TargetFiles(wish Wish, files Files) ([]string, error)
	SelectFile(wish Wish, files Files) (string, error)
	ParseFile(path string, content []byte) (Editor, error)
	Handling(path string) Handling
}

// Files is filemapper.Files, with editors for documents.
type Files interface {
	Glob(pattern string) ([]string, error)
	Open(path string) (Editor, error)
	Exists(path string) (bool, error)
}

// Handling converts to filemapper.Handling, which explains the fields.
type Handling struct {
	PreFlush, PostFlush, Validate string
	UnlinkEmpty                   bool
	NewMode                       uint32
	Read, Write                   string
}

// Base is the part of a Mapper that formats share. A format embeds it, adds
// Claim and ParseFile, and overrides what it does otherwise.
type Base struct {
	// Fact, Properties and Multiple are those of filemapper.Setup.
	Fact                 func(string) (string, bool)
	Properties, Multiple []string
	Use                  Use
	// DefaultFile holds the records of objects without --file.
	DefaultFile string
	// Also lists other paths and globs in which such records may be found.
	Also     []string
	handling Handling
	// IDIsPath makes the id name the file where nothing else does.
	IDIsPath bool
}

// NewBase reads the options that all formats take.
func NewBase(use Use) (Base, error) {
	b := Base{Use: use, DefaultFile: use.Get("file", "")}
	for _, o := range use.options {
		if (o.key == "file" || o.key == "also") && !strings.HasPrefix(o.value, "/") {
			return b, fmt.Errorf("%s:%d: %s=%s must be an absolute path", use.path, o.line, o.key, o.value)
		}
		if o.key == "also" {
			b.Also = append(b.Also, o.value)
		}
	}
	if IsGlob(b.DefaultFile) {
		return b, use.Errorf("file", "file= names the one file that records are written to; give a pattern as also=")
	}
	mode, err := strconv.ParseUint(use.Get("mode", "0"), 8, 12)
	if err != nil {
		return b, use.Errorf("mode", "the mode %q is not an octal number such as 0644", use.Get("mode", ""))
	}
	b.handling = Handling{NewMode: uint32(mode), Validate: use.Get("validate", "")}
	if b.handling.Validate != "" && !strings.Contains(b.handling.Validate, "%s") {
		return b, use.Errorf("validate", "the command has no %%s, so it would not see the new content")
	}
	return b, nil
}

// IsGlob tells a pattern from a plain path.
func IsGlob(path string) bool { return strings.ContainsAny(path, "*?[") }

func (b Base) TargetFiles(wish Wish, files Files) ([]string, error) {
	file, err := b.SelectFile(wish, files)
	if err != nil {
		return nil, err
	}
	return append([]string{file}, b.Also...), nil
}

func (b Base) SelectFile(wish Wish, _ Files) (string, error) {
	file := cmp.Or(wish.Parameters.Get("file"), b.DefaultFile)
	switch {
	case wish.Parameters.Has("file") && wish.Parameters.Get("file") == "":
		return "", Empty("file")
	case file != "":
		return file, nil
	case b.IDIsPath && wish.ID != "":
		return "/" + strings.TrimPrefix(wish.ID, "/"), nil
	}
	return "", errors.New("this type has no file of its own; name one with --file")
}

func (b Base) Handling(string) Handling { return b.handling }

// LineBased is a Base with ParseFile, for a format that edits a file by its lines.
type LineBased struct {
	Base
	newEditor func(*lines.File) Editor
}

// WithEditor gives each file, as lines, to an editor of the format.
func (b Base) WithEditor(newEditor func(*lines.File) Editor) LineBased {
	return LineBased{b, newEditor}
}

func (b LineBased) ParseFile(path string, content []byte) (Editor, error) {
	file, err := lines.Parse(path, content)
	if err != nil {
		return nil, err
	}
	return b.newEditor(file), nil
}

// Use is a parsed mapper/use: a format's name, then key=value options.
type Use struct {
	path    string
	Format  string
	options []option
	// formatLine is the number of the line that names the format.
	formatLine int
}

type option struct {
	key, value string
	line       int
}

func ParseUse(path, text string) (Use, error) {
	use := Use{path: path}
	for i, line := range strings.Split(text, "\n") {
		line = strings.TrimSpace(line)
		if line == "" || line[0] == '#' {
			continue
		}
		if use.Format == "" {
			use.Format, use.formatLine = strings.ToLower(line), i+1
			continue
		}
		key, value, found := strings.Cut(line, "=")
		if !found {
			return use, fmt.Errorf("%s:%d: %q is not an option; write key=value", path, i+1, line)
		}
		key, value = strings.ToLower(strings.TrimSpace(key)), strings.TrimSpace(value)
		if unquoted, err := strconv.Unquote(value); err == nil && value[0] == '"' {
			value = unquoted
		}
		if use.Has(key) && key != "also" {
			return use, fmt.Errorf("%s:%d: the option %s is given twice; keep one", path, i+1, key)
		}
		use.options = append(use.options, option{key, value, i + 1})
	}
	if use.Format == "" {
		return use, fmt.Errorf("%s: the file is empty; its first line must name a built-in format, such as table", path)
	}
	return use, nil
}

// Allow refuses options that are neither common to all formats nor listed.
func (u Use) Allow(own []string) error {
	known := append([]string{"file", "also", "mode", "validate"}, own...)
	for _, o := range u.options {
		if !slices.Contains(known, o.key) {
			return u.Errorf(o.key, "the format %s has no option %q; it takes %s", u.Format, o.key, strings.Join(known, ", "))
		}
	}
	return nil
}

// find gives the first option of a key, or else the fallback on the line that names the format.
func (u Use) find(key, fallback string) option {
	if i := slices.IndexFunc(u.options, func(o option) bool { return o.key == key }); i >= 0 {
		return u.options[i]
	}
	return option{key, fallback, u.formatLine}
}

// Has reports whether an option is given.
func (u Use) Has(key string) bool { return u.find(key, "").line != u.formatLine }

// Get gives an option's value, or the fallback if it is not there.
func (u Use) Get(key, fallback string) string { return u.find(key, fallback).value }

// Errorf blames the line of an option, or else the line that names the format.
func (u Use) Errorf(key, format string, args ...any) error {
	return fmt.Errorf("%s:%d: %w", u.path, u.find(key, "").line, fmt.Errorf(format, args...))
}

// Mounter is a Mapper whose wishes mount file systems.
type Mounter interface {
	// Mounts gives a valid wish's mount point, and its source if that is a path.
	Mounts(wish Wish) (point, source string)
}
