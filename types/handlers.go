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
	t.addHandlers(scripts)
	builtin := []string{"concat", "merge", "ignore"}
	if scripts[name] == "" && !slices.Contains(builtin, name) {
		return "", fmt.Errorf("there is no conflict handler %q; use one of %s, or add conflicthandler/%s to the site or to %s",
			name, strings.Join(append(slices.Sorted(maps.Keys(scripts)), builtin...), ", "), name, t.Name)
	}
	return scripts[name], nil
}

func (t *Type) addHandlers(scripts map[string]string) {
	if t.Parent != nil {
		t.Parent.addHandlers(scripts)
	}
	for _, script := range t.handlers {
		scripts[filepath.Base(script)] = script
	}
}
