package hiera

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"cdist/internal/value"
)

// Strategy says how the values of several levels combine.
type Strategy string

// Hiera's four merges.
const (
	First  Strategy = "first"
	Unique Strategy = "unique"
	Hash   Strategy = "hash"
	Deep   Strategy = "deep"
)

// ParseStrategy returns the Strategy of that name.
func ParseStrategy(name string) (Strategy, error) {
	if s := Strategy(strings.ToLower(name)); s == First || s == Unique || s == Hash || s == Deep {
		return s, nil
	}
	return "", fmt.Errorf("unknown merge strategy %q: there are first, unique, hash and deep", name)
}

// Merge is a Strategy, with the options that Deep takes.
type Merge struct {
	Strategy Strategy
	// KnockoutPrefix marks a list item that removes its namesake from lower levels.
	KnockoutPrefix   string
	SortMergedArrays bool
	// MergeHashArrays merges two lists of maps position by position.
	MergeHashArrays bool
}

// candidate is a key's value in one source.
type candidate struct {
	value.Value
	level *level
}

// apply merges a key's values, given the winning one first.
func (m Merge) apply(key string, all []candidate) (merged value.Value, err error) {
	var values []value.Value
	for _, f := range all {
		values = append(values, f.Value)
	}
	switch {
	case m.Strategy == Unique:
		// As in Puppet, the winning value may be anything.
		if i := slices.IndexFunc(values[1:], isMap); i >= 0 {
			return merged, values[i+1].Position().Errorf("%q is a map here, which a unique merge cannot take; merge it with hash or deep", key)
		}
		return value.List(value.Unique(flatten(nil, values))...), nil
	case m.Strategy == Hash && len(values) > 1:
		var pairs []value.Pair
		for _, v := range slices.Backward(values) {
			if !isMap(v) && v.Kind() != value.Null {
				return merged, v.Position().Errorf("%q is %s here, but a hash merge takes only maps", key, v.Kind())
			}
			pairs = append(pairs, v.Pairs()...)
		}
		return value.Map(pairs...), nil
	case m.Strategy == Deep && m.KnockoutPrefix != "":
		// From the bottom up, so that a knockout reaches every level below it.
		for _, v := range slices.Backward(values) {
			merged = m.deep(merged, v)
		}
		return merged, nil
	case m.Strategy == Deep:
		// Puppet's order shows where shapes differ: first within a level, then a layer, then all.
		all = m.mergeRuns(all, func(a, b *level) bool { return a == b })
		all = m.mergeRuns(all, func(a, b *level) bool { return a.config == b.config })
		return m.mergeRuns(all, func(_, _ *level) bool { return true })[0].Value, nil
	}
	return values[0], nil
}

// mergeRuns merges the neighbours that belong together, from the winning one down.
func (m Merge) mergeRuns(all []candidate, together func(a, b *level) bool) (merged []candidate) {
	for _, f := range all {
		if last := len(merged) - 1; last >= 0 && together(merged[last].level, f.level) {
			merged[last].Value = m.deep(f.Value, merged[last].Value)
		} else {
			merged = append(merged, f)
		}
	}
	return merged
}

func isMap(v value.Value) bool { return v.Kind() == value.Mapping }

func flatten(flat, values []value.Value) []value.Value {
	for _, v := range values {
		if v.Kind() == value.Sequence {
			flat = flatten(flat, v.Items())
		} else if v.Kind() != value.Null {
			flat = append(flat, v)
		}
	}
	return flat
}

func (m Merge) deep(low, high value.Value) value.Value {
	switch high.Kind() {
	case value.Null:
		return low
	case value.Mapping:
		if len(high.Pairs()) == 0 && !isUnset(low) {
			return low
		}
		pairs := slices.Clone(low.Pairs())
		for _, pair := range high.Pairs() {
			if name, ok := m.knocksOut(pair.Key); ok {
				pairs = slices.DeleteFunc(pairs, func(p value.Pair) bool { return p.Key == name })
				continue
			}
			old, _ := low.Get(pair.Key)
			merged := m.deep(old, pair.Value)
			if isUnset(old) && !isUnset(low) && (isMap(low) || len(pairs) > 0) && m.KnockoutPrefix == "" {
				// Puppet merges a new member with itself, which sorts its lists and drops their repeats.
				merged = m.deep(pair.Value, pair.Value)
			}
			pairs = append(pairs, value.Pair{Key: pair.Key, Value: merged})
		}
		return value.Map(pairs...)
	case value.Sequence:
		return value.List(m.deepLists(low, high)...)
	}
	if _, ok := m.knocksOut(high.Text()); ok && low.Kind() != value.Null {
		return value.String("")
	}
	return high
}

// isUnset tells the values that Ruby takes for false.
func isUnset(v value.Value) bool {
	truth, isBoolean := v.Boolean()
	return v.Kind() == value.Null || isBoolean && !truth
}

func (m Merge) knocksOut(text string) (name string, ok bool) {
	name, ok = strings.CutPrefix(text, m.KnockoutPrefix)
	return name, ok && m.KnockoutPrefix != ""
}

func (m Merge) deepLists(low, high value.Value) []value.Value {
	items := slices.Clone(low.Items())
	var added []value.Value
	for _, item := range high.Items() {
		if name, ok := m.knocksOut(item.Text()); ok {
			items = slices.DeleteFunc(items, func(v value.Value) bool { return name == "" || v.Text() == name })
		} else {
			added = append(added, item)
		}
	}
	if low.Kind() != value.Sequence {
		return added
	}
	notMap := func(v value.Value) bool { return !isMap(v) }
	if m.MergeHashArrays && !slices.ContainsFunc(items, notMap) && !slices.ContainsFunc(added, notMap) {
		shared := min(len(items), len(added))
		for i := range shared {
			items[i] = m.deep(items[i], added[i])
		}
		return append(items, added[shared:]...)
	}
	items = value.Unique(append(items, added...))
	if m.SortMergedArrays {
		slices.SortStableFunc(items, compareItems)
	}
	return items
}

// compareItems puts numbers first, by size, and then all else by its text.
func compareItems(a, b value.Value) int {
	rank := func(v value.Value) (int, float64) {
		if n, err := strconv.ParseFloat(v.Text(), 64); err == nil && v.IsNumber() {
			return 0, n
		}
		return 1, 0
	}
	classA, sizeA := rank(a)
	classB, sizeB := rank(b)
	return cmp.Or(cmp.Compare(classA, classB), cmp.Compare(sizeA, sizeB), cmp.Compare(a.Text(), b.Text()))
}
