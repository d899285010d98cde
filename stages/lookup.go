package stages

import (
	"fmt"
	"maps"

	"cdist/cconfig"
	"cdist/internal/plan"
	"cdist/internal/query"
	"cdist/internal/value"
	"cdist/types"
)

// lookUpParameter takes an omitted parameter from the site's data. An inherited
// one is also found under the name of the ancestor that has it.
func (r *run) lookUpParameter(d *cconfig.Declaration, kind *types.Type, attribute *types.Attribute, scope query.Scope) error {
	for owner := kind; owner != nil && owner.Attribute(attribute.Name) != nil; owner = owner.Parent {
		found, origin, ok, err := r.data.Parameter(r.ctx, scope, owner.Name, attribute.Name)
		if err != nil {
			return err
		} else if !ok || found.Kind() == value.Null {
			continue
		}
		raw, err := parameterFromData(attribute, found)
		if err == nil {
			r.secrets.learn(kind, raw)
			raw, err = kind.Normalize(raw, r.evaluator(&plan.Object{Name: d.Name, Type: kind, Parameters: d.Given}))
		}
		if err != nil {
			return fmt.Errorf("%w (the value comes from %s)", err, origin)
		}
		if raw.Has(attribute.Name) {
			if d.Origins == nil {
				d.Origins = map[string]string{}
			}
			d.Implied[attribute.Name], d.Origins[attribute.Name] = raw[attribute.Name], origin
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

func (r *run) imply(d *cconfig.Declaration, kind *types.Type) error {
	if r.hasData || kind.HasData || kind.Parent != nil {
		if err := r.reach(); err != nil {
			return err
		}
	}
	object := &plan.Object{Name: d.Name, Type: kind, Parameters: d.Given}
	scope, evaluate := r.scope(object, 0), r.evaluator(object)
	d.Implied = cconfig.Parameters{}
	for _, attribute := range kind.Attributes {
		if !d.Given.Has(attribute.Name) {
			if err := r.lookUpParameter(d, kind, attribute, scope); err != nil {
				return err
			}
		}
	}
	object.Parameters = d.Values().Parameters
	defaults, err := kind.Defaults(d.Name.ID, object.Parameters, evaluate)
	maps.Copy(d.Implied, defaults)
	r.secrets.learn(kind, d.Values().Parameters)
	return err
}
