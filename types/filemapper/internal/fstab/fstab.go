// Package fstab reads fstab(5). A record is a mount point, or a swap device. OpenMount
// gives the format of __mount, which keeps marked lines in the same file.
package fstab

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"cdist/cconfig"
	"cdist/internal/record"
	"cdist/types/filemapper/internal/format"
	"cdist/types/filemapper/internal/lines"
)

type mapper struct{ format.LineBased }

func Open(b format.Base) (format.Mapper, error) { return mapper{b.WithEditor(newEditor)}, nil }

// readWish leaves the columns empty that the call does not name. A value
// may come with its escapes already in it.
func readWish(wish format.Wish) (w lineFields, err error) {
	p := wish.Parameters
	for i, name := range columnNames() {
		w[i] = unescape(p.Get(name))
		switch {
		case !p.Has(name):
		case w[i] == "":
			return w, format.Empty(name)
		case !format.Callable(p.Get(name)):
			return w, fmt.Errorf("--%s holds a line break, which would break out of its column", name)
		case i >= dumpColumn && !isNumber(w[i]):
			return w, fmt.Errorf("--%s %q is not a number", name, w[i])
		case i == typeColumn && strings.ContainsAny(w[i], lines.Blanks), i == optionsColumn && strings.Contains(w[i], ", "):
			return w, fmt.Errorf("--%s %q holds a blank; separate the items with commas alone", name, w[i])
		}
	}
	switch point := cmp.Or(w[pathColumn], unescape(wish.ID)); {
	case !format.Callable(wish.ID):
		return w, errors.New("the id holds a line break, which would break out of its column")
	case point == "none" || point == "swap" && (w[typeColumn] == "" || w[typeColumn] == "swap" || p.Has("path")):
		w[pathColumn] = point
	case w[typeColumn] == "swap":
		w[pathColumn] = cmp.Or(w[pathColumn], "none")
	default:
		w[pathColumn] = path.Join("/", point)
	}
	if !w.hasMountPoint() && w[deviceColumn] == "" {
		return w, errors.New("a line without a mount point, such as swap, is known by its device; give --device")
	}
	return w, nil
}

func (mapper) Claim(wish format.Wish) (key, want string, err error) {
	w, err := readWish(wish)
	return w.key(), fmt.Sprintf("%q", w), err
}

type editor struct {
	*lines.File
	// index finds lines by their key, by below and fedFrom, and markers by their text.
	index *lines.Index
	// anyOrder lets a line count as wanted wherever it stands.
	anyOrder bool
}

func newEditor(file *lines.File) format.Editor { return indexFile(file) }

func indexFile(file *lines.File) editor {
	return editor{File: file, index: file.Index(func(text string, add func(string)) {
		_, fields, ok := parseLine(text)
		if !ok {
			if strings.HasPrefix(text, mountPrefix) {
				add(lines.Trim(text))
			}
			return
		}
		add(fields.key())
		for dir := fields.key(); fields.hasMountPoint() && dir != "/"; {
			dir = path.Dir(dir)
			add(below + dir)
		}
		for dir := fields.source(); len(dir) > 1 && dir != fields.key(); dir = path.Dir(dir) {
			add(fedFrom + dir)
		}
	})}
}

func fieldsOf(line *lines.Line) lineFields {
	_, fields, _ := parseLine(line.Text())
	return fields
}

// changedColumns lists where a line is not as wanted.
func (f lineFields) changedColumns(line *lines.Line) (columns []int) {
	old := fieldsOf(line)
	for i, value := range f {
		if value != "" && value != old[i] && (i != pathColumn || f.key() != old.key()) && (i != deviceColumn || f.device() != old.device()) {
			columns = append(columns, i)
		}
	}
	return columns
}

func (e editor) Plan(wish format.Wish) (format.Edit, error) {
	w, err := readWish(wish)
	if err != nil {
		return format.Edit{}, err
	}
	switch found := e.index.Lines(w.key()); {
	case wish.Absent:
		return e.remove(found), nil
	case len(found) > 0:
		return e.update(w, found)
	case w[deviceColumn] == "":
		return format.Edit{}, fmt.Errorf("%s has no line for %s; give --device to add one", e.Path(), w[pathColumn])
	}
	return e.add(w, "\t", func(line string) []string { return []string{line} })
}

