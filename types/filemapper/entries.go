package filemapper

import (
	"fmt"

	"cdist/cconfig"
)

// entryList collects entries with distinct keys and ids.
type entryList struct {
	entries   []Entry
	keys, ids map[string]bool
}

func newEntryList() *entryList { return &entryList{keys: map[string]bool{}, ids: map[string]bool{}} }

// add keeps the first entry of a key. It numbers an id that is taken, so the
// parameters must name the record wherever two records could get one id.
func (l *entryList) add(key, id string, parameters cconfig.Parameters) {
	if l.keys[key] {
		return
	}
	free := id
	for n := len(l.entries); l.ids[free]; n++ {
		free = fmt.Sprint(id, "-", n)
	}
	l.keys[key], l.ids[free] = true, true
	l.entries = append(l.entries, newEntry(key, free, parameters))
}

// isMet reports whether a call is accepted and would change nothing.
func isMet(e editor, id string, parameters cconfig.Parameters) bool {
	planned, err := e.plan(Wish{ID: id, Parameters: parameters})
	return err == nil && planned.Action == None
}

// overridable is an editor whose records may lose to those of another file.
type overridable interface {
	overridden(entry Entry, files Files) (bool, error)
}

// InEffect gives those of a document's entries that no other file overrides. A
// call for one of the others would be refused.
func InEffect(parsed Document, entries []Entry, files Files) ([]Entry, error) {
	d, _ := parsed.(document)
	e, ok := d.editor.(overridable)
	if !ok {
		return entries, nil
	}
	var kept []Entry
	for _, entry := range entries {
		overridden, err := e.overridden(entry, files)
		if err != nil {
			return nil, err
		}
		if !overridden {
			kept = append(kept, entry)
		}
	}
	return kept, nil
}

// openEditor gives the editor of another file of the same format.
func openEditor[E editor](files Files, path string) (E, error) {
	parsed, err := files.Open(path)
	d, _ := parsed.(document)
	e, ok := d.editor.(E)
	if err == nil && !ok {
		err = fmt.Errorf("%s is not in the format of the file that refers to it", path)
	}
	return e, err
}
