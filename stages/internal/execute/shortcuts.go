package execute

import (
	"slices"

	"cdist/internal/plan"
	"cdist/internal/script"
	"cdist/stages/internal/queue"
)

const (
	fewestInShortcut = 3
	// mostInShortcut keeps its command lines short, and an interrupt from waiting.
	mostInShortcut = 100
)

// addShortcuts lets runs of simple steps share their processes on the target.
func addShortcuts(parts []script.Part, steps []*queue.Step) {
	for first := 0; first < len(steps); {
		var simple []plan.Simple
		ranks, notes := map[int]int{}, ""
		for i := first; i < len(steps) && len(simple) < mostInShortcut && !parts[i].Sensitive && joinsShortcut(steps[i], ranks); i++ {
			ranks[steps[i].Number] = steps[i].Code.Simple.Rank()
			simple, notes = append(simple, steps[i].Code.Simple), notes+parts[i].Before
		}
		if len(simple) >= fewestInShortcut {
			parts[first].Shortcut, parts[first].ShortcutParts = notes+simple[0].Shortcut(simple), len(simple)
		}
		first += max(len(simple), 1)
	}
}

// joinsShortcut reports whether the shortcut's own order keeps the step after
// those of its members that it must follow. ranks is by the steps' numbers. A step
// that owes something stays out, since a failed shortcut cannot tell what it has done.
func joinsShortcut(s *queue.Step, ranks map[int]int) bool {
	return s.Code.Simple != nil && !s.Owes && !slices.ContainsFunc(s.After, func(earlier int) bool {
		rank, member := ranks[earlier]
		return member && rank >= s.Code.Simple.Rank()
	})
}
