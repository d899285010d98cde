package filemapper

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"cdist/cconfig"
	"cdist/internal/record"
	"cdist/types/filemapper/internal/lines"
)

// fstabMapper reads fstab(5). A record is a mount point, or a swap device.
type fstabMapper struct{ lineBased }

func openFstab(b base) (Mapper, error) { return fstabMapper{b.withEditor(newFstabEditor)}, nil }

// readFstabWish leaves the columns empty that the call does not name. A value
// may come with its escapes already in it.
func readFstabWish(wish Wish) (w fstabFields, err error) {
	p := wish.Parameters
	for i, name := range fstabNames() {
		w[i] = fstabUnescape(p.Get(name))
		switch {
		case !p.Has(name):
		case w[i] == "":
			return w, empty(name)
		case !callable(p.Get(name)):
			return w, fmt.Errorf("--%s holds a line break, which would break out of its column", name)
		case i >= fstabDump && !isFstabNumber(w[i]):
			return w, fmt.Errorf("--%s %q is not a number", name, w[i])
		case i == fstabType && strings.ContainsAny(w[i], lines.Blanks), i == fstabOptions && strings.Contains(w[i], ", "):
			return w, fmt.Errorf("--%s %q holds a blank; separate the items with commas alone", name, w[i])
		}
	}
	switch point := cmp.Or(w[fstabPath], fstabUnescape(wish.ID)); {
	case !callable(wish.ID):
		return w, errors.New("the id holds a line break, which would break out of its column")
	case point == "none" || point == "swap" && (w[fstabType] == "" || w[fstabType] == "swap" || p.Has("path")):
		w[fstabPath] = point
	case w[fstabType] == "swap":
		w[fstabPath] = cmp.Or(w[fstabPath], "none")
	default:
		w[fstabPath] = path.Join("/", point)
	}
	if !w.hasMountPoint() && w[fstabDevice] == "" {
		return w, errors.New("a line without a mount point, such as swap, is known by its device; give --device")
	}
	return w, nil
}

func (fstabMapper) Claim(wish Wish) (Claim, error) {
	w, err := readFstabWish(wish)
	return claim(wish, w.key(), fmt.Sprintf("%q", w)), err
}

// fstabBelow starts the index keys of the lines that are mounted below a directory.
const fstabBelow = "below "

type fstabEditor struct {
	*lines.File
	// index finds lines by their key, by fstabBelow, and markers by their text.
	index *lines.Index
}

func newFstabEditor(file *lines.File) editor { return indexFstab(file) }

func indexFstab(file *lines.File) fstabEditor {
	return fstabEditor{file, file.Index(func(text string, add func(string)) {
		_, fields, ok := parseFstabLine(text)
		if !ok {
			if strings.HasPrefix(text, mountPrefix) {
				add(lines.Trim(text))
			}
			return
		}
		add(fields.key())
		for dir := fields.key(); fields.hasMountPoint() && dir != "/"; {
			dir = path.Dir(dir)
			add(fstabBelow + dir)
		}
	})}
}

func fstabFieldsOf(line *lines.Line) fstabFields {
	_, fields, _ := parseFstabLine(line.Text())
	return fields
}

// changedColumns lists where a line is not as wanted.
func (f fstabFields) changedColumns(line *lines.Line) (columns []int) {
	old := fstabFieldsOf(line)
	for i, value := range f {
		if value != "" && value != old[i] && (i != fstabPath || f.key() != old.key()) {
			columns = append(columns, i)
		}
	}
	return columns
}

func (e fstabEditor) plan(wish Wish) (edit, error) {
	w, err := readFstabWish(wish)
	if err != nil {
		return edit{}, err
	}
	switch found := e.index.Lines(w.key()); {
	case wish.Absent:
		return e.remove(found), nil
	case len(found) > 0:
		return e.update(w, found), nil
	case w[fstabDevice] == "":
		return edit{}, fmt.Errorf("%s has no line for %s; give --device to add one", e.Path(), w[fstabPath])
	}
	return e.add(w, "\t", func(line string) []string { return []string{line} }), nil
}

