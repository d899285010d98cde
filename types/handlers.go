package types

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

// Handler finds the conflict handler of a name: among the type's own, its
// ancestors', the site's and the built-in ones, which have no script.
func (l *Library) Handler(t *Type, name string) (script string, err error) {
	scripts := l.site.Entries("conflicthandler")
	for owner := t; owner != nil; owner = owner.Parent {
		for _, script := range owner.handlers {
			if filepath.Base(script) == name {
				return script, nil
			}
			scripts[filepath.Base(script)] = script
		}
	}
	builtin := []string{"concat", "merge", "ignore"}
	if scripts[name] == "" && !slices.Contains(builtin, name) {
		return "", fmt.Errorf("there is no conflict handler %q; use one of %s, or add conflicthandler/%s to the site or to %s",
			name, strings.Join(append(slices.Sorted(maps.Keys(scripts)), builtin...), ", "), name, t.Name)
	}
	return scripts[name], nil
}
