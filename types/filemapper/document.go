package filemapper

import (
	"fmt"
	"hash/fnv"
	"strings"

	"cdist/cconfig"
	"cdist/internal/record"
	"cdist/types/filemapper/internal/lines"
)

// editor is what a format implements for one parsed file. Check and Apply share
// plan, so they cannot disagree.
type editor interface {
	// plan works out how to meet a wish, and changes nothing.
	plan(wish Wish) (edit, error)
	Entries(filter cconfig.Parameters) ([]Entry, error)
	content() ([]byte, error)
}

// edit is a change and the way to make it. The zero value changes nothing.
type edit struct {
	Change
	do func()
}

// document makes a Document of an editor.
type document struct{ editor }

func (d document) Check(wish Wish) (Change, error) {
	e, err := d.plan(wish)
	return e.Change, err
}

func (d document) Apply(wish Wish) (Change, error) {
	e, err := d.plan(wish)
	if err == nil && e.Action != None {
		e.do()
	}
	return e.Change, err
}

// lineFile gives an editor its lines and its content method.
type lineFile struct{ *lines.File }

//nolint:unparam // The interface editor needs the error for scripts.
func (f lineFile) content() ([]byte, error) { return f.Bytes(), nil }

func (f lineFile) removeAll(found []*lines.Line) {
	for _, line := range found {
		f.Remove(line)
	}
}

// newEdit describes an edit of one record, with the usual message.
func newEdit(action Action, key string, differences []record.Difference, do func()) edit {
	message := [...]string{Add: "added", Update: "updated", Remove: "removed"}[action]
	return edit{Change{Action: action, Differences: differences, Messages: []string{message}, Touched: []string{key}}, do}
}

// saying replaces the usual message.
func (e edit) saying(message string) edit {
	e.Messages = []string{message}
	return e
}

// differ describes a change of one property; nil means unset.
func differ(property string, old, wanted []string) []record.Difference {
	return []record.Difference{{Property: property, Old: old, New: wanted}}
}

// claim owns a record. Want describes it for the case that it is to be present.
func claim(wish Wish, key, want string) Claim {
	if wish.Absent {
		want = "absent"
	}
	return Claim{Record: key, Want: want}
}

// named gives a parameter that stands in for the id.
func named(wish Wish, parameter string) string {
	if wish.Parameters.Has(parameter) {
		return wish.Parameters.Get(parameter)
	}
	return wish.ID
}

// singleLine refuses a parameter's value that would break out of its line.
func singleLine(parameter, value string) error {
	if strings.ContainsAny(value, "\n\r") {
		return fmt.Errorf("--%s holds a line break, which would break out of its line; for several lines use __block", parameter)
	}
	return nil
}

// callable reports whether texts can be the values of a call that keeps them on
// one line. Entries leaves out other records.
func callable(texts ...string) bool {
	for _, text := range texts {
		if strings.ContainsAny(text, "\x00\r\n") {
			return false
		}
	}
	return true
}

// newEntry gives the entry of a record called name. Where that name cannot be an
// object id, it goes into the given parameter.
func newEntry(key, name, parameter string, parameters cconfig.Parameters) Entry {
	id := entryID(name)
	if id != name {
		parameters[parameter] = []string{name}
	}
	return Entry{Record: record.Record{ID: id, Properties: parameters}, Key: key}
}

// entryID gives name if it can be an object id, and else one made from it.
func entryID(name string) string {
	const longest = 100
	if clean, err := cconfig.CleanID(name); err == nil && clean == name && name[0] != '-' && len(name) <= longest &&
		!strings.ContainsFunc(name, func(r rune) bool { return r < ' ' }) {
		return name
	}
	sum := fnv.New64a()
	sum.Write([]byte(name))
	words := strings.FieldsFunc(name[:min(len(name), longest/2)], func(r rune) bool { return !isWordCharacter(r) })
	return strings.Join(append(words, fmt.Sprintf("%016x", sum.Sum64())), "-")
}

func isWordCharacter(r rune) bool {
	return r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9' || r == '_'
}
