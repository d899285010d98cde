package format

import (
	"fmt"
	"slices"
	"strings"

	"cdist/cconfig"
)

// Wish converts from filemapper.Wish, which explains the fields.
type Wish struct {
	ID                     string
	Name                   cconfig.Name
	Dir                    string
	Absent                 bool
	Parameters, Properties cconfig.Parameters
}

// Describe words properties for a claim.
func Describe(properties cconfig.Parameters) string {
	want := "present"
	for _, name := range properties.Names() {
		for _, value := range properties[name] {
			want += fmt.Sprintf(" --%s %q", name, value)
		}
	}
	return want
}

// Given gives a parameter's value, even an empty one, or else the fallback.
func Given(p cconfig.Parameters, name, fallback string) string {
	if p.Has(name) {
		return p.Get(name)
	}
	return fallback
}

// Named gives a parameter that stands in for the id.
func Named(wish Wish, parameter string) string { return Given(wish.Parameters, parameter, wish.ID) }

// Missing is the error for a parameter that a present record needs.
func Missing(parameter string) error {
	return fmt.Errorf("--%s is required unless the state is absent", parameter)
}

// Empty is the error for a parameter that was given without a value.
func Empty(parameter string) error {
	return fmt.Errorf("--%s is empty; is a variable unset?", parameter)
}

// SingleLine refuses a parameter's value that would break out of its line.
func SingleLine(parameter, value string) error {
	if strings.ContainsAny(value, "\n\r") {
		return fmt.Errorf("--%s holds a line break, which would break out of its line; for several lines use __block", parameter)
	}
	return nil
}

// Callable reports whether texts can be the values of a call that keeps them on
// one line. Entries leaves out other records.
func Callable(texts ...string) bool {
	for _, text := range texts {
		if strings.ContainsAny(text, "\x00\r\n") {
			return false
		}
	}
	return true
}

// Filter gives the items that keep accepts, in a slice of their own.
func Filter[T any](all []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(all), func(item T) bool { return !keep(item) })
}

// Map gives the result of convert for each item, and nil for none.
func Map[T, R any](all []T, convert func(T) R) []R {
	results := slices.Grow([]R(nil), len(all))
	for _, item := range all {
		results = append(results, convert(item))
	}
	return results
}
