package plan

import (
	"maps"

	"cdist/cconfig"
	"cdist/types"
)

// Schema shows a type to the tree and the merge rules.
type Schema struct{ Type *types.Type }

// Multiple reports whether the parameter may be repeated.
func (s Schema) Multiple(parameter string) bool {
	attribute := s.Type.Attribute(parameter)
	return attribute != nil && attribute.Multiple
}

// Sensitive reports whether the parameter's values must not be shown.
func (s Schema) Sensitive(parameter string) bool {
	attribute := s.Type.Attribute(parameter)
	return attribute != nil && attribute.Sensitive
}

// Filter completes the parameters for Driver.List with the fixed defaults of those
// that only say where to look, such as the file.
func Filter(kind *types.Type, given cconfig.Parameters) cconfig.Parameters {
	filter := maps.Clone(given)
	for _, attribute := range kind.Attributes {
		if !filter.Has(attribute.Name) && !attribute.Property && attribute.Default != nil {
			filter[attribute.Name] = attribute.Default
		}
	}
	return filter
}

// Narrow limits a filter to the record with this identity.
func Narrow(filter cconfig.Parameters, identity string) { filter["id"] = []string{identity} }

// MakeAbsent turns the parameters of a driver's object into those that remove it.
func MakeAbsent(parameters cconfig.Parameters) { parameters["state"] = []string{"absent"} }
