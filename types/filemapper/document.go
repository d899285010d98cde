package filemapper

import (
	"fmt"
	"hash/fnv"
	"slices"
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
	Content() ([]byte, error)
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

// touching replaces the keys of the entries that the edit alters.
func (e edit) touching(keys ...string) edit {
	e.Touched = keys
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

// missing is the error for a parameter that a present record needs.
func missing(parameter string) error {
	return fmt.Errorf("--%s is required unless the state is absent", parameter)
}

// empty is the error for a parameter that was given without a value.
func empty(parameter string) error {
	return fmt.Errorf("--%s is empty; is a variable unset?", parameter)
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

// newEntry gives the entry of a record whose id is known.
func newEntry(key, id string, parameters cconfig.Parameters) Entry {
	return Entry{Record: record.Record{ID: id, Properties: parameters}, Key: key}
}

// namedEntry gives the entry of a record called name. Where that name cannot be an
// object id, it goes into the given parameter.
func namedEntry(key, name, parameter string, parameters cconfig.Parameters) Entry {
	id := entryID(name)
	if id != name {
		parameters[parameter] = []string{name}
	}
	return newEntry(key, id, parameters)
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
	words := strings.FieldsFunc(name[:min(len(name), longest/2)], func(r rune) bool { return !lines.IsWordCharacter(r) })
	return strings.Join(append(words, fmt.Sprintf("%016x", sum.Sum64())), "-")
}

// those gives the items that keep accepts, in a slice of their own.
func those[T any](all []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(all), func(item T) bool { return !keep(item) })
}

// describe words properties for Claim.Want.
func describe(properties cconfig.Parameters) string {
	want := "present"
	for _, name := range properties.Names() {
		for _, value := range properties[name] {
			want += fmt.Sprintf(" --%s %q", name, value)
		}
	}
	return want
}
