package stages

import (
	"slices"

	"cdist/internal/plan"
	"cdist/internal/script"
)

const (
	fewestInShortcut = 3
	// mostInShortcut keeps its command lines short, and an interrupt from waiting.
	mostInShortcut = 100
)

// addShortcuts lets runs of simple steps share their processes on the target.
func addShortcuts(parts []script.Part, steps []*step) {
	for first := 0; first < len(steps); {
		var simple []plan.Simple
		ranks, notes := map[*step]int{}, ""
		for i := first; i < len(steps) && len(simple) < mostInShortcut && !parts[i].Sensitive && joinsShortcut(steps[i], ranks); i++ {
			ranks[steps[i]] = steps[i].code.Simple.Rank()
			simple, notes = append(simple, steps[i].code.Simple), notes+steps[i].notes()
		}
		if len(simple) >= fewestInShortcut {
			parts[first].Shortcut, parts[first].ShortcutParts = notes+simple[0].Shortcut(simple), len(simple)
		}
		first += max(len(simple), 1)
	}
}

// joinsShortcut reports whether the shortcut's own order keeps the step after
// those of its members that it must follow.
func joinsShortcut(s *step, ranks map[*step]int) bool {
	return s.code.Simple != nil && !slices.ContainsFunc(s.predecessors(), func(earlier *step) bool {
		rank, member := ranks[earlier]
		return member && rank >= s.code.Simple.Rank()
	})
}
