package format

import (
	"fmt"
	"hash/fnv"
	"strings"

	"cdist/cconfig"
	"cdist/internal/record"
	"cdist/types/filemapper/internal/lines"
)

// Editor is what a format implements for one parsed file. Check and Apply share
// Plan, so they cannot disagree.
type Editor interface {
	// Plan works out how to meet a wish, and changes nothing.
	Plan(wish Wish) (Edit, error)
	Entries(filter cconfig.Parameters) []Entry
	Content() ([]byte, error)
}

// Overridable is an editor whose records may lose to those of another file.
type Overridable interface {
	Overridden(entry Entry, files Files) (bool, error)
}

// Recaller is an editor that places a record with regard to the wishes that it has
// planned before. Recall counts a wish among those, without the work of planning it.
type Recaller interface {
	Recall(wish Wish)
}

// Action is what happens to a record. Its values are those of filemapper.Action.
type Action int

const (
	None Action = iota
	Add
	Update
	Remove
)

// Edit is a filemapper.Change and the way to make it. The zero value changes nothing.
type Edit struct {
	Action            Action
	Differences       []record.Difference
	Messages, Touched []string
	Do                func()
}

// NewEdit describes an edit of one record, with the usual message.
func NewEdit(action Action, key string, differences []record.Difference, do func()) Edit {
	message := [...]string{Add: "added", Update: "updated", Remove: "removed"}[action]
	return Edit{action, differences, []string{message}, []string{key}, do}
}

// Replace describes an edit that takes a record's property from old to wanted.
// Without old values it is an addition, and without wanted ones a removal.
func Replace(key, property string, old, wanted []string, do func()) Edit {
	action := Update
	if len(wanted) == 0 {
		action = Remove
	} else if len(old) == 0 {
		action = Add
	}
	return NewEdit(action, key, Differ(property, old, wanted), do)
}

// Saying replaces the usual message.
func (e Edit) Saying(message string) Edit {
	e.Messages = []string{message}
	return e
}

// Touching replaces the keys of the entries that the edit alters.
func (e Edit) Touching(keys ...string) Edit {
	e.Touched = keys
	return e
}

// Differ describes a change of one property; nil means unset.
func Differ(property string, old, wanted []string) []record.Difference {
	return []record.Difference{{Property: property, Old: old, New: wanted}}
}

// Entry converts to filemapper.Entry.
type Entry struct {
	record.Record
	Key string
}

// EntryList collects entries with distinct keys and ids.
type EntryList struct {
	Entries   []Entry
	Keys, IDs map[string]bool
}

func NewEntryList() *EntryList { return &EntryList{Keys: map[string]bool{}, IDs: map[string]bool{}} }

// Add keeps the first entry of a key. It numbers an id that is taken, so the
// parameters must name the record wherever two records could get one id.
func (l *EntryList) Add(key, id string, parameters cconfig.Parameters) {
	if l.Keys[key] {
		return
	}
	free := id
	for n := len(l.Entries); l.IDs[free]; n++ {
		free = fmt.Sprint(id, "-", n)
	}
	l.Keys[key], l.IDs[free] = true, true
	l.Entries = append(l.Entries, NewEntry(key, free, parameters))
}

// IsMet reports whether a call is accepted and would change nothing.
func IsMet(e Editor, id string, parameters cconfig.Parameters) bool {
	planned, err := e.Plan(Wish{ID: id, Parameters: parameters})
	return err == nil && planned.Action == None
}

// OpenEditor gives the editor of another file of the same format.
func OpenEditor[E Editor](files Files, path string) (E, error) {
	opened, err := files.Open(path)
	e, ok := opened.(E)
	if err == nil && !ok {
		err = fmt.Errorf("%s is not in the format of the file that refers to it", path)
	}
	return e, err
}

// NewEntry gives the entry of a record whose id is known.
func NewEntry(key, id string, parameters cconfig.Parameters) Entry {
	return Entry{Record: record.Record{ID: id, Properties: parameters}, Key: key}
}

// NamedEntry gives the entry of a record called name. Where that name cannot be an
// object id, it goes into the given parameter.
func NamedEntry(key, name, parameter string, parameters cconfig.Parameters) Entry {
	id := EntryID(name)
	if id != name {
		parameters[parameter] = []string{name}
	}
	return NewEntry(key, id, parameters)
}

// EntryID gives name if it can be an object id, and else one made from it.
func EntryID(name string) string {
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
