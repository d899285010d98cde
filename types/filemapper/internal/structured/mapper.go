package structured

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"cdist/types/filemapper/internal/format"
	"cdist/types/filemapper/internal/lines"
)

// syntax is what tells one format from the others.
type syntax struct {
	name string
	// parse gives the tree of a text. A text without a value is an unwritten, empty mapping.
	parse func(source string) (*node, error)
	// splice records in a patch how the text must change to give the edited tree.
	splice func(p *patch, root *node)
	// check, if set, refuses a value that the format cannot hold.
	check func(value *node) error
}

type mapper struct {
	format.Base
	syntax
}

func OpenJSON(b format.Base) (format.Mapper, error) {
	return &mapper{b, syntax{name: "JSON", parse: parseJSON, splice: spliceJSON}}, nil
}

func OpenYAML(b format.Base) (format.Mapper, error) {
	return &mapper{b, syntax{name: "YAML", parse: parseYAML, splice: spliceYAML}}, nil
}

func OpenTOML(b format.Base) (format.Mapper, error) {
	return &mapper{b, syntax{name: "TOML", parse: parseTOML, splice: spliceTOML, check: checkTOML}}, nil
}

// request is a wish. Its value is nil for a removal.
type request struct {
	steps []step
	value *node
}

func (s syntax) read(wish format.Wish) (r request, err error) {
	p, key := wish.Parameters, format.Named(wish, "key")
	if key == "" {
		return r, format.Empty("key")
	}
	if r.steps, err = parseKey(key); err != nil || wish.Absent {
		return r, err
	}
	switch given := p.Get("value") + p.Get("string"); {
	case p.Has("value") && p.Has("string"):
		return r, errors.New("--value and --string exclude each other; keep one")
	case !p.Has("value") && !p.Has("string"):
		return r, format.Missing("value or --string")
	case !utf8.ValidString(key) || !utf8.ValidString(given):
		return r, fmt.Errorf("the key or the value is not in UTF-8, which %s needs; convert it with iconv", s.name)
	case p.Has("string"):
		r.value = &node{kind: text, text: given}
	default:
		if r.value, err = parseValue(given); err != nil {
			return r, fmt.Errorf("--value: %w", err)
		}
	}
	if s.check != nil {
		err = s.check(r.value)
	}
	return r, err
}

func (m *mapper) Claim(wish format.Wish) (key, want string, err error) {
	r, err := m.read(wish)
	if err != nil {
		return "", "", err
	}
	if r.value != nil {
		want = "present --value " + show(r.value)
	}
	return keysAlong(r.steps)[len(r.steps)-1], want, nil
}

func (m *mapper) ParseFile(path string, content []byte) (format.Editor, error) {
	file, err := lines.Parse(path, content)
	if err != nil {
		return nil, err
	}
	e := &editor{syntax: m.syntax, path: path, newline: file.Newline()}
	e.source, e.bom = strings.CutPrefix(string(content), lines.BOM)
	if e.root, err = m.parse(e.source); err != nil {
		return nil, e.locate(err)
	}
	return e, nil
}

// problem is an error at a byte of the text.
type problem struct {
	offset  int
	message string
}

func (p *problem) Error() string { return p.message }

func problemAt(offset int, message string, args ...any) error {
	return &problem{offset, fmt.Sprintf(message, args...)}
}

// broken is the problem of a text that its parser rejects.
func broken(source string, offset int, name, cause string) error {
	offset = min(max(offset, 0), len(source))
	if strings.Contains(source[lineStart(source, max(lineStart(source, offset)-1, 0)):nextLine(source, offset)], "\u00a0") {
		cause += " (this line or the one above holds a no-break space, which is no blank)"
	}
	return problemAt(offset, "the file is not valid %s: %s; repair it, or manage it whole with __file", name, cause)
}
