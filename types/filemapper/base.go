package filemapper

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"cdist/types/filemapper/internal/lines"
)

// base is the part of a Mapper that formats share. A format embeds it, adds
// Claim and ParseFile, and overrides what it does otherwise.
type base struct {
	Setup
	use useFile
	// defaultFile holds the records of objects without --file.
	defaultFile string
	// also lists other paths and globs in which such records may be found.
	also     []string
	handling Handling
	// idIsPath makes the id name the file where nothing else does.
	idIsPath bool
}

func newBase(setup Setup, use useFile) (base, error) {
	b := base{Setup: setup, use: use, defaultFile: use.get("file", "")}
	for _, o := range use.options {
		if (o.key == "file" || o.key == "also") && !strings.HasPrefix(o.value, "/") {
			return b, fmt.Errorf("%s:%d: %s=%s must be an absolute path", use.path, o.line, o.key, o.value)
		}
		if o.key == "also" {
			b.also = append(b.also, o.value)
		}
	}
	if isGlob(b.defaultFile) {
		return b, use.errorf("file", "file= names the one file that records are written to; give a pattern as also=")
	}
	mode, err := strconv.ParseUint(use.get("mode", "0"), 8, 12)
	if err != nil {
		return b, use.errorf("mode", "the mode %q is not an octal number such as 0644", use.get("mode", ""))
	}
	b.handling = Handling{NewMode: uint32(mode), Validate: use.get("validate", "")}
	if b.handling.Validate != "" && !strings.Contains(b.handling.Validate, "%s") {
		return b, use.errorf("validate", "the command has no %%s, so it would not see the new content")
	}
	return b, nil
}

func isGlob(path string) bool { return strings.ContainsAny(path, "*?[") }

func (b base) TargetFiles(wish Wish, files Files) ([]string, error) {
	file, err := b.SelectFile(wish, files)
	if err != nil {
		return nil, err
	}
	return append([]string{file}, b.also...), nil
}

func (b base) SelectFile(wish Wish, _ Files) (string, error) {
	file := cmp.Or(wish.Parameters.Get("file"), b.defaultFile)
	switch {
	case wish.Parameters.Has("file") && wish.Parameters.Get("file") == "":
		return "", empty("file")
	case file != "":
		return file, nil
	case b.idIsPath && wish.ID != "":
		return "/" + strings.TrimPrefix(wish.ID, "/"), nil
	}
	return "", errors.New("this type has no file of its own; name one with --file")
}

func (base) FormatFile(parsed Document) ([]byte, error) {
	d, ok := parsed.(document)
	if !ok {
		return nil, fmt.Errorf("cannot format a %T, which another mapper parsed", parsed)
	}
	return d.Content()
}

func (b base) Handling(string) Handling { return b.handling }

// lineBased is a base with ParseFile, for a format that edits a file by its lines.
type lineBased struct {
	base
	newEditor func(*lines.File) editor
}

// withEditor gives each file, as lines, to an editor of the format.
func (b base) withEditor(newEditor func(*lines.File) editor) lineBased {
	return lineBased{b, newEditor}
}

func (b lineBased) ParseFile(path string, content []byte) (Document, error) {
	file, err := lines.Parse(path, content)
	if err != nil {
		return nil, err
	}
	return document{b.newEditor(file)}, nil
}
