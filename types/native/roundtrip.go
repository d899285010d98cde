package native

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"cdist/internal/mask"
	"cdist/internal/record"
	"cdist/types/filemapper"
)

// unmet is the error for an edit that still needs a change in the new content.
func unmet(e *edit, change filemapper.Change, wishes []*edit) error {
	var others []string
	for _, other := range slices.Backward(wishes) {
		if other != e && len(others) < 5 {
			others = append(others, other.object.Name.String())
		}
	}
	if len(others) == 0 {
		return fmt.Errorf("refusing to write %s, because the new content would not be read back as %s wants it; check its values and the type's mapper%s",
			e.file, e.object.Name, e.readBack(change))
	}
	return fmt.Errorf("refusing to write %s, because the new content would not be as %s wants it: it may conflict with another object on that file, such as %v%s",
		e.file, e.object.Name, others, e.readBack(change))
}

// readBack gives a line for each thing that has not survived the round trip.
func (e *edit) readBack(change filemapper.Change) (text string) {
	switch change.Action {
	case filemapper.Add:
		return "\nthe record was written, but is not read back"
	case filemapper.Remove:
		return "\nthe record was removed, but is still read back"
	}
	for _, difference := range change.Differences {
		written, read := e.showDifference(difference)
		text += fmt.Sprintf("\n%s: written as %s, read back as %s", difference.Property, written, read)
	}
	return text
}

func (e *edit) showDifference(d record.Difference) (written, read string) {
	if a := e.object.Type.Attribute(d.Property); e.object.Sensitive || a != nil && a.Sensitive {
		return mask.Hidden, mask.Hidden
	}
	// A mapper that confuses its fields may read a secret back as any property.
	secretFile := e.hidesFile() || e.format.isSecret(e.file)
	foreign := func(value string) bool { return !strings.Contains(strings.Join(d.New, " "), value) }
	if secretFile && slices.ContainsFunc(d.Old, foreign) {
		return quoteAll(d.New), mask.Hidden
	}
	return quoteAll(d.New), quoteAll(d.Old)
}

func quoteAll(values []string) string {
	if len(values) == 0 {
		return "nothing"
	}
	quoted := make([]string, len(values))
	for i, value := range values {
		quoted[i] = strconv.Quote(value)
	}
	return strings.Join(quoted, " ")
}
