package cconfig

import (
	"maps"
	"slices"
	"time"
)

// Parameters are an object's values by name. A single parameter has one value,
// a multiple one has them in order, and a flag is present with none.
type Parameters map[string][]string

// Has reports whether the parameter is set, even if it is empty.
func (p Parameters) Has(name string) bool {
	_, ok := p[name]
	return ok
}

// Get returns the parameter's last value, or "" if it has none.
func (p Parameters) Get(name string) string {
	if values := p[name]; len(values) > 0 {
		return values[len(values)-1]
	}
	return ""
}

// Names lists the parameters that are set, sorted.
func (p Parameters) Names() []string { return slices.Sorted(maps.Keys(p)) }

// Meta holds the metaparameters, which every type takes.
type Meta struct {
	Notify          []Name
	Subscribe       []Name
	RequiredBy      []Name
	Tags            []string
	ConflictHandler string
	// Order sorts fragments under the concat handler; nil means the default.
	Order     *int
	Export    bool
	Sensitive bool
	// Unset and Append name parameters of an object that an heir overrides: those
	// that go back to their defaults, and those whose given values are additions.
	Unset, Append []string
	// Retries and RetryDelay are nil unless given; see Object.Retries.
	Retries    *int
	RetryDelay *time.Duration
}
