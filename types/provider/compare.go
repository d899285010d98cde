package provider

import (
	"slices"
	"strings"

	"cdist/cconfig"
	"cdist/internal/glob"
	"cdist/internal/plan"
	"cdist/internal/record"
	"cdist/types"
)

// These names in a record speak to the engine rather than of a property.
const (
	// aliasField holds a further identity under which the record is found.
	aliasField = "aka"
	// protectedField keeps a record from being purged.
	protectedField = "protected"
	// flawField says why the record will not do for an object that is to be present.
	flawField = "flaw"
	// remainsField makes the record count only for an absent object with that parameter.
	remainsField = "remains"
)

func isAbsent(object *plan.Object) bool { return object.Parameters.Get("state") == "absent" }

// field gives one of those, unless the type has a parameter of that name.
func field(kind *types.Type, found record.Record, name string) string {
	if kind.Attribute(name) != nil {
		return ""
	}
	return found.Properties.Get(name)
}

// recordsOf gives the records that an object is about, its namesake first.
func (d *driver) recordsOf(object *plan.Object, r *rules, provider *state) []record.Record {
	return slices.DeleteFunc(slices.Clone(provider.records[object.Identity]), func(found record.Record) bool {
		if !r.selected(object, found) {
			return true
		}
		if d.isPurged(object) {
			return found.ID != object.Identity || isOn(found.Properties[protectedField])
		}
		// What is wanted under its own name does not go because of another one.
		return isAbsent(object) && found.ID != object.Identity && d.claimed[fateKey(family(object.Type), found.ID, false)] > 0
	})
}

// selected tells apart records of one name. One that says nothing of a parameter fits any value.
func (r *rules) selected(object *plan.Object, found record.Record) bool {
	if parameter := field(object.Type, found, remainsField); parameter != "" && (!isAbsent(object) || !object.Parameters.Has(parameter)) {
		return false
	}
	return !slices.ContainsFunc(r.selects, func(name string) bool {
		return found.Properties.Has(name) && !slices.Contains(found.Properties[name], object.Parameters.Get(name))
	})
}

func (d *driver) isPurged(object *plan.Object) bool {
	_, declared := d.declared[object]
	return !declared
}

// decide says what the object needs; the action is empty if that is nothing.
func (d *driver) decide(object *plan.Object, r *rules, found []record.Record) change {
	c := change{object: object, found: found}
	for _, name := range r.selects {
		c.selection = append(c.selection, object.Parameters.Get(name))
	}
	switch absent := isAbsent(object); {
	case r.members != "":
		d.decideMembers(&c, r)
	case absent && len(found) > 0:
		c.action = destroy
	case absent:
	case len(found) == 0:
		c.action = create
	default:
		if i := slices.IndexFunc(found, func(one record.Record) bool { return len(r.compare(object, one)) == 0 }); i >= 0 {
			c.found = found[i : i+1]
			break
		}
		c.action, c.differences = flush, r.compare(object, found[0])
	}
	return c
}

func (d *driver) decideMembers(c *change, r *rules) {
	var has []string
	if len(c.found) > 0 {
		has = c.found[0].Properties[r.members]
	}
	absent := isAbsent(c.object)
	c.members = slices.DeleteFunc(r.wantedMembers(c.object), func(member string) bool {
		spared := d.isPurged(c.object) && d.claimed[memberKey(c.object.Type, c.object.Identity, member)] > 0
		return spared || slices.Contains(has, member) != absent
	})
	if len(c.members) == 0 {
		return
	}
	c.action = create
	after := slices.Concat(has, c.members)
	if absent {
		c.action = destroy
		after = slices.DeleteFunc(after, func(member string) bool { return slices.Contains(c.members, member) })
	}
	c.differences = []record.Difference{{Property: r.members, Old: has, New: after}}
}

// compare lists the properties that differ after both sides are normalised.
func (r *rules) compare(object *plan.Object, found record.Record) []record.Difference {
	wanted := object.Type.Properties(object.Parameters)
	for name, values := range wanted {
		if len(values) == 0 {
			wanted[name] = []string{"yes"}
		}
	}
	differences := slices.DeleteFunc(found.Compare(wanted), func(difference record.Difference) bool {
		return agrees(object.Type, difference) || slices.Contains(r.glob, difference.Property) && matchesGlob(difference)
	})
	state, flaw := object.Parameters.Get("state"), field(object.Type, found, flawField)
	if flaw == "" && slices.Contains(r.states, state) && !slices.Contains(found.Properties["state"], state) {
		flaw = "present"
	}
	if flaw != "" {
		differences = append(differences, record.Difference{Property: "state", Old: []string{flaw}, New: []string{state}})
	}
	for _, name := range r.everyRun {
		if object.Parameters.Has(name) {
			differences = append(differences, record.Difference{Property: name, New: object.Parameters[name]})
		}
	}
	return differences
}

func matchesGlob(difference record.Difference) bool {
	return difference.New[0] == "" || slices.ContainsFunc(difference.Old, func(found string) bool {
		return glob.Match(difference.New[0], found)
	})
}

func agrees(kind *types.Type, difference record.Difference) bool {
	attribute, found := kind.Attribute(difference.Property), difference.Old
	switch {
	case attribute.Kind == types.KindFlag:
		return isOn(found)
	case len(found) == 0:
		return slices.Equal(difference.New, []string{""})
	}
	normal := make([]string, len(found))
	for i, value := range found {
		normal[i] = value
		if one, err := kind.Normalize(cconfig.Parameters{attribute.Name: {value}}, nil); err == nil {
			normal[i] = one.Get(attribute.Name)
		}
	}
	if attribute.Multiple {
		return slices.Equal(normal, difference.New)
	}
	// A record may spell one value in several ways, such as a name and a number.
	return slices.Contains(normal, difference.New[0]) || slices.Contains(found, difference.New[0])
}

func isOn(found []string) bool {
	return len(found) > 0 && !slices.Contains([]string{"no", "false", "off", "0"}, strings.ToLower(found[0]))
}
