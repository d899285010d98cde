// Package record is what providers and mappers have in common: an id with
// properties, its text form for scripts, and its comparison with a wish.
package record

import (
	"slices"

	"cdist/cconfig"
)

// Record is one thing found on a target, such as a package or a hosts entry.
type Record struct {
	ID         string
	Properties cconfig.Parameters
}

// Difference is one property that is not as wanted. Old or New is nil where
// the property is or becomes unset.
type Difference struct {
	Property string
	Old, New []string
}

// Compare lists the wanted properties that the record lacks or holds with other
// values, sorted by name. Lists are compared as a whole.
func (r Record) Compare(wanted cconfig.Parameters) []Difference {
	var differences []Difference
	for _, name := range wanted.Names() {
		if !slices.Equal(r.Properties[name], wanted[name]) {
			differences = append(differences, Difference{Property: name, Old: r.Properties[name], New: wanted[name]})
		}
	}
	return differences
}
