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
