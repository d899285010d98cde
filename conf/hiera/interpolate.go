package hiera

import (
	"cmp"
	"net/netip"
	"slices"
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
	case strings.Contains(v.Text(), "%{") && !v.IsCiphertext():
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

// method says how a part of a text gets its value.
type method string

const (
	literal method = "literal"
	scope   method = "scope"
	lookup  method = "lookup"
	alias   method = "alias"
)

// text is a string that has been split at its %{...} tokens.
type text struct {
	parts []part
	at    value.Position
}

type part struct {
	method   method
	argument string // the text itself, a variable's name or a key
}

func literalText(s string) text { return text{parts: []part{{literal, s}}} }

func (t text) hasVariables() bool {
	return slices.ContainsFunc(t.parts, func(p part) bool { return p.method == scope })
}

// parseText splits a scalar. As in Puppet, a %{ that is never closed is plain text.
func parseText(scalar value.Value) (text, error) {
	t := text{at: scalar.Position()}
	for rest := scalar.Text(); rest != ""; {
		before, inside, _ := strings.Cut(rest, "%{")
		token, after, closed := strings.Cut(inside, "}")
		if !closed {
			t.parts = append(t.parts, part{literal, rest})
			break
		}
		if before != "" {
			t.parts = append(t.parts, part{literal, before})
		}
		p, err := t.parseToken(strings.TrimSpace(token))
		if err != nil {
			return text{}, err
		}
		t.parts, rest = append(t.parts, p), after
	}
	if len(t.parts) > 1 && slices.ContainsFunc(t.parts, func(p part) bool { return p.method == alias }) {
		return text{}, t.at.Errorf("%%{alias(...)} must be the whole value; inside other text, use %%{lookup(...)}")
	}
	return t, nil
}

func (t text) parseToken(token string) (part, error) {
	if name := strings.Trim(token, `"'`); name == "" || name == "::" {
		return part{literal, ""}, nil
	}
	p := part{scope, token}
	if name, rest, isCall := strings.Cut(token, "("); isCall && !strings.ContainsAny(name, `"'`) {
		quoted, closed := strings.CutSuffix(rest, ")")
		quoted = strings.TrimSpace(quoted)
		if !closed || len(quoted) < 2 || quoted[0] != quoted[len(quoted)-1] || quoted[0] != '"' && quoted[0] != '\'' {
			return p, t.at.Errorf("malformed %%{%s}: quote the argument, as in %%{lookup('key')}", token)
		}
		p = part{method(strings.TrimSpace(name)), quoted[1 : len(quoted)-1]}
	}
	switch p.method {
	case literal:
		return p, nil
	case "hiera":
		p.method = lookup
	case scope, lookup, alias:
	default:
		return p, t.at.Errorf("unknown function in %%{%s}: there are lookup, hiera, alias, literal and scope", token)
	}
	if _, err := splitVariable(p.argument); err != nil {
		return p, t.at.Errorf("in %%{%s}: %w", token, err)
	}
	return p, nil
}

// expand joins the parts, with resolve's text for each that is not literal.
func (t text) expand(resolve func(part) (string, error)) (string, error) {
	var out strings.Builder
	for _, p := range t.parts {
		s := p.argument
		if p.method != literal {
			var err error
			if s, err = resolve(p); err != nil {
				return "", err
			}
		}
		out.WriteString(s)
	}
	return out.String(), nil
}

// variables are what %{NAME} can name for one host.
type variables struct {
	host  string
	tags  []string
	facts value.Value
	item  *value.Pair // the current item of mapped_paths
}

func splitVariable(name string) ([]string, error) {
	return value.SplitKey(strings.TrimPrefix(name, "::"))
}

// get returns null for a variable that is not set.
func (vars *variables) get(name string) value.Value {
	segments, err := splitVariable(name)
	if err != nil {
		return value.Value{}
	}
	root, rest := segments[0], segments[1:]
	var v value.Value
	// The controller's own variables come first, so that no fact can pose as one.
	switch {
	case vars.item != nil && root == vars.item.Key:
		v = vars.item.Value
	case root == "trusted":
		v = vars.trusted()
	case root == "clientcert":
		v = value.String(vars.host)
	case root == "tags":
		v = value.Strings(vars.tags...)
	case root == "facts" && len(rest) > 0:
		return vars.fact(rest)
	case root == "facts":
		v = vars.facts
	default:
		if v = vars.fact(segments); v.Kind() == value.Null && root == "environment" {
			return value.String("production")
		}
		return v
	}
	v, _ = v.Walk(rest)
	return v
}

func (vars *variables) trusted() value.Value {
	hostname, domain := vars.host, ""
	if _, err := netip.ParseAddr(vars.host); err != nil {
		hostname, domain, _ = strings.Cut(vars.host, ".")
	}
	return value.Map(
		value.Pair{Key: "certname", Value: value.String(vars.host)},
		value.Pair{Key: "hostname", Value: value.String(hostname)},
		value.Pair{Key: "domain", Value: value.String(domain)})
}

func (vars *variables) fact(segments []string) value.Value {
	if v, ok := vars.facts.Walk(segments); ok {
		return v
	}
	// External and custom facts are stored under a name in lower case.
	segments[0] = strings.ToLower(segments[0])
	if v, ok := vars.facts.Walk(segments); ok {
		return v
	}
	v, _ := vars.facts.Dig(modernName(strings.Join(segments, ".")))
	return v
}

// modernName translates Facter's legacy names, which older hierarchies use.
func modernName(name string) string {
	return cmp.Or(map[string]string{
		"osfamily": "os.family", "operatingsystem": "os.name", "architecture": "os.architecture",
		"operatingsystemrelease": "os.release.full", "operatingsystemmajrelease": "os.release.major",
		"ipaddress": "networking.ip", "hostname": "networking.hostname", "fqdn": "networking.fqdn", "domain": "networking.domain",
	}[name], name)
}

// text returns a variable for use inside a string. As in Puppet, one that is not set is empty.
func (vars *variables) text(name string, at value.Position) (string, error) {
	v := vars.get(name)
	if v.Kind() == value.Sequence || v.Kind() == value.Mapping {
		return "", at.Errorf("%%{%s} is %s, which cannot stand in text; name one of its members, or use mapped_paths for a level", name, v.Kind())
	}
	return v.Text(), nil
}
