package filemapper

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"cdist/cconfig"
	"cdist/internal/record"
	"cdist/types/filemapper/internal/lines"
)

// tableMapper reads rows of named columns, such as inittab or passwd. A column
// takes its value from the parameter of the same name.
type tableMapper struct {
	lineBased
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

func openTable(b base) (Mapper, error) {
	use := b.use
	m := &tableMapper{
		columns:   strings.Fields(strings.ReplaceAll(use.get("columns", ""), ",", " ")),
		delimiter: use.get("delimiter", ""), comment: use.get("comment", "#"), listSeparator: use.get("list", ","),
	}
	if len(m.columns) == 0 {
		return nil, use.errorf("columns", "a table needs the names of its columns, such as columns=id runlevels action process")
	}
	for i, column := range m.columns {
		if slices.Contains(m.columns[:i], column) || slices.Contains([]string{"file", "state", "onchange", "validate"}, column) {
			return nil, use.errorf("columns", "the name %s is taken; call the column something else", column)
		}
	}
	if m.key = slices.Index(m.columns, use.get("key", m.columns[0])); m.key < 0 {
		return nil, use.errorf("key", "the key must be one of the columns: %s", strings.Join(m.columns, ", "))
	}
	var err error
	if m.minimum, err = strconv.Atoi(use.get("minimum", strconv.Itoa(len(m.columns)))); err != nil || m.minimum <= m.key || m.minimum > len(m.columns) {
		return nil, use.errorf("minimum", "minimum must be a number from %d to %d", m.key+1, len(m.columns))
	}
	rest := strings.ToLower(use.get("rest", "no"))
	if m.rest = rest == "yes"; !m.rest && rest != "no" {
		return nil, use.errorf("rest", "rest must be yes or no")
	}
	if m.listSeparator == "" {
		return nil, use.errorf("list", `the separator is empty; write a space as list=" "`)
	}
	m.lineBased = b.withEditor(m.newEditor)
	return m, nil
}

// split reads a line. Comments and lines of another width are no rows.
func (m *tableMapper) split(text string) (row lines.Row, ok bool) {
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

func (m *tableMapper) join(row lines.Row) string {
	if m.delimiter == "" {
		return row.String()
	}
	return strings.Join(row.Fields, m.delimiter)
}

// read gives a wish's key, and the text of the other columns that it sets.
func (m *tableMapper) read(wish Wish) (key string, cells cconfig.Parameters, err error) {
	key, cells = named(wish, m.columns[m.key]), cconfig.Parameters{}
	if key == "" {
		return "", nil, empty(m.columns[m.key])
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
func (m *tableMapper) checkCell(position int, text string) error {
	fields := slices.Repeat([]string{"\x01"}, len(m.columns))
	fields[position] = text
	if row, ok := m.split(m.join(lines.Row{Fields: fields})); !ok || !slices.Equal(row.Fields, fields) || !callable(text) {
		return fmt.Errorf("the value for the column %s would break out of it: it is empty, or holds a delimiter, a comment sign or a line break", m.columns[position])
	}
	return nil
}

func (m *tableMapper) Claim(wish Wish) (Claim, error) {
	key, cells, err := m.read(wish)
	return claim(wish, key, describe(cells)), err
}

func (m *tableMapper) newEditor(file *lines.File) editor {
	return tableEditor{file, m, file.Index(func(text string, add func(string)) {
		if row, ok := m.split(text); ok {
			add(row.Fields[m.key])
		}
	})}
}

type tableEditor struct {
	*lines.File
	table *tableMapper
	byKey *lines.Index
}

// plan changes the first row of a key, as programs read that one.
func (e tableEditor) plan(wish Wish) (edit, error) {
	m := e.table
	key, cells, err := m.read(wish)
	if err != nil {
		return edit{}, err
	}
	found := e.byKey.Lines(key)
	if wish.Absent && len(found) == 0 {
		return edit{}, nil
	} else if wish.Absent {
		return newEdit(Remove, key, nil, func() { e.Remove(found...) }), nil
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
		return edit{}, nil
	}
	row.Fields = append(row.Fields, make([]string, width-len(row.Fields))...)
	row.Fields[m.key] = key
	for i, column := range m.columns[:width] {
		if cells.Has(column) {
			row.Fields[i] = cells.Get(column)
		} else if row.Fields[i] == "" && m.delimiter == "" {
			return edit{}, fmt.Errorf("%s: the row %s needs a value for the column %s; give --%[3]s", e.Path(), key, column)
		}
	}
	if len(found) > 0 {
		if m.delimiter == "" && m.rest && width == len(m.columns) && lines.Trim(row.Tail) != "" {
			return edit{}, e.Errorf(found[0], "the comment would become part of the column %s; move it to a line of its own", m.columns[width-1])
		}
		return newEdit(Update, key, differences, func() { e.Set(found[0], m.join(row)) }), nil
	}
	return newEdit(Add, key, differences, func() { e.Append(m.join(row)) }), nil
}

func (e tableEditor) Entries(cconfig.Parameters) ([]Entry, error) {
	m := e.table
	var entries []Entry
	for line := range e.All() {
		row, ok := m.split(line.Text())
		if !ok || e.byKey.First(row.Fields[m.key]) != line || !callable(row.Fields...) {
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
		entries = append(entries, namedEntry(row.Fields[m.key], row.Fields[m.key], m.columns[m.key], parameters))
	}
	return entries, nil
}
