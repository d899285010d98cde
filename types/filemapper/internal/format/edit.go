package format

import (
	"cdist/cconfig"
	"cdist/internal/record"
	"cdist/types/filemapper/internal/contract"
)

// Editor is what a format implements for one parsed file. Check and Apply share
// Plan, so they cannot disagree.
type Editor interface {
	// Plan works out how to meet a wish, and changes nothing.
	Plan(wish contract.Wish) (Edit, error)
	Entries(filter cconfig.Parameters) ([]contract.Entry, error)
	Content() ([]byte, error)
}

// Edit is a change and the way to make it. The zero value changes nothing.
type Edit struct {
	contract.Change
	Do func()
}

// Document makes a contract.Document of an Editor.
type Document struct{ Editor }

func (d Document) Check(wish contract.Wish) (contract.Change, error) {
	e, err := d.Plan(wish)
	return e.Change, err
}

func (d Document) Apply(wish contract.Wish) (contract.Change, error) {
	e, err := d.Plan(wish)
	if err == nil && e.Action != contract.None {
		e.Do()
	}
	return e.Change, err
}

// NewEdit describes an edit of one record, with the usual message.
func NewEdit(action contract.Action, key string, differences []record.Difference, do func()) Edit {
	message := [...]string{contract.Add: "added", contract.Update: "updated", contract.Remove: "removed"}[action]
	return Edit{contract.Change{Action: action, Differences: differences, Messages: []string{message}, Touched: []string{key}}, do}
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
