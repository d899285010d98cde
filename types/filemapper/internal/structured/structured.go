// Package structured treats a value of a JSON, YAML or TOML file as a record.
package structured

import (
	"errors"
	"fmt"
	"unicode/utf8"

	"cdist/cconfig"
	"cdist/internal/splice"
	"cdist/types/filemapper/internal/format"
	"cdist/types/filemapper/internal/lines"
)

type mapper struct {
	format.Base
	syntax splice.Syntax
}

func OpenJSON(b format.Base) (format.Mapper, error) { return &mapper{b, splice.JSON}, nil }
func OpenYAML(b format.Base) (format.Mapper, error) { return &mapper{b, splice.YAML}, nil }
func OpenTOML(b format.Base) (format.Mapper, error) { return &mapper{b, splice.TOML}, nil }

// read gives no value for a removal.
func (m *mapper) read(wish format.Wish) (key splice.Key, value *splice.Value, err error) {
	p, name := wish.Parameters, format.Named(wish, "key")
	if name == "" {
		return nil, nil, format.Empty("key")
	}
	if key, err = splice.ParseKey(name); err != nil || wish.Absent {
		return key, nil, err
	}
	switch given := p.Get("value") + p.Get("string"); {
	case p.Has("value") && p.Has("string"):
		err = errors.New("--value and --string exclude each other; keep one")
	case !p.Has("value") && !p.Has("string"):
		err = format.Missing("value or --string")
	case !utf8.ValidString(name) || !utf8.ValidString(given):
		err = fmt.Errorf("the key or the value is not in UTF-8, which %s needs; convert it with iconv", m.syntax.Name)
	case p.Has("string"):
		value = splice.Text(given)
	default:
		if value, err = splice.ParseValue(given); err != nil {
			err = fmt.Errorf("--value: %w", err)
		}
	}
	if err == nil && m.syntax.Check != nil {
		err = m.syntax.Check(value)
	}
	return key, value, err
}

func (m *mapper) Claim(wish format.Wish) (record, want string, err error) {
	key, value, err := m.read(wish)
	if err != nil {
		return "", "", err
	} else if value != nil {
		want = "present --value " + value.JSON()
	}
	return key.String(), want, nil
}

func (m *mapper) ParseFile(path string, content []byte) (format.Editor, error) {
	if _, err := lines.Parse(path, content); err != nil {
		return nil, err
	}
	document, err := m.syntax.Open(path, content)
	return editor{document, m}, err
}

type editor struct {
	*splice.Document
	mapper *mapper
}

func (e editor) Plan(wish format.Wish) (format.Edit, error) {
	key, value, err := e.mapper.read(wish)
	if err != nil {
		return format.Edit{}, err
	}
	edit, err := e.Document.Plan(key, value)
	if edit.Do == nil {
		return format.Edit{}, err
	}
	return format.Replace("", "value", edit.Old, edit.New, edit.Do).Touching(edit.Touched...), nil
}

func (e editor) Entries(cconfig.Parameters) (entries []format.Entry) {
	e.Records(func(key, json string, text *string) {
		parameters := cconfig.Parameters{"value": {json}}
		if text != nil && format.Callable(*text) {
			parameters = cconfig.Parameters{"string": {*text}}
		}
		if format.Callable(key) {
			entries = append(entries, format.NamedEntry(key, key, "key", parameters))
		}
	})
	return entries
}
