package fstab

import (
	"errors"
	"fmt"
	"strings"

	"cdist/cconfig"
	"cdist/types/filemapper/internal/format"
	"cdist/types/filemapper/internal/lines"
)

// These markers, followed by the object's id, enclose the lines that this format
// and cdist 7 add.
const (
	mountPrefix = "#cdist:__mount/"
	mountSuffix = "#/cdist:__mount/"
)

// mountMapper keeps the line of a __mount in fstab. A record is a marked line.
type mountMapper struct{ format.LineBased }

func OpenMount(b format.Base) (format.Mapper, error) {
	return mountMapper{b.WithEditor(newMountEditor)}, nil
}

// mountMarking gives the id in the markers around a line, or "".
func mountMarking(line *lines.Line) string {
	if line.Prev() == nil || line.Next() == nil {
		return ""
	}
	id, found := strings.CutPrefix(line.Prev().Text(), mountPrefix)
	if id = strings.TrimRight(id, lines.Blanks); !found || lines.Trim(line.Next().Text()) != mountSuffix+id {
		return ""
	}
	return id
}

func readMountWish(wish format.Wish) (lineFields, error) {
	p := cconfig.Parameters{"path": {"/" + wish.ID}}
	for _, name := range columnNames() {
		if wish.Parameters.Has(name) {
			p[name] = wish.Parameters[name]
		}
	}
	w, err := readWish(format.Wish{ID: wish.ID, Parameters: p})
	switch {
	case err != nil:
	case !w.hasMountPoint():
		err = errors.New("swap has no mount point to mount; declare it with __fstab")
	case w[deviceColumn] == "":
		w[deviceColumn] = "none"
	}
	return w, err
}

func (mountMapper) Claim(wish format.Wish) (key, want string, err error) {
	w, err := readMountWish(wish)
	if wish.Parameters.Has("nofstab") {
		return "", "", err
	}
	return lines.Trim(wish.ID), fmt.Sprintf("%q", w), err
}

func (mountMapper) Mounts(wish format.Wish) (point, source string) {
	w, _ := readMountWish(wish)
	return w.key(), w.source()
}

func newMountEditor(file *lines.File) format.Editor { return mountEditor{indexFile(file)} }

type mountEditor struct{ editor }

// marked gives the lines between an id's markers. It refuses markers that do not
// enclose exactly one line of fstab.
func (e mountEditor) marked(id string) (found []*lines.Line, err error) {
	for _, marker := range e.index.Lines(mountPrefix + id) {
		line := marker.Next()
		if line != nil && mountMarking(line) == id {
			if _, _, ok := parseLine(line.Text()); ok {
				found = append(found, line)
				continue
			}
		}
		return nil, e.Errorf(marker, "this marker is not followed by one valid line and %s; repair or remove the block", mountSuffix+id)
	}
	return found, nil
}

func (e mountEditor) Plan(wish format.Wish) (format.Edit, error) {
	w, err := readMountWish(wish)
	if err != nil || wish.Parameters.Has("nofstab") {
		return format.Edit{}, err
	}
	id := lines.Trim(wish.ID)
	own, err := e.marked(id)
	if err != nil {
		return format.Edit{}, err
	}
	manual := format.Filter(e.index.Lines(w.key()), func(line *lines.Line) bool { return mountMarking(line) == "" })
	var result format.Edit
	switch {
	case wish.Absent:
		// A line that was written by hand goes only for a call that describes it.
		result = e.remove(append(own, format.Filter(manual, func(line *lines.Line) bool {
			fields := fieldsOf(line)
			return fields.device() == w.device() && (w[deviceColumn] != "none" || fields[typeColumn] == w[typeColumn])
		})...))
	case len(own) > 0:
		result, err = e.update(w, own)
	case len(manual) == 0:
		result, err = e.add(w, " ", func(line string) []string { return []string{mountPrefix + id, line, mountSuffix + id} })
	case w[deviceColumn] != "none" || w[typeColumn] != "" && w[typeColumn] != "auto":
		// A call with neither device nor type only wants the existing line mounted.
		result, err = e.update(w, manual)
	}
	if result.Action != format.None {
		result.Touched = []string{id}
	}
	return result, err
}

// Entries leaves out unmarked lines, whose calls would mount them.
func (e mountEditor) Entries(cconfig.Parameters) []format.Entry {
	e.anyOrder = true
	list := format.NewEntryList()
	for line := range e.All() {
		id := mountMarking(line)
		if clean, err := cconfig.CleanID(id); err != nil || clean != id || lines.Trim(id) != id {
			continue
		}
		if p := fieldsOf(line).parameters(id); format.IsMet(e, id, p) {
			list.Add(id, id, p)
		}
	}
	return list.Entries
}
