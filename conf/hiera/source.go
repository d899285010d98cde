package hiera

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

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
			matches := []string{location}
			if l.hasGlobs() {
				if matches, err = s.globs.get(location, func() ([]string, error) { return matchingFiles(location) }); err != nil {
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
	if over.Kind() == value.Scalar {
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
// that is spelled out before its first variable.
func (l *level) expand(location text, vars *variables) (string, error) {
	if l.hasURIs() {
		return location.expand(func(p part) (string, error) { return vars.text(p.argument, location.at) })
	}
	escape := func(s string) string { return s }
	if l.hasGlobs() {
		escape = escapeGlob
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
	path, err := full.expand(func(p part) (string, error) {
		s, err := vars.text(p.argument, location.at)
		return escape(s), err
	})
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
