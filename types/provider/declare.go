package provider

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"cdist/internal/plan"
	"cdist/types"
)

// family is the type that holds the providers, so that __package and
// __package_apt claim the same package.
func family(kind *types.Type) string {
	return filepath.Base(filepath.Dir(filepath.Dir(kind.Providers[0].Dir)))
}

func recordKey(kind *types.Type, identity string) string { return family(kind) + " " + identity }

func memberKey(kind *types.Type, identity, member string) string {
	return recordKey(kind, identity) + " in " + member
}

// fateKey is held by every object that wants the named record there, or gone.
// An edge to such a key thus takes its direction from the object at its far end.
func fateKey(family, name string, absent bool) string {
	return fmt.Sprintf("record %s %q, absent %t", family, name, absent)
}

func (d *driver) Declare(object *plan.Object) (plan.Relations, error) {
	r, err := d.rulesOf(object.Type)
	if err != nil || r.delegates(object) {
		return plan.Relations{}, err
	}
	if strings.Contains(object.Identity, "\n") {
		return plan.Relations{}, fmt.Errorf("the name %q holds a line break; declare one object for each name", object.Identity)
	}
	if _, err := d.choose(object.Type, object.Parameters); err != nil {
		return plan.Relations{}, err
	}
	relations := plan.Relations{Claims: r.claims(object), SkipManifest: r.delegate != ""}
	for _, e := range r.needs {
		for _, name := range e.values(object) {
			relations.After = append(relations.After, fateKey(e.typeName, name, false))
			relations.Before = append(relations.Before, fateKey(e.typeName, name, true))
		}
	}
	others := &relations.After
	if isAbsent(object) {
		others = &relations.Before
	}
	for _, e := range r.after {
		for _, name := range e.values(object) {
			*others = append(*others, e.typeName+"/"+name)
		}
	}
	d.declared[object] = relations.Claims
	for _, claim := range relations.Claims {
		d.claimed[claim.Key]++
	}
	return relations, nil
}

func (d *driver) Retract(object *plan.Object) {
	for _, claim := range d.declared[object] {
		d.claimed[claim.Key]--
	}
	delete(d.declared, object)
}

// delegates reports whether the type's manifest stands in for the providers.
func (r *rules) delegates(object *plan.Object) bool {
	return r.delegate != "" && object.Parameters.Has(r.delegate)
}

func (r *rules) claims(object *plan.Object) []plan.Claim {
	kind, want := object.Type, "present"
	if isAbsent(object) {
		want = "absent"
	}
	var claims []plan.Claim
	if r.members != "" {
		for _, member := range r.wantedMembers(object) {
			claims = append(claims, plan.Claim{Key: memberKey(kind, object.Identity, member), Want: want})
		}
	} else {
		claims = append(claims, plan.Claim{Key: recordKey(kind, object.Identity), Want: want + describeProperties(object)})
	}
	names := []string{object.Identity}
	for _, parameter := range r.knownAs {
		names = append(names, object.Parameters[parameter]...)
	}
	for _, name := range unique(names) {
		claims = append(claims, plan.Claim{Key: fateKey(family(kind), name, isAbsent(object))})
	}
	return claims
}

func describeProperties(object *plan.Object) (text string) {
	if isAbsent(object) {
		return ""
	}
	properties := object.Type.Properties(object.Parameters)
	for _, name := range properties.Names() {
		switch value := strings.Join(properties[name], " "); {
		case object.Type.Attribute(name).Kind == types.KindFlag:
			text += ", --" + name
		case value != "" || object.Type.Attribute(name).Default == nil:
			text += fmt.Sprintf(", --%s %q", name, value)
		}
	}
	return text
}

func (r *rules) wantedMembers(object *plan.Object) []string {
	return unique(slices.DeleteFunc(slices.Clone(object.Parameters[r.members]), func(member string) bool { return member == "" }))
}

func unique(values []string) []string { return slices.Compact(slices.Sorted(slices.Values(values))) }

func (e edge) values(object *plan.Object) []string {
	if e.parameter == identityWord {
		return []string{object.Identity}
	}
	return object.Parameters[e.parameter]
}
