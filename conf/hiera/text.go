package hiera

import (
	"slices"
	"strings"

	"cdist/internal/value"
)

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
