// Package table reads rows of named columns, such as inittab or passwd. A column takes
// its value from the parameter of the same name.
package table

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"cdist/cconfig"
	"cdist/internal/record"
	"cdist/types/filemapper/internal/format"
	"cdist/types/filemapper/internal/lines"
)

type mapper struct {
	format.LineBased
	columns []string
	// key is the position of the column that identifies a row.
	key int
	// delimiter is empty where runs of blanks separate the columns.
	delimiter, comment, listSeparator string
	// minimum is the number of columns that a row must have.
	minimum int
	// rest lets the last column hold delimiters.
	rest bool
}

func Open(b format.Base) (format.Mapper, error) {
	use := b.Use
	m := &mapper{
		columns:   strings.Fields(strings.ReplaceAll(use.Get("columns", ""), ",", " ")),
		delimiter: use.Get("delimiter", ""), comment: use.Get("comment", "#"), listSeparator: use.Get("list", ","),
	}
	if len(m.columns) == 0 {
		return nil, use.Errorf("columns", "a table needs the names of its columns, such as columns=id runlevels action process")
	}
	for i, column := range m.columns {
		if slices.Contains(m.columns[:i], column) || slices.Contains([]string{"file", "state", "onchange", "validate"}, column) {
			return nil, use.Errorf("columns", "the name %s is taken; call the column something else", column)
		}
	}
	if m.key = slices.Index(m.columns, use.Get("key", m.columns[0])); m.key < 0 {
		return nil, use.Errorf("key", "the key must be one of the columns: %s", strings.Join(m.columns, ", "))
	}
	var err error
	if m.minimum, err = strconv.Atoi(use.Get("minimum", strconv.Itoa(len(m.columns)))); err != nil || m.minimum <= m.key || m.minimum > len(m.columns) {
		return nil, use.Errorf("minimum", "minimum must be a number from %d to %d", m.key+1, len(m.columns))
	}
	rest := strings.ToLower(use.Get("rest", "no"))
	if m.rest = rest == "yes"; !m.rest && rest != "no" {
		return nil, use.Errorf("rest", "rest must be yes or no")
	}
	if m.listSeparator == "" {
		return nil, use.Errorf("list", `the separator is empty; write a space as list=" "`)
	}
	m.LineBased = b.WithEditor(m.newEditor)
	return m, nil
}

// split reads a line. Comments and lines of another width are no rows.
func (m *mapper) split(text string) (row lines.Row, ok bool) {
	limit := -1
	if m.rest {
		limit = len(m.columns)
	}
	switch {
	case m.comment != "" && strings.HasPrefix(lines.Trim(text), m.comment):
		return row, false
	case m.delimiter == "":
		row = lines.Split(text, limit, m.comment)
	default:
		row.Fields = strings.SplitN(text, m.delimiter, limit)
	}
	return row, len(row.Fields) >= m.minimum && len(row.Fields) <= len(m.columns) && row.Fields[m.key] != ""
}

func (m *mapper) join(row lines.Row) string {
	if m.delimiter == "" {
		return row.String()
	}
	return strings.Join(row.Fields, m.delimiter)
}

// read gives a wish's key, and the text of the other columns that it sets.
func (m *mapper) read(wish format.Wish) (key string, cells cconfig.Parameters, err error) {
	key, cells = format.Named(wish, m.columns[m.key]), cconfig.Parameters{}
	if key == "" {
		return "", nil, format.Empty(m.columns[m.key])
	}
	for i, column := range m.columns {
		text := key
		if i != m.key {
			if wish.Absent || !wish.Parameters.Has(column) {
				continue
			}
			items := wish.Parameters[column]
			if slices.Contains(m.Multiple, column) && slices.ContainsFunc(items, func(item string) bool { return strings.Contains(item, m.listSeparator) }) {
				return "", nil, fmt.Errorf("--%s holds the separator %q; give the parameter once for each item", column, m.listSeparator)
			}
			text = strings.Join(items, m.listSeparator)
			cells[column] = []string{text}
		}
		if err := m.checkCell(i, text); err != nil {
			return "", nil, err
		}
	}
	return key, cells, nil
}

