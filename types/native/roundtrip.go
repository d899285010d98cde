package native

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"cdist/cconfig"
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
	advice := "check its values and the type's mapper"
	if len(others) > 0 {
		advice += ", and that it does not conflict with another object on that file, such as " + strings.Join(others, ", ")
	}
	return fmt.Errorf("refusing to write %s, because the new content would not be read back as %s wants it; %s%s",
		e.file, e.object.Name, advice, e.readBack(change))
}

// harmed is the error for an edit whose new content, which has the entries after,
// no longer holds another entry as it was.
func harmed(e *edit, lost filemapper.Entry, after []filemapper.Entry) error {
	var details string
	if i := slices.IndexFunc(after, func(entry filemapper.Entry) bool { return entry.Key == lost.Key }); i >= 0 {
		both := cconfig.Parameters{}
		maps.Copy(both, lost.Properties)
		maps.Copy(both, after[i].Properties)
		for _, name := range both.Names() {
			written, read := quoteAll(lost.Properties[name]), quoteAll(after[i].Properties[name])
			if written == read {
				continue
			}
			if e.inSecretFile() {
				written, read = mask.Hidden, mask.Hidden
			}
			details += fmt.Sprintf(readBackLine, name, written, read)
		}
	}
	return fmt.Errorf("refusing to write %s: changing %s would also alter or lose the record %s; check the type's mapper%s",
		e.file, e.object.Name, e.showRecord(lost.ID), cmp.Or(details, "\nthat record is not read back"))
}

const readBackLine = "\n%s: written as %s, read back as %s"

func (e *edit) inSecretFile() bool { return e.hidesFile() || e.format.isSecret(e.file) }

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
		text += fmt.Sprintf(readBackLine, difference.Property, written, read)
	}
	return text
}

func (e *edit) showDifference(d record.Difference) (written, read string) {
	if a := e.object.Type.Attribute(d.Property); e.object.Sensitive || a != nil && a.Sensitive {
		return mask.Hidden, mask.Hidden
	}
	// A mapper that confuses its fields may read a secret back as any property.
	foreign := func(value string) bool { return !strings.Contains(strings.Join(d.New, " "), value) }
	if e.inSecretFile() && slices.ContainsFunc(d.Old, foreign) {
		return quoteAll(d.New), mask.Hidden
	}
	return quoteAll(d.New), quoteAll(d.Old)
}

func quoteAll(values []string) string {
	if len(values) == 0 {
		return "nothing"
	}
	return strings.Trim(fmt.Sprintf("%q", values), "[]")
}
