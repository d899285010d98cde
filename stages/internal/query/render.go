package query

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"cdist/conf/hiera"
	"cdist/conf/templates"
	"cdist/internal/value"
)

type templateFile struct{ path, content string }

// Render returns a template's output. A relative path starts at the scope's Dir.
func (s *Service) Render(ctx context.Context, scope Scope, path string) ([]byte, error) {
	if !filepath.IsAbs(path) {
		path = filepath.Join(scope.Dir, path)
	}
	t, err := s.template(path)
	if err != nil {
		return nil, err
	}
	return s.fill(ctx, scope, t)
}

func (s *Service) fill(ctx context.Context, scope Scope, t *templates.Template) ([]byte, error) {
	output, err := t.Render(ctx, templates.Sources{
		Fact: func(name string) (value.Value, error) {
			if v, ok := scope.fact(name); ok {
				return v, nil
			}
			return value.Value{}, &templates.Missing{Reason: noFact(scope, name)}
		},
		Lookup: func(key, merge string) (value.Value, error) { return s.templateLookup(ctx, scope, key, merge) },
		Param:  scope.parameter,
		Call:   func(name string, args []string) ([]byte, error) { return s.call(ctx, scope, name, args, nil) },
	})
	if err == nil && scope.OnRendered != nil {
		scope.OnRendered(output)
	}
	return output, err
}

// template reads the file each time, since a manifest may write it anew, but parses the same content only once.
func (s *Service) template(path string) (*templates.Template, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the template: %w", err)
	}
	return s.templates.Get(templateFile{path, string(content)}, func() (*templates.Template, error) { return templates.Parse(path, content) })
}

func (s *Service) templateLookup(ctx context.Context, scope Scope, key, merge string) (v value.Value, err error) {
	var q hiera.Query
	if merge != "" {
		if q.Merge.Strategy, err = hiera.ParseStrategy(merge); err != nil {
			return v, fmt.Errorf("%w; for a default, write lookup %q | default VALUE", err, key)
		}
	}
	result, err := s.lookup(ctx, scope, key, q)
	if err == nil && !result.Found {
		err = &templates.Missing{Reason: s.NoKey(scope, key)}
	}
	return result.Value, err
}

// parameter returns true for a flag, and a list for a parameter that was given several times.
func (scope Scope) parameter(name string) (value.Value, error) {
	values, ok := scope.Parameters[name]
	switch {
	case !ok && scope.Type == "":
		return value.Value{}, &templates.Missing{Reason: fmt.Sprintf("no parameter %q, since the template is not rendered by a type", name)}
	case !ok:
		// Being absent is how a flag says false.
		return value.Value{}, &templates.Missing{Reason: fmt.Sprintf("%s/%s has no parameter %q", scope.Type, scope.ObjectID, name), Optional: true}
	case len(values) == 0:
		return value.Bool(true), nil
	case len(values) == 1:
		return value.String(values[0]), nil
	}
	return value.Strings(values...), nil
}
