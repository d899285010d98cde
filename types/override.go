package types

import (
	"slices"

	"cdist/cconfig"
)

// checkOverride checks a call's --unset and --append.
func (c *Call) checkOverride(t *Type) error {
	meta := c.Meta
	for _, name := range slices.Concat(meta.Unset, meta.Append) {
		switch a := t.Attribute(name); {
		case a == nil:
			return t.usage("--unset and --append take the name of one of this type's parameters, without dashes, not %q", name)
		case meta.ConflictHandler != "" || meta.Export:
			return t.usage("--unset and --append go with neither --conflicthandler nor --export")
		case slices.Contains(meta.Append, name) && !a.Multiple:
			return t.usage("--%s is not repeatable, so nothing can be appended to it; leave out --append to replace it", name)
		case slices.Contains(meta.Unset, name) && a.Required:
			return t.usage("--%s is required, so it cannot be unset; give it another value instead", name)
		case slices.Contains(meta.Unset, name) && c.Given.Has(name):
			return t.usage("--%s is both given and unset; leave out --unset to replace it", name)
		}
	}
	return nil
}

// Displaced lists the parameters that cannot stay beside the given ones: other
// forms of the content, and those that a rule makes exclusive.
func (t *Type) Displaced(given cconfig.Parameters) (names []string) {
	r := t.roles
	groups := [][]string{{r.Content, r.ContentFile, r.Template}}
	for owner := t; owner != nil; owner = owner.Parent {
		groups = append(groups, owner.rules.exclusive...)
	}
	for _, group := range groups {
		if slices.ContainsFunc(group, given.Has) {
			names = append(names, group...)
		}
	}
	if given.Has(r.Content) || given.Has(r.Template) {
		names = append(names, r.Decrypt)
	}
	return slices.DeleteFunc(names, func(name string) bool {
		a := t.Attribute(name)
		return a == nil || a.Required || given.Has(name)
	})
}
