package cconfig

import (
	"cmp"
	"maps"
	"slices"
)

// Overrides reports whether d comes from an heir's own manifest, and other from
// one of that heir's ancestors or from something that the ancestor declared.
func (d *Declaration) Overrides(other *Declaration) bool {
	if other.Declarer == nil || other.Declarer == d.Declarer {
		return false
	}
	lineage := other.Declarer.Lineage()
	for ancestor := d.Declarer.Inherited; ancestor != nil; ancestor = ancestor.Inherited {
		if slices.Contains(lineage, ancestor) {
			return true
		}
	}
	return false
}

// changes gives the values that an heir lays over its ancestors'.
func (d *Declaration) changes() Parameters {
	changes := Parameters{}
	for _, name := range d.Meta.Unset {
		if d.Implied.Has(name) {
			changes[name] = d.Implied[name]
		}
	}
	maps.Copy(changes, d.Given)
	return changes
}

// generation counts the ancestors of the declarer.
func (d *Declaration) generation() (n int) {
	for ancestor := d.Declarer.Inherited; ancestor != nil; ancestor = ancestor.Inherited {
		n++
	}
	return n
}

func (s *stance) appendsTo(name string) bool {
	return s.partial && slices.Contains(s.declaration.Meta.Append, name)
}

// joinAppended gives the whole list to each heir that appends to the parameter: the
// values that they override, then theirs, by generation and path. So they agree with
// each other, and conflict with whoever else insists on another list.
func (o *Object) joinAppended(stances []*stance, name string) error {
	appends := func(s *stance) bool { return s.appendsTo(name) && s.speaksOn(name) }
	replaces := func(s *stance) bool { return !s.appendsTo(name) && s.speaksOn(name) }
	var heirs, bases []*stance
	for _, s := range stances {
		switch {
		case slices.ContainsFunc(s.overriddenBy, replaces):
		case appends(s):
			heirs = append(heirs, s)
		case slices.ContainsFunc(s.overriddenBy, appends):
			bases = append(bases, &stance{Values: s.Values, declaration: s.declaration, partial: s.partial})
		}
	}
	base, err := o.settle(bases, name)
	if err != nil {
		return err
	}
	var lists [][]string
	slices.SortStableFunc(heirs, func(a, b *stance) int {
		first, second := a.declaration, b.declaration
		return cmp.Or(cmp.Compare(first.generation(), second.generation()), compareNaturally(first.Path().String(), second.Path().String()))
	})
	for _, heir := range heirs {
		// Several objects of one type make the same addition, which counts once.
		if !slices.ContainsFunc(lists, func(list []string) bool { return slices.Equal(list, heir.Parameters[name]) }) {
			lists = append(lists, heir.Parameters[name])
		}
	}
	if base != nil {
		lists = slices.Insert(lists, 0, base.Parameters[name])
	}
	for _, heir := range heirs {
		heir.Parameters[name] = slices.Concat(lists...)
	}
	return nil
}
