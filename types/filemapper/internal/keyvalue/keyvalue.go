// Package keyvalue reads lines of a key, a delimiter and a value. As in cdist 7, a key
// starts in the first column and its first line decides whether it is right.
package keyvalue

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"cdist/cconfig"
	"cdist/types/filemapper/internal/format"
	"cdist/types/filemapper/internal/lines"
)

type mapper struct{ format.Base }

func Open(b format.Base) (format.Mapper, error) { return mapper{b}, nil }

// delimiter is the text between a key and its value, as a call gives it.
type delimiter string

func (d delimiter) sign() string { return lines.Trim(string(d)) }

// cut reads the delimiter, with any blanks around it, at the start of text.
func (d delimiter) cut(text string) (value string, found bool) {
	rest := strings.TrimLeft(text, lines.Blanks)
	switch {
	case d == "":
		return text, true
	case d.sign() == "":
		return rest, rest != text || text == ""
	}
	rest, found = strings.CutPrefix(rest, d.sign())
	return strings.TrimLeft(rest, lines.Blanks), found
}

// split reads a line whose key is not known, and refuses comments.
func (d delimiter) split(text string) (key, value string, found bool) {
	end := strings.Index(text, d.sign())
	if d.sign() == "" {
		end = strings.IndexAny(text, lines.Blanks)
	}
	if end <= 0 || strings.ContainsAny(text[:1], "#; \t") {
		return "", "", false
	}
	key = strings.TrimRight(text[:end], lines.Blanks)
	value, found = d.cut(text[len(key):])
	return key, value, found
}

type request struct {
	key, value string
	delimiter  delimiter
	comment    []string
	exact      bool
}

func (m mapper) delimiterOf(p cconfig.Parameters) delimiter {
	return delimiter(format.Given(p, "delimiter", m.Use.Get("delimiter", "=")))
}

func (m mapper) read(wish format.Wish) (request, error) {
	p := wish.Parameters
	w := request{
		key: format.Named(wish, "key"), value: strings.TrimRight(p.Get("value"), "\n"),
		delimiter: m.delimiterOf(p), exact: p.Has("exact_delimiter"),
	}
	if comment := strings.TrimRight(p.Get("comment"), "\n"); comment != "" {
		w.comment = strings.Split(comment, "\n")
	}
	switch {
	case w.key == "":
		return w, format.Empty("key")
	case !wish.Absent && !p.Has("value"):
		return w, format.Missing("value")
	case wish.Absent:
		w.value = ""
	}
	for _, text := range w.comment {
		if _, isKey := w.valueIn(text); isKey {
			return w, errors.New("--comment would be read as the key itself; start it with the file's comment sign")
		}
	}
	return w, cmp.Or(format.SingleLine("key", w.key), format.SingleLine("delimiter", string(w.delimiter)), format.SingleLine("value", w.value))
}

func (w request) line() string { return w.key + string(w.delimiter) + w.value }

func (w request) valueIn(text string) (value string, found bool) {
	if rest, isKey := strings.CutPrefix(text, w.key); isKey {
		return w.delimiter.cut(rest)
	}
	return "", false
}

// rewrite gives a line of the key with the wanted value and its own spacing.
func (w request) rewrite(text string) string {
	old, _ := w.valueIn(text)
	switch {
	case w.exact, lines.Indent(w.value) != "":
		return w.line()
	case old == w.value:
		return text
	case old == "" && text == strings.TrimRight(w.key+string(w.delimiter), lines.Blanks), text == w.key:
		return w.line()
	}
	return text[:len(text)-len(old)] + w.value
}

func (m mapper) Claim(wish format.Wish) (key, want string, err error) {
	w, err := m.read(wish)
	return w.key, fmt.Sprintf("the value %q", w.value), err
}

func (m mapper) ParseFile(path string, content []byte) (format.Editor, error) {
	file, err := lines.Parse(path, content)
	if err != nil {
		return nil, err
	}
	return &editor{file, m, content == nil, map[keyShape]*lines.Index{}}, nil
}

type editor struct {
	*lines.File
	mapper  mapper
	missing bool
	indexes map[keyShape]*lines.Index
}

// keyShape selects an index. A key may itself hold blanks or the delimiter, so
// only its length tells where it ends in a line.
type keyShape struct {
	length    int
	delimiter delimiter
}

func (e *editor) find(w request) []*lines.Line {
	shape := keyShape{len(w.key), w.delimiter}
	if e.indexes[shape] == nil {
		e.indexes[shape] = e.Index(func(text string, add func(string)) {
			if len(text) < shape.length {
				return
			}
			if _, found := shape.delimiter.cut(text[shape.length:]); found {
				add(text[:shape.length])
			}
		})
	}
	return e.indexes[shape].Lines(w.key)
}

func (e *editor) Plan(wish format.Wish) (format.Edit, error) {
	w, err := e.mapper.read(wish)
	if err != nil {
		return format.Edit{}, err
	}
	found := e.find(w)
	var old []string
	for _, line := range found {
		value, _ := w.valueIn(line.Text())
		old = append(old, value)
	}
	var result format.Edit
	switch {
	case wish.Absent && len(found) == 0:
		return format.Edit{}, nil
	case wish.Absent:
		result = format.Replace(w.key, "value", old, nil, func() {
			for _, line := range found {
				e.Remove(append(commentAbove(line, w.comment), line)...)
			}
		}).Saying("remove")
	case len(found) == 0:
		result = format.Replace(w.key, "value", nil, []string{w.value}, func() {
			e.addComment(e.Append(w.line()), w.comment)
		}).Saying("insert")
		if e.missing && e.First() == nil {
			result = result.Saying("create")
		}
	case w.rewrite(found[0].Text()) == found[0].Text():
		return format.Edit{}, nil
	default:
		result = format.Replace(w.key, "value", old, []string{w.value}, func() {
			for _, line := range found {
				e.Set(line, w.rewrite(line.Text()))
			}
			e.addComment(found[0], w.comment)
		}).Saying("change")
	}
	// Entries cuts at the first delimiter, which may lie inside this key.
	for _, text := range append([]string{w.line()}, w.comment...) {
		if key, _, ok := w.delimiter.split(text); ok && key != w.key {
			result.Touched = append(result.Touched, key)
		}
	}
	return result, nil
}

// commentAbove gives the lines above line if they are exactly the comment.
func commentAbove(line *lines.Line, comment []string) []*lines.Line {
	var found []*lines.Line
	for _, text := range slices.Backward(comment) {
		if line = line.Prev(); line == nil || line.Text() != text {
			return nil
		}
		found = append(found, line)
	}
	return found
}

func (e *editor) addComment(line *lines.Line, comment []string) {
	if commentAbove(line, comment) == nil {
		for _, text := range comment {
			e.InsertBefore(line, text)
		}
	}
}

func (e *editor) Entries(filter cconfig.Parameters) []format.Entry {
	d := e.mapper.delimiterOf(filter)
	var entries []format.Entry
	seen := map[string]bool{}
	for line := range e.All() {
		key, value, found := d.split(line.Text())
		if !found {
			// A key alone on its line has an empty value, and hides later lines.
			seen[line.Text()] = seen[line.Text()] || d.sign() == ""
			continue
		}
		if !seen[key] && format.Callable(key, value) {
			parameters := cconfig.Parameters{"value": {value}}
			if !e.mapper.Use.Has("delimiter") || filter.Has("delimiter") {
				parameters["delimiter"] = []string{string(d)}
			}
			entries = append(entries, format.NamedEntry(key, key, "key", parameters))
		}
		seen[key] = true
	}
	return entries
}
