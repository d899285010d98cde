package hiera

import (
	"bytes"
	"strings"

	"cdist/internal/value"
)

// question is one call of a back end's function. A data_hash function is asked for no key.
type question struct {
	source *source
	key    string
}

type answer struct {
	value value.Value
	found bool
}

// fetch returns what one source holds for a key, not yet interpolated.
func (r *resolver) fetch(s *source, key string) (v value.Value, found bool, err error) {
	switch {
	case s.absent:
	case !s.level.callsFunction():
		v, found = s.data.Get(key)
	case s.level.style == lookupKey:
		a, err := r.ask(question{s, key})
		return a.value.At(value.Position{File: s.String()}), a.found, err
	default:
		a, err := r.ask(question{source: s})
		v, found = a.value.Get(key)
		return v.At(value.Position{File: s.String()}), found, err
	}
	return v, found, nil
}

func (r *resolver) ask(q question) (answer, error) {
	if known, ok := r.view.answers.get(q); ok {
		return known, nil
	}
	l := q.source.level
	options, err := r.interpolateVariables(l.options)
	if err != nil {
		return answer{}, err
	}
	pairs := options.Pairs()
	var args []string
	if l.style == lookupKey {
		args = append(args, q.key)
	}
	if location := q.source.location; l.locator != "" {
		name := "path"
		if l.hasURIs() {
			name = "uri"
		}
		args, pairs = append(args, location), append(pairs, value.Pair{Key: name, Value: value.String(location)})
	}
	output, err := r.call(l.backend.Text(), args, append(value.Map(pairs...).JSON(), '\n'))
	var a answer
	if err == nil {
		a, err = parseAnswer(l, output)
	}
	if err != nil {
		return answer{}, l.backend.Position().Errorf("level %q: %w", l.name, err)
	}
	r.view.answers.put(q, a)
	return a, nil
}

// parseAnswer takes a lookup_key function's output as plain text unless it is a
// JSON list, map or string, so that a password such as "a: #b" arrives whole.
func parseAnswer(l *level, output []byte) (answer, error) {
	name := "output of " + l.backend.Text()
	if trimmed := bytes.TrimSpace(output); len(trimmed) > 0 && strings.IndexByte(`[{"`, trimmed[0]) >= 0 {
		if v, err := value.ParseJSON(name, output); err == nil && (l.style == lookupKey || v.Kind() == value.Mapping) {
			return answer{v, true}, nil
		}
	}
	if l.style == lookupKey {
		return answer{value.String(strings.TrimRight(string(output), "\r\n")), len(output) > 0}, nil
	}
	data, err := asData(value.ParseYAML(name, output))
	return answer{data, true}, err
}