// checkCell refuses text that would not come back from its column as it is.
func (m *mapper) checkCell(position int, text string) error {
	fields := slices.Repeat([]string{"\x01"}, len(m.columns))
	fields[position] = text
	if row, ok := m.split(m.join(lines.Row{Fields: fields})); !ok || !slices.Equal(row.Fields, fields) || !format.Callable(text) {
		return fmt.Errorf("the value for the column %s would break out of it: it is empty, or holds a delimiter, a comment sign or a line break", m.columns[position])
	}
	return nil
}

func (m *mapper) Claim(wish format.Wish) (key, want string, err error) {
	key, cells, err := m.read(wish)
	return key, format.Describe(cells), err
}

func (m *mapper) newEditor(file *lines.File) format.Editor {
	return editor{file, m, file.Index(func(text string, add func(string)) {
		if row, ok := m.split(text); ok {
			add(row.Fields[m.key])
		}
	})}
}

type editor struct {
	*lines.File
	table *mapper
	byKey *lines.Index
}

// Plan changes the first row of a key, as programs read that one.
func (e editor) Plan(wish format.Wish) (format.Edit, error) {
	m := e.table
	key, cells, err := m.read(wish)
	if err != nil {
		return format.Edit{}, err
	}
	found := e.byKey.Lines(key)
	if wish.Absent && len(found) == 0 {
		return format.Edit{}, nil
	} else if wish.Absent {
		return format.NewEdit(format.Remove, key, nil, func() { e.Remove(found...) }), nil
	}
	var row lines.Row
	if len(found) > 0 {
		row, _ = m.split(found[0].Text())
	}
	old, width := record.Record{Properties: cconfig.Parameters{}}, max(len(row.Fields), m.minimum)
	for i, column := range m.columns {
		if i < len(row.Fields) {
			old.Properties[column] = []string{row.Fields[i]}
		}
		if cells.Has(column) {
			width = max(width, i+1)
		}
	}
	differences := old.Compare(cells)
	if len(found) > 0 && len(differences) == 0 {
		return format.Edit{}, nil
	}
	row.Fields = append(row.Fields, make([]string, width-len(row.Fields))...)
	row.Fields[m.key] = key
	for i, column := range m.columns[:width] {
		if cells.Has(column) {
			row.Fields[i] = cells.Get(column)
		} else if row.Fields[i] == "" && m.delimiter == "" {
			return format.Edit{}, fmt.Errorf("%s: the row %s needs a value for the column %s; give --%[3]s", e.Path(), key, column)
		}
	}
	if len(found) > 0 {
		if m.delimiter == "" && m.rest && width == len(m.columns) && lines.Trim(row.Tail) != "" {
			return format.Edit{}, e.Errorf(found[0], "the comment would become part of the column %s; move it to a line of its own", m.columns[width-1])
		}
		return format.NewEdit(format.Update, key, differences, func() { e.Set(found[0], m.join(row)) }), nil
	}
	return format.NewEdit(format.Add, key, differences, func() { e.Append(m.join(row)) }), nil
}

func (e editor) Entries(cconfig.Parameters) []format.Entry {
	m := e.table
	var entries []format.Entry
	for line := range e.All() {
		row, ok := m.split(line.Text())
		if !ok || e.byKey.First(row.Fields[m.key]) != line || !format.Callable(row.Fields...) {
			continue
		}
		parameters := cconfig.Parameters{}
		for i, text := range row.Fields {
			switch column := m.columns[i]; {
			case i == m.key, len(m.Properties) > 0 && !slices.Contains(m.Properties, column):
			case slices.Contains(m.Multiple, column):
				parameters[column] = strings.Split(text, m.listSeparator)
			default:
				parameters[column] = []string{text}
			}
		}
		entries = append(entries, format.NamedEntry(row.Fields[m.key], row.Fields[m.key], m.columns[m.key], parameters))
	}
	return entries
}
