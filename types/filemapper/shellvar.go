package filemapper

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"cdist/cconfig"
	"cdist/types/filemapper/internal/lines"
)

// shellvarMapper treats a variable of a file that a shell reads as a record. Its
// value is that of the last assignment outside any other command.
type shellvarMapper struct{ base }

func openShellvar(b base) (Mapper, error) { return shellvarMapper{b}, nil }

func isShellName(name string) bool {
	return name != "" && (name[0] < '0' || name[0] > '9') && !strings.ContainsFunc(name, func(r rune) bool { return !lines.IsWordCharacter(r) })
}

func readShellvarWish(wish Wish) (name, value string, err error) {
	name, value = named(wish, "name"), wish.Parameters.Get("value")
	switch {
	case !isShellName(name):
		err = fmt.Errorf("%q is not the name of a shell variable; use letters, digits and _, in the id or in --name", name)
	case wish.Absent:
		value = ""
	case !wish.Parameters.Has("value"):
		err = missing("value")
	case strings.ContainsAny(value, "\r\x00"):
		err = errors.New("--value holds a carriage return or a NUL; was it read from a file with CRLF endings?")
	}
	return name, value, err
}

func (shellvarMapper) Claim(wish Wish) (Claim, error) {
	name, value, err := readShellvarWish(wish)
	return claim(wish, name, fmt.Sprintf("the value %q", value)), err
}

func (shellvarMapper) ParseFile(path string, content []byte) (Document, error) {
	e, err := parseShellvar(path, content)
	if err != nil {
		return nil, err
	}
	return document{e}, nil
}

// parseShellvar refuses content that is not valid shell.
func parseShellvar(path string, content []byte) (*shellvarEditor, error) {
	file, err := lines.Parse(path, content)
	if err != nil {
		return nil, err
	}
	e := &shellvarEditor{file: file, byName: map[string][]*shellAssignment{}, unset: map[string]bool{}}
	text, marked := strings.CutPrefix(string(content), lines.BOM)
	if marked {
		e.mark = lines.BOM
	}
	return e, e.read(text)
}

// shellvarEditor holds a file as pieces of text, since assignments and lines need
// not coincide. The content is mark, statements, rest and added, in that order.
type shellvarEditor struct {
	// file is the content as it was read, for its line ending and for errors.
	file       *lines.File
	mark       string
	statements []*shellStatement
	rest       string
	added      []*shellStatement
	byName     map[string][]*shellAssignment
	// unset marks the variables that an unset command follows.
	unset map[string]bool
	// dangling is set if the file ends in a backslash that joins lines.
	dangling bool
}

// shellStatement is a command that only assigns. Its head, such as "export ",
// and its tail go when its last word does; the code before it always stays.
type shellStatement struct {
	before, head string
	words        []*shellAssignment
	tail         string
}

// shellAssignment is one word of a statement: gap, name and source.
type shellAssignment struct {
	gap, name string
	// source is the text from the equals sign on.
	source string
	// value is known only if literal is set.
	value            string
	literal, removed bool
}

func (s *shellStatement) write(content *bytes.Buffer) {
	content.WriteString(s.before)
	kept := those(s.words, func(word *shellAssignment) bool { return !word.removed })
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

func (e *shellvarEditor) Content() ([]byte, error) {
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

func (e *shellvarEditor) plan(wish Wish) (edit, error) {
	name, value, err := readShellvarWish(wish)
	if err != nil {
		return edit{}, err
	}
	found := e.byName[name]
	switch {
	case wish.Absent && len(found) == 0:
		return edit{}, nil
	case wish.Absent:
		return newEdit(Remove, name, differ("value", found[len(found)-1].shown(), nil), func() {
			for _, word := range found {
				word.removed = true
			}
			delete(e.byName, name)
		}), nil
	case len(found) == 0 || e.unset[name]:
		if e.dangling {
			return edit{}, e.file.Errorf(e.file.Last(), "the last line ends in a backslash, which would join %s to it; remove the backslash", name)
		}
		return newEdit(Add, name, differ("value", nil, []string{value}), func() {
			word := &shellAssignment{name: name}
			word.set(value, e.file.Newline())
			e.added = append(e.added, &shellStatement{words: []*shellAssignment{word}, tail: e.file.Newline()})
			e.byName[name], e.unset[name] = append(found, word), false
		}), nil
	}
	last := found[len(found)-1]
	if last.literal && last.value == value {
		return edit{}, nil
	}
	return newEdit(Update, name, differ("value", last.shown(), []string{value}), func() { last.set(value, e.file.Newline()) }), nil
}

// path gives the name that the file was parsed under.
func (e *shellvarEditor) path() string { return e.file.Path() }

// names lists the variables that are assigned, sorted.
func (e *shellvarEditor) names() []string { return slices.Sorted(maps.Keys(e.byName)) }

// isSet reports whether a variable is assigned.
func (e *shellvarEditor) isSet(name string) bool { return len(e.byName[name]) > 0 }

// get gives a variable's value, or its source where that holds an expansion.
func (e *shellvarEditor) get(name string) string {
	if found := e.byName[name]; len(found) > 0 {
		return found[len(found)-1].shown()[0]
	}
	return ""
}

// clear removes everything, comments included.
func (e *shellvarEditor) clear() {
	*e = shellvarEditor{file: e.file, mark: e.mark, byName: map[string][]*shellAssignment{}, unset: map[string]bool{}}
}

func (a *shellAssignment) shown() []string {
	if a.literal {
		return []string{a.value}
	}
	return []string{strings.TrimPrefix(a.source, "=")}
}

// set keeps the kind of quotes where it can. Double quotes are the choice
// otherwise, because systemd and readers of os-release understand them too.
func (a *shellAssignment) set(value, newline string) {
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
func (e *shellvarEditor) Entries(cconfig.Parameters) ([]Entry, error) {
	var entries []Entry
	for _, statement := range slices.Concat(e.statements, e.added) {
		for _, word := range statement.words {
			found := e.byName[word.name]
			if len(found) > 0 && found[len(found)-1] == word && word.literal && !e.unset[word.name] && !strings.ContainsAny(word.value, "\r\x00") {
				entries = append(entries, namedEntry(word.name, word.name, "name", cconfig.Parameters{"value": {word.value}}))
			}
		}
	}
	return entries, nil
}
