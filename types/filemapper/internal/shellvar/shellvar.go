// Package shellvar treats a variable of a file that a shell reads as a record. Its
// value is that of the last assignment outside any other command.
package shellvar

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"cdist/cconfig"
	"cdist/types/filemapper/internal/format"
	"cdist/types/filemapper/internal/lines"
)

type mapper struct{ format.Base }

func Open(b format.Base) (format.Mapper, error) { return mapper{b}, nil }

func readWish(wish format.Wish) (name, value string, err error) {
	name, value = format.Named(wish, "name"), wish.Parameters.Get("value")
	switch {
	case !syntax.ValidName(name):
		err = fmt.Errorf("%q is not the name of a shell variable; use letters, digits and _, in the id or in --name", name)
	case wish.Absent:
		value = ""
	case !wish.Parameters.Has("value"):
		err = format.Missing("value")
	case strings.ContainsAny(value, "\r\x00"):
		err = errors.New("--value holds a carriage return or a NUL; was it read from a file with CRLF endings?")
	}
	return name, value, err
}

func (mapper) Claim(wish format.Wish) (key, want string, err error) {
	name, value, err := readWish(wish)
	return name, fmt.Sprintf("the value %q", value), err
}

func (mapper) ParseFile(path string, content []byte) (format.Editor, error) {
	return Parse(path, content)
}

// Parse refuses content that is not valid shell.
func Parse(path string, content []byte) (*Editor, error) {
	file, err := lines.Parse(path, content)
	if err != nil {
		return nil, err
	}
	e := &Editor{file: file, byName: map[string][]*assignWord{}, unset: map[string]bool{}}
	text, marked := strings.CutPrefix(string(content), lines.BOM)
	if marked {
		e.mark = lines.BOM
	}
	return e, e.read(text)
}

// Editor holds a file as pieces of text, since assignments and lines need
// not coincide. The content is mark, statements, rest and added, in that order.
type Editor struct {
	// file is the content as it was read, for its line ending and for errors.
	file       *lines.File
	mark       string
	statements []*assignCommand
	rest       string
	added      []*assignCommand
	byName     map[string][]*assignWord
	// unset marks the variables that an unset command follows.
	unset map[string]bool
	// dangling is set if the file ends in a backslash that joins lines.
	dangling bool
}

// assignCommand is a command that only assigns. Its head, such as "export ",
// and its tail go when its last word does; the code before it always stays.
type assignCommand struct {
	before, head string
	words        []*assignWord
	tail         string
}

// assignWord is one word of a statement: gap, name and source.
type assignWord struct {
	gap, name string
	// source is the text from the equals sign on.
	source string
	// value is known only if literal is set.
	value            string
	literal, removed bool
}

func (s *assignCommand) write(content *bytes.Buffer) {
	content.WriteString(s.before)
	kept := format.Filter(s.words, func(word *assignWord) bool { return !word.removed })
	if len(kept) == 0 {
		return
	}
	content.WriteString(s.head)
	for i, word := range kept {
		if i > 0 {
			content.WriteString(word.gap)
		}
		content.WriteString(word.name + word.source)
	}
	content.WriteString(s.tail)
}

func (e *Editor) Content() ([]byte, error) {
	content := bytes.NewBufferString(e.mark)
	for _, statement := range e.statements {
		statement.write(content)
	}
	content.WriteString(e.rest)
	for _, statement := range e.added {
		switch written := content.Bytes()[len(e.mark):]; {
		case statement.words[0].removed, len(written) == 0, bytes.HasSuffix(written, []byte("\n")):
		case bytes.HasSuffix(written, []byte("\r")):
			content.WriteByte('\n')
		default:
			content.WriteString(e.file.Newline())
		}
		statement.write(content)
	}
	return content.Bytes(), nil
}

func (e *Editor) Plan(wish format.Wish) (format.Edit, error) {
	name, value, err := readWish(wish)
	if err != nil {
		return format.Edit{}, err
	}
	found := e.byName[name]
	switch {
	case wish.Absent && len(found) == 0:
		return format.Edit{}, nil
	case wish.Absent:
		return format.Replace(name, "value", found[len(found)-1].shown(), nil, func() {
			for _, word := range found {
				word.removed = true
			}
			delete(e.byName, name)
		}), nil
	case len(found) == 0 || e.unset[name]:
		if e.dangling {
			return format.Edit{}, e.file.Errorf(e.file.Last(), "the last line ends in a backslash, which would join %s to it; remove the backslash", name)
		}
		return format.Replace(name, "value", nil, []string{value}, func() {
			word := &assignWord{name: name}
			word.set(value, e.file.Newline())
			e.added = append(e.added, &assignCommand{words: []*assignWord{word}, tail: e.file.Newline()})
			e.byName[name], e.unset[name] = append(found, word), false
		}), nil
	}
	last := found[len(found)-1]
	if last.literal && last.value == value {
		return format.Edit{}, nil
	}
	return format.Replace(name, "value", last.shown(), []string{value}, func() { last.set(value, e.file.Newline()) }), nil
}

// Path gives the name that the file was parsed under.
func (e *Editor) Path() string { return e.file.Path() }

// Names lists the variables that are assigned, sorted.
func (e *Editor) Names() []string { return slices.Sorted(maps.Keys(e.byName)) }

// IsSet reports whether a variable is assigned.
func (e *Editor) IsSet(name string) bool { return len(e.byName[name]) > 0 }

// Get gives a variable's value, or its source where that holds an expansion.
func (e *Editor) Get(name string) string {
	if found := e.byName[name]; len(found) > 0 {
		return found[len(found)-1].shown()[0]
	}
	return ""
}

// Clear removes everything, comments included.
func (e *Editor) Clear() {
	*e = Editor{file: e.file, mark: e.mark, byName: map[string][]*assignWord{}, unset: map[string]bool{}}
}

func (a *assignWord) shown() []string {
	if a.literal {
		return []string{a.value}
	}
	return []string{strings.TrimPrefix(a.source, "=")}
}

// set keeps the kind of quotes where it can. Double quotes are the choice
// otherwise, because systemd and readers of os-release understand them too.
func (a *assignWord) set(value, newline string) {
	special := func(r rune) bool { return !lines.IsWordCharacter(r) && !strings.ContainsRune("-./:,@+%", r) }
	word := value
	switch {
	case strings.HasPrefix(a.source, "='") && !strings.Contains(value, "'"):
		word = "'" + value + "'"
	case strings.HasPrefix(a.source, `="`), strings.ContainsFunc(value, special), value == "":
		word = `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "$", `\$`, "`", "\\`").Replace(value) + `"`
	}
	a.source, a.value, a.literal = "="+strings.ReplaceAll(word, "\n", newline), value, true
}

// Entries leaves out variables whose value only a shell could work out.
func (e *Editor) Entries(cconfig.Parameters) []format.Entry {
	var entries []format.Entry
	for _, statement := range slices.Concat(e.statements, e.added) {
		for _, word := range statement.words {
			found := e.byName[word.name]
			if len(found) > 0 && found[len(found)-1] == word && word.literal && !e.unset[word.name] && !strings.ContainsAny(word.value, "\r\x00") {
				entries = append(entries, format.NamedEntry(word.name, word.name, "name", cconfig.Parameters{"value": {word.value}}))
			}
		}
	}
	return entries
}
