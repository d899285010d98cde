package hiera

import (
	"strings"

	"cdist/internal/value"
)

// interpolate replaces the %{...} tokens in a value's strings and keys. What it
// puts in their place is never scanned again.
func (r *resolver) interpolate(v value.Value) (value.Value, error) {
	return r.rewrite(v, r.expandScalar)
}

// interpolateVariables is interpolate for settings, which steer lookups and so cannot use them.
func (r *resolver) interpolateVariables(v value.Value) (value.Value, error) {
	return r.rewrite(v, func(t text) (value.Value, error) {
		s, err := t.expand(func(p part) (string, error) {
			if p.method != scope {
				return "", t.at.Errorf("%%{%s(...)} cannot be used in options; use a variable such as %%{facts.NAME}", p.method)
			}
			return r.view.text(p.argument, t.at)
		})
		return value.String(s), err
	})
}

func (r *resolver) rewrite(v value.Value, expand func(text) (value.Value, error)) (result value.Value, err error) {
	at := v.Position()
	if err := r.grow(nodeBytes+len(v.Text()), at); err != nil {
		return v, err
	}
	switch {
	case v.Kind() == value.Sequence:
		items := make([]value.Value, len(v.Items()))
		for i, item := range v.Items() {
			if items[i], err = r.rewrite(item, expand); err != nil {
				return v, err
			}
		}
		return value.List(items...).At(at), nil
	case v.Kind() == value.Mapping:
		pairs := make([]value.Pair, len(v.Pairs()))
		for i, pair := range v.Pairs() {
			key, err := r.rewrite(value.String(pair.Key).At(pair.Value.Position()), expand)
			if err != nil {
				return v, err
			}
			if key.Kind() != value.Scalar {
				return v, key.Position().Errorf("the key %s is %s, not text", pair.Key, key.Kind())
			}
			pairs[i].Key = key.Text()
			if pairs[i].Value, err = r.rewrite(pair.Value, expand); err != nil {
				return v, err
			}
		}
		return value.Map(pairs...).At(at), nil
	case strings.Contains(v.Text(), "%{"):
		t, err := parseText(v)
		if err != nil {
			return v, err
		}
		result, err = expand(t)
		return result.At(at), err
	}
	return v, nil
}

func (r *resolver) expandScalar(t text) (value.Value, error) {
	if t.parts[0].method == alias {
		return r.referredTo(t.parts[0], t.at)
	}
	s, err := t.expand(func(p part) (string, error) {
		if p.method == scope {
			s, err := r.view.text(p.argument, t.at)
			if err != nil {
				return "", err
			}
			r.note("        %%{%s} is %q", p.argument, s)
			return s, r.grow(len(s), t.at)
		}
		v, err := r.referredTo(p, t.at)
		if v.Kind() == value.Sequence || v.Kind() == value.Mapping {
			return "", t.at.Errorf("%q is %s, which cannot stand in text; use %%{alias('%s')} as the whole value", p.argument, v.Kind(), p.argument)
		}
		return v.Text(), err
	})
	return value.String(s), err
}

// referredTo returns the value of the key that a lookup or alias token names.
func (r *resolver) referredTo(p part, at value.Position) (value.Value, error) {
	key, err := splitVariable(p.argument)
	if err != nil {
		return value.Value{}, at.Errorf("%w", err)
	}
	result, err := r.dig(key, Merge{}, at)
	if err != nil {
		return value.Value{}, err
	}
	if !result.Found {
		return value.Value{}, at.Errorf("%%{%s('%s')}: no value for this key; give it one, if only '', in a common level", p.method, p.argument)
	}
	r.note("        %%{%s('%s')} comes from %s", p.method, p.argument, result.Origin)
	return result.Value, nil
}
