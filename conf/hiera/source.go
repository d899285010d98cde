package hiera

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"cdist/conf/secrets"
	"cdist/internal/value"
)

// source is one place that a host's keys are sought in: a file or a function.
type source struct {
	level    *level
	location string      // a path or URI; "" for a function that takes none
	absent   bool        // there is no file at the path
	data     value.Value // a file's content
}

func (s *source) String() string {
	if !s.level.callsFunction() {
		return s.location
	}
	return strings.TrimSpace(fmt.Sprintf("function %s %s", s.level.backend.Text(), s.location))
}

func inventorySource(variables value.Value) *source {
	file := variables.Position().File
	return &source{location: file, data: variables, level: &level{
		config: &config{file: file, layer: inventoryLayer}, name: "variables", style: dataHash, backend: value.String(jsonData),
	}}
}

// sources returns the levels' sources for one host, with their files loaded.
func (s *Store) sources(vars *variables, levels ...*level) ([]*source, error) {
	var sources []*source
	for _, l := range levels {
		locations, err := s.locations(l, vars)
		if err != nil {
			return nil, err
		}
		for _, location := range locations {
			found := &source{level: l, location: location}
			if !l.callsFunction() {
				if found.data, err = s.load(dataFile{location, l.backend.Text()}); err != nil {
					return nil, err
				}
				found.absent = found.data.Kind() == value.Null
			} else if l.locator != "" && !l.hasURIs() {
				_, err := os.Stat(location)
				found.absent = isAbsent(err)
			}
			sources = append(sources, found)
		}
	}
	return sources, nil
}

func (s *Store) locations(l *level, vars *variables) ([]string, error) {
	if l.locator == "" {
		return []string{""}, nil
	}
	var locations []string
	for _, vars := range l.scopes(vars) {
		for _, t := range l.locations {
			location, err := l.expand(t, vars)
			if err != nil {
				return nil, err
			}
			if location == "" && !l.hasURIs() {
				continue
			}
			matches := []string{location}
			if l.hasGlobs() {
				if matches, err = s.globs.Get(location, func() ([]string, error) { return matchingFiles(location) }); err != nil {
					return nil, t.at.Errorf("glob %s: %w", location, err)
				}
			}
			locations = append(locations, matches...)
		}
	}
	return locations, nil
}

// scopes returns the variables once for each item of mapped_paths, or else as they are.
func (l *level) scopes(vars *variables) []*variables {
	if l.over == "" {
		return []*variables{vars}
	}
	over := vars.get(l.over)
	items := over.Items()
	if over.Text() != "" {
		items = []value.Value{over}
	}
	for _, pair := range over.Pairs() {
		items = append(items, value.List(value.String(pair.Key), pair.Value))
	}
	scopes := make([]*variables, len(items))
	for i, item := range items {
		with := *vars
		with.item = &value.Pair{Key: l.item, Value: item}
		scopes[i] = &with
	}
	return scopes
}

// expand fills in a location's variables. A path must stay inside the directory
// that is spelled out before its first variable. It gives "" for one that only its
// variables make absolute, as an empty fact does in %{site}/common.yaml: Puppet
// seeks that below the root, and not in the data directory.
func (l *level) expand(location text, vars *variables) (string, error) {
	if l.hasURIs() {
		return location.expand(func(p part) (string, error) { return vars.text(p.argument, location.at) })
	}
	escape := func(s string) string { return s }
	if l.hasGlobs() {
		escape = escapeGlob
	}
	fill := func(p part) (string, error) {
		s, err := vars.text(p.argument, location.at)
		return escape(s), err
	}
	if path, err := location.expand(fill); err != nil || strings.HasPrefix(path, "/") && location.fixedPrefix() == "" {
		return "", err
	}
	full := location
	for _, parent := range []text{l.datadir, literalText(filepath.Dir(l.config.file))} {
		if strings.HasPrefix(full.fixedPrefix(), "/") {
			break
		}
		parts := slices.Clone(parent.parts)
		for i, p := range parts {
			if p.method == literal {
				parts[i].argument = escape(p.argument)
			}
		}
		full.parts = slices.Concat(parts, literalText("/").parts, full.parts)
	}
	path, err := full.expand(fill)
	if err != nil {
		return "", err
	}
	base := filepath.Dir(full.fixedPrefix())
	if inside, err := filepath.Rel(base, path); full.hasVariables() && (err != nil || !filepath.IsLocal(inside)) || strings.ContainsRune(path, 0) {
		return "", location.at.Errorf("the level %q would read %.200q, which is no file under %s; correct the fact that it uses", l.name, path, base)
	}
	return filepath.Clean(path), nil
}

// fixedPrefix returns the text before the first variable.
func (t text) fixedPrefix() string {
	var prefix strings.Builder
	for _, p := range t.parts {
		if p.method != literal {
			break
		}
		prefix.WriteString(p.argument)
	}
	return prefix.String()
}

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
		data, err := r.contentOf(s)
		v, found = data.Get(key)
		return v, found, err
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
	a.value = secrets.MarkCiphertext(a.value)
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
	data, err := asData(value.ParseYAMLWithVault(name, output))
	return answer{data, true}, err
}
