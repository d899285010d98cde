package report

import (
	"fmt"
	"strings"
	"time"
)

// showCommands prints each distinct result of `cdist run` once, below its hosts.
func (t *text) showCommands(groups []*group, total int) {
	b := &block{colored: t.style.ColorStdout}
	var words []string
	counts := map[string]int{}
	for _, g := range groups {
		word, tint := t.outcomeWord(g.outcome), outcomeColor(g.outcome)
		if g.first.Unreachable {
			word = "unreachable"
		} else if g.outcome == HostChanged {
			word, tint = "ok", green
		}
		if counts[word] == 0 {
			words = append(words, word)
		}
		counts[word] += len(g.hosts)
		command := g.first.Command
		if command != nil && command.Status != nil && *command.Status != 0 {
			word += fmt.Sprintf(" (exit status %d)", *command.Status)
		}
		b.line(t.heading("") + b.paint(bold, oneLine(strings.Join(g.hosts, " "))) + ": " + b.paint(tint, word))
		if command != nil {
			b.quote(indent, plain, command.Stdout)
			b.quote(indent+"stderr| ", plain, command.Stderr)
		}
	}
	if total > 1 {
		for i, word := range words {
			words[i] = fmt.Sprintf("%d %s", counts[word], word)
		}
		b.line(t.heading("") + b.paint(bold, count(total, "host")+": "+strings.Join(words, ", ")) + " (" + seconds(time.Since(t.tally.started)) + ")")
	}
	t.console.data(b.String())
}