// add puts a line before any that is mounted below it, since mount -a goes in order.
func (e fstabEditor) add(w fstabFields, gap string, wrap func(string) []string) edit {
	if !w.hasMountPoint() {
		w[fstabType] = cmp.Or(w[fstabType], "swap")
		w[fstabOptions] = cmp.Or(w[fstabOptions], "sw")
	}
	var columns []string
	var differences []record.Difference
	for i, standard := range fstabDefaults() {
		value := cmp.Or(w[i], standard)
		columns = append(columns, fstabEscape(value))
		if i != fstabPath {
			differences = append(differences, differ(fstabNames()[i], nil, []string{value})...)
		}
	}
	return newEdit(Add, w.key(), differences, func() {
		next := e.index.First(fstabBelow + w.key())
		if next != nil && mountMarking(next) != "" {
			next = next.Prev()
		}
		for _, text := range wrap(strings.Join(columns, gap)) {
			e.InsertBefore(next, text)
		}
	})
}

// update changes one of a mount point's lines, unless one is as wanted: the one
// with the wanted device, or else the first, which is the one that mount takes.
func (e fstabEditor) update(w fstabFields, found []*lines.Line) edit {
	if slices.ContainsFunc(found, func(line *lines.Line) bool { return w.changedColumns(line) == nil }) {
		return edit{}
	}
	line := found[max(0, slices.IndexFunc(found, func(line *lines.Line) bool { return fstabFieldsOf(line)[fstabDevice] == w[fstabDevice] }))]
	row, old, _ := parseFstabLine(line.Text())
	var differences []record.Difference
	for _, i := range w.changedColumns(line) {
		for len(row.Fields) <= i {
			row.Fields = append(row.Fields, old[len(row.Fields)])
		}
		row.Fields[i] = fstabEscape(w[i])
		differences = append(differences, differ(fstabNames()[i], []string{old[i]}, []string{w[i]})...)
	}
	return newEdit(Update, w.key(), differences, func() { e.Set(line, row.String()) }).touching(w.key(), old.key())
}

func (e fstabEditor) remove(found []*lines.Line) edit {
	if len(found) == 0 {
		return edit{}
	}
	var devices, keys []string
	for _, line := range found {
		fields := fstabFieldsOf(line)
		devices, keys = append(devices, fields[fstabDevice]), append(keys, fields.key())
	}
	return newEdit(Remove, "", differ("device", devices, nil), func() {
		for _, line := range found {
			if mountMarking(line) != "" {
				e.Remove(line.Prev(), line.Next())
			}
			e.Remove(line)
		}
	}).touching(keys...)
}

// parameters gives the call for a line. It names the path unless the id does.
func (f fstabFields) parameters(id string) cconfig.Parameters {
	p := cconfig.Parameters{}
	for i, name := range fstabNames() {
		p[name] = []string{fstabArgument(f[i])}
	}
	if id != "" && f.hasMountPoint() && "/"+id == f.key() && id != "none" && id != "swap" && fstabUnescape(id) == id {
		delete(p, "path")
	}
	return p
}

func (e fstabEditor) Entries(cconfig.Parameters) ([]Entry, error) {
	list := newEntryList()
	for line := range e.All() {
		_, fields, ok := parseFstabLine(line.Text())
		if !ok {
			continue
		}
		id := entryID(strings.TrimPrefix(fields.key(), "/"))
		if !fields.hasMountPoint() {
			id = entryID(fields[fstabType] + ":" + fields[fstabDevice])
		} else if fields.key() == "/" {
			id = "rootfs"
		}
		p := fields.parameters(id)
		if strings.HasPrefix(id, "rootfs") || strings.Contains(id, ":") {
			// The id may be taken, and then gets a number.
			p = fields.parameters("")
		}
		if isMet(e, id, p) {
			list.add(fields.key(), id, p)
		}
	}
	return list.entries, nil
}
