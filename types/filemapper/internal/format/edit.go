package format

import (
	"cdist/cconfig"
	"cdist/internal/record"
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
