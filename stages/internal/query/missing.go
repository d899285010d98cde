package query

import (
	"fmt"
	"strings"

	"cdist/internal/suggest"
	"cdist/internal/value"
)

// noFact says that a fact does not exist, and which one may have been meant.
func noFact(scope Scope, name string) string {
	if scope.Host == "" {
		return fmt.Sprintf("there is no fact %q without --host", name)
	}
	message := fmt.Sprintf("%s has no fact %q", scope.Host, name)
	parent, prefix := scope.Facts, ""
	if dot := strings.LastIndexByte(name, '.'); dot >= 0 {
		parent, _ = scope.Facts.Dig(name[:dot])
		prefix = name[:dot+1]
	}
	var names []string
	for _, pair := range parent.Pairs() {
		names = append(names, pair.Key)
	}
	if closest, ok := suggest.Closest(name[len(prefix):], names); ok {
		message += fmt.Sprintf(" (did you mean %q?)", prefix+closest)
	}
	return message
}

// NoKey says that a key has no value, and why if the site has no data at all.
func (s *Service) NoKey(scope Scope, key string) string {
	message := fmt.Sprintf("no value for the key %q on %s", key, scope.Host)
	if scope.Host == "" {
		message = fmt.Sprintf("no value for the key %q without --host", key)
	}
	segments, _ := value.SplitKey(key)
	if namespace, _, _ := strings.Cut(key, "::"); s.data.IsEmpty(namespace) {
		message += " (no conf dir has a hiera.yaml)"
	} else if len(segments) > 1 && !strings.ContainsAny(key, `"'`) {
		message += " (dots select members; put a key that holds dots in quotes)"
	}
	return message
}
