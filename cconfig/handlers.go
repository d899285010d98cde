package cconfig

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
)

// defaultOrder places a fragment that has no --order.
const defaultOrder = 50

// Contributions returns the declarations that a conflict handler merges, sorted
// by path. A call that one declarer repeats exactly counts once.
func (o *Object) Contributions() []*Declaration {
	byPlace, alike := map[string][]*Declaration{}, map[string][]*Declaration{}
	for _, d := range o.standing() {
		place := d.Path().String() + "\x00" + d.Exporter
		// A loop may make thousands of calls from one place, too many to compare in pairs.
		key := fmt.Sprint(place, d.Meta.order(), d.Values().Parameters, d.Stdin.digest())
		if !slices.ContainsFunc(alike[key], d.Same) {
			byPlace[place], alike[key] = append(byPlace[place], d), append(alike[key], d)
		}
	}
	var sorted []*Declaration
	for _, place := range slices.SortedFunc(maps.Keys(byPlace), compareNaturally) {
		sorted = append(sorted, byPlace[place]...)
	}
	return sorted
}

// compareNaturally sorts runs of digits by value, so line 9 precedes line 10.
func compareNaturally(a, b string) int {
	for a != "" && b != "" {
		m, n := leadingDigits(a), leadingDigits(b)
		if m == 0 || n == 0 {
			m, n = 1, 1
		}
		if order := cmp.Or(cmp.Compare(m, n), cmp.Compare(a[:m], b[:n])); order != 0 {
			return order
		}
		a, b = a[m:], b[n:]
	}
	return cmp.Compare(a, b)
}

func leadingDigits(text string) int {
	n := 0
	for n < len(text) && text[n] >= '0' && text[n] <= '9' {
		n++
	}
	return n
}

// Same reports whether two declarations come from one place and want the same.
func (d *Declaration) Same(other *Declaration) bool {
	sameDeclarer := d.Declarer == other.Declarer ||
		d.Declarer != nil && other.Declarer != nil && d.Declarer.Name == other.Declarer.Name
	return sameDeclarer && d.Position == other.Position && d.Exporter == other.Exporter &&
		d.Meta.order() == other.Meta.order() && d.Stdin.Equal(other.Stdin) && d.Values().Equal(other.Values())
}

func (m Meta) order() int {
	if m.Order == nil {
		return defaultOrder
	}
	return *m.Order
}

// Fragment is one declaration's share of concatenated content.
type Fragment struct {
	Declaration *Declaration
	Content     []byte
}

// Concat joins fragments by --order, then by content, each ending in a newline.
func Concat(fragments []Fragment) []byte {
	sorted := slices.SortedFunc(slices.Values(fragments), func(a, b Fragment) int {
		return cmp.Or(cmp.Compare(a.Declaration.Meta.order(), b.Declaration.Meta.order()), bytes.Compare(a.Content, b.Content))
	})
	var joined []byte
	for _, fragment := range sorted {
		joined = append(joined, EndLine(fragment.Content)...)
	}
	return joined
}

// Union gives every parameter that any declaration sets, but for those left
// out. Given values beat implied ones and must not contradict each other; with
// joinLists, lists that differ are joined and sorted instead. The order of the
// declarations does not matter.
func (o *Object) Union(declarations []*Declaration, joinLists bool, leaveOut ...string) (Values, error) {
	union := Values{Parameters: Parameters{}, Stdin: NewContent(nil)}
	stances := make([]*stance, len(declarations))
	for i, d := range declarations {
		given := maps.Clone(d.Given)
		maps.DeleteFunc(given, func(name string, _ []string) bool { return slices.Contains(leaveOut, name) })
		stances[i] = &stance{Values: Values{given, d.Stdin}, declaration: d, partial: true}
		for name, values := range d.Implied {
			if !slices.Contains(leaveOut, name) && (!union.Parameters.Has(name) || slices.Compare(values, union.Parameters[name]) < 0) {
				union.Parameters[name] = values
			}
		}
	}
	for _, name := range parameterNames(stances) {
		winner, err := o.settle(stances, name)
		switch {
		case err == nil:
			union.Parameters[name] = winner.Parameters[name]
		case joinLists && o.Schema.Multiple(name):
			var values []string
			for _, s := range stances {
				values = append(values, s.Parameters[name]...)
			}
			slices.Sort(values)
			union.Parameters[name] = slices.Compact(values)
		default:
			if winner, err = o.settle(withOverrides(stances), name); err != nil {
				return Values{}, err
			}
			union.Parameters[name] = winner.Parameters[name]
		}
	}
	winner, err := o.settle(stances, stdinName)
	if winner != nil {
		union.Stdin = winner.Stdin
	}
	return union, err
}

// withOverrides copies the stances, and lets an heir's beat its ancestors'.
func withOverrides(stances []*stance) []*stance {
	copies := make([]*stance, len(stances))
	for i, s := range stances {
		copies[i] = &stance{Values: s.Values, declaration: s.declaration, partial: s.partial}
		for _, heir := range stances {
			if heir.declaration.Declarer != nil && heir.declaration.Declarer.Inherited != nil && heir.declaration.Overrides(s.declaration) {
				copies[i].overriddenBy = append(copies[i].overriddenBy, heir)
			}
		}
	}
	return copies
}

// EndLine adds a newline to text that is not empty and lacks one.
func EndLine(text []byte) []byte {
	if len(text) == 0 || text[len(text)-1] == '\n' {
		return text
	}
	return append(slices.Clip(text), '\n')
}