// add puts a line before any that needs it.
func (e editor) add(w lineFields, gap string, wrap func(string) []string) (format.Edit, error) {
	if !w.hasMountPoint() {
		w[typeColumn] = cmp.Or(w[typeColumn], "swap")
		w[optionsColumn] = cmp.Or(w[optionsColumn], "sw")
	}
	var columns []string
	var differences []record.Difference
	for i, standard := range defaults() {
		value := cmp.Or(w[i], standard)
		columns = append(columns, escape(value))
		if i != pathColumn {
			differences = append(differences, format.Differ(columnNames()[i], nil, []string{value})...)
		}
	}
	next := earlier(e.index.First(below+w.key()), e.index.First(fedFrom+w.key()))
	return format.NewEdit(format.Add, w.key(), differences, func() { e.insert(next, wrap(strings.Join(columns, gap))) }), e.checkSourceBefore(w, next)
}

// update changes one of a mount point's lines, unless one is as wanted: the one
// with the wanted device, or else the first, which is the one that mount takes.
// A line that hides an earlier one is moved up.
func (e editor) update(w lineFields, found []*lines.Line) (format.Edit, error) {
	chosen := slices.IndexFunc(found, func(line *lines.Line) bool { return w.changedColumns(line) == nil })
	if chosen < 0 {
		chosen = slices.IndexFunc(found, func(line *lines.Line) bool { return fieldsOf(line).device() == w.device() })
	}
	line := found[max(0, chosen)]
	hidden := e.hiddenBy(line)
	if hidden == nil && w.changedColumns(line) == nil {
		return format.Edit{}, nil
	}
	row, old, _ := parseLine(line.Text())
	var differences []record.Difference
	for _, i := range w.changedColumns(line) {
		for len(row.Fields) <= i {
			row.Fields = append(row.Fields, old[len(row.Fields)])
		}
		row.Fields[i] = escape(w[i])
		differences = append(differences, format.Differ(columnNames()[i], []string{old[i]}, []string{w[i]})...)
	}
	if hidden == nil {
		return format.NewEdit(format.Update, w.key(), differences, func() { e.Set(line, row.String()) }).Touching(w.key(), old.key()), nil
	}
	differences = append(differences, format.Differ("position", []string{"after " + fieldsOf(hidden).key()}, []string{"before it"})...)
	_, updated, _ := parseLine(row.String())
	return format.NewEdit(format.Update, w.key(), differences, func() { e.move(line, row.String(), hidden) }).Touching(w.key(), old.key()),
		e.checkSourceBefore(updated, hidden)
}

func (e editor) remove(found []*lines.Line) format.Edit {
	if len(found) == 0 {
		return format.Edit{}
	}
	devices := format.Map(found, func(line *lines.Line) string { return fieldsOf(line)[deviceColumn] })
	keys := format.Map(found, func(line *lines.Line) string { return fieldsOf(line).key() })
	return format.Replace("", "device", devices, nil, func() {
		for _, line := range found {
			if mountMarking(line) != "" {
				e.Remove(line.Prev(), line.Next())
			}
			e.Remove(line)
		}
	}).Touching(keys...)
}

// parameters gives the call for a line. It names the path unless the id does.
func (f lineFields) parameters(id string) cconfig.Parameters {
	p := cconfig.Parameters{}
	for i, name := range columnNames() {
		p[name] = []string{argument(f[i])}
	}
	if id != "" && f.hasMountPoint() && "/"+id == f.key() && id != "none" && id != "swap" && unescape(id) == id {
		delete(p, "path")
	}
	return p
}

