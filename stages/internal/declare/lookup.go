package declare

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"cdist/cconfig"
	"cdist/internal/plan"
	"cdist/internal/value"
	"cdist/types"
)

// lookUp takes an omitted parameter from the site's data. An inherited one is also
// found under the name of the ancestor that has it.
func (d *Declarer) lookUp(ctx context.Context, declaration *cconfig.Declaration, object *plan.Object, attribute *types.Attribute) error {
	kind := object.Type
	for owner := kind; owner != nil && owner.Attribute(attribute.Name) != nil; owner = owner.Parent {
		found, origin, ok, err := d.host.Data.Parameter(ctx, object, owner.Name, attribute.Name)
		if err != nil {
			return err
		} else if !ok || found.Kind() == value.Null {
			continue
		}
		raw, err := parameterFromData(attribute, found)
		if err == nil {
			d.host.Secrets.Learn(declaration.Name, kind, raw)
			raw, err = kind.Normalize(raw, d.host.Data.Evaluator(ctx, object))
		}
		if err != nil {
			return fmt.Errorf("%w (the value comes from %s)", err, origin)
		}
		if raw.Has(attribute.Name) {
			if declaration.Origins == nil {
				declaration.Origins = map[string]string{}
			}
			declaration.Implied[attribute.Name], declaration.Origins[attribute.Name] = raw[attribute.Name], origin
		}
		return nil
	}
	return nil
}

func parameterFromData(attribute *types.Attribute, found value.Value) (cconfig.Parameters, error) {
	texts, flat := found.Texts()
	switch {
	case attribute.Kind == types.KindFlag:
		on, ok := found.Boolean()
		if text := found.Text(); !ok && text != "true" && text != "false" {
			return nil, fmt.Errorf("--%s is a flag, so its data must be true or false", attribute.Name)
		} else if on || text == "true" {
			return cconfig.Parameters{attribute.Name: {}}, nil
		}
		return nil, nil
	case !flat || found.Kind() == value.Sequence && !attribute.Multiple:
		return nil, fmt.Errorf("--%s cannot take %s; give it a single value, or a list if it is Multiple", attribute.Name, found.Kind())
	case len(texts) == 0:
		return nil, nil
	}
	return cconfig.Parameters{attribute.Name: texts}, nil
}

// imply adds the looked-up values and the defaults to a declaration.
func (d *Declarer) imply(ctx context.Context, declaration *cconfig.Declaration, kind *types.Type) error {
	object := &plan.Object{Name: declaration.Name, Type: kind, Parameters: declaration.Given}
	declaration.Implied = cconfig.Parameters{}
	for _, attribute := range kind.Attributes {
		if !declaration.Given.Has(attribute.Name) && !slices.Contains(declaration.Meta.Unset, attribute.Name) {
			if err := d.lookUp(ctx, declaration, object, attribute); err != nil {
				return err
			}
		}
	}
	object.Parameters = declaration.Values().Parameters
	defaults, err := kind.Defaults(declaration.Name.ID, object.Parameters, d.host.Data.Evaluator(ctx, object))
	maps.Copy(declaration.Implied, defaults)
	values := declaration.Values()
	d.host.Secrets.Learn(declaration.Name, kind, values.Parameters)
	declaration.Meta.Sensitive = declaration.Meta.Sensitive || values.Parameters.Has(kind.Roles().Decrypt) || d.host.Secrets.In(values)
	return err
}