func (e editor) Entries(cconfig.Parameters) []format.Entry {
	e.anyOrder = true
	list := format.NewEntryList()
	for line := range e.All() {
		_, fields, ok := parseLine(line.Text())
		if !ok {
			continue
		}
		id := format.EntryID(strings.TrimPrefix(fields.key(), "/"))
		if !fields.hasMountPoint() {
			id = format.EntryID(fields[typeColumn] + ":" + fields[deviceColumn])
		} else if fields.key() == "/" {
			id = "rootfs"
		}
		p := fields.parameters(id)
		if strings.HasPrefix(id, "rootfs") || strings.Contains(id, ":") {
			// The id may be taken, and then gets a number.
			p = fields.parameters("")
		}
		if format.IsMet(e, id, p) {
			list.Add(fields.key(), id, p)
		}
	}
	return list.Entries
}

// The columns of fstab(5).
const (
	deviceColumn = iota
	pathColumn
	typeColumn
	optionsColumn
	dumpColumn
	passColumn
	columnCount
)

// lineFields holds a value for each column, without escapes.
type lineFields [columnCount]string

func columnNames() lineFields {
	return lineFields{"device", "path", "type", "options", "dump", "pass"}
}

// defaults gives what a column means when a line ends before it.
func defaults() lineFields { return lineFields{"", "", "auto", "defaults", "0", "0"} }

// key identifies a line by its mount point, or where it has none by its device.
func (f lineFields) key() string {
	if !f.hasMountPoint() {
		return "device " + f.device()
	}
	return path.Clean(f[pathColumn])
}

// device gives the first column as mount reads it: the value of a tag may be quoted.
func (f lineFields) device() string {
	tag, value, _ := strings.Cut(f[deviceColumn], "=")
	if n := len(value); n > 1 && value[0] == value[n-1] && strings.Contains(`"'`, value[:1]) && !strings.Contains(tag, "/") {
		return tag + "=" + value[1:n-1]
	}
	return f[deviceColumn]
}

// source gives the device if it is a path, as that of a bind mount or an image is.
func (f lineFields) source() string {
	if device := f[deviceColumn]; path.IsAbs(device) && !strings.HasPrefix(device, "//") && !strings.HasPrefix(device, "/dev/") {
		return path.Clean(device)
	}
	return ""
}

func (f lineFields) hasMountPoint() bool { return f[typeColumn] != "swap" && path.IsAbs(f[pathColumn]) }

// parseLine accepts what mount does: three columns or more, and numbers in the last two.
func parseLine(text string) (row lines.Row, fields lineFields, ok bool) {
	row, fields = lines.Split(text, 0, "#"), defaults()
	if len(row.Fields) <= typeColumn {
		return row, fields, false
	}
	for i, field := range row.Fields[:min(len(row.Fields), columnCount)] {
		fields[i] = unescape(field)
	}
	point := fields[pathColumn]
	return row, fields, isNumber(fields[dumpColumn]) && isNumber(fields[passColumn]) &&
		(path.IsAbs(point) || point == "none" || point == "swap" || fields[typeColumn] == "swap")
}

func isNumber(text string) bool {
	_, err := strconv.ParseUint(text, 10, 31)
	return err == nil
}

// unescape decodes a backslash with three octal digits.
func unescape(field string) string {
	if !strings.Contains(field, `\`) {
		return field
	}
	var text strings.Builder
	for i := 0; i < len(field); i++ {
		if field[i] == '\\' && i+3 < len(field) {
			if code, err := strconv.ParseUint(field[i+1:i+4], 8, 8); err == nil {
				text.WriteByte(byte(code))
				i += 3
				continue
			}
		}
		text.WriteByte(field[i])
	}
	return text.String()
}

func escape(value string) string {
	var field strings.Builder
	for i, c := range []byte(value) {
		if c <= ' ' || c == '\\' || c == '#' && i == 0 {
			fmt.Fprintf(&field, `\%03o`, c)
		} else {
			field.WriteByte(c)
		}
	}
	return field.String()
}

// argument gives a value as a call should spell it: plainly, unless that
// would be decoded once more or is not one line.
func argument(value string) string {
	if format.Callable(value) && unescape(value) == value {
		return value
	}
	return escape(value)
}
