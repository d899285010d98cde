package host

import (
	"slices"
	"strings"

	"cdist/cconfig"
)

// Messages is $__global/messages, which is also every script's $__messages_in:
// nothing is added while a script that may read it runs.
type Messages struct {
	global cconfig.Dir
	lines  []string
	// written counts the lines that are in the file.
	written int
}

func (m *Messages) path() string { return m.global.Path("messages") }

// Add takes the lines of one sender, or with no sender, lines that name theirs.
func (m *Messages) Add(sender string, lines []string) {
	if sender != "" {
		sender += ":"
	}
	for _, line := range lines {
		m.lines = append(m.lines, sender+line)
	}
}

// Sent reports whether the object has left a message.
func (m *Messages) Sent(object string) bool {
	prefix := object + ":"
	return slices.ContainsFunc(m.lines, func(line string) bool { return strings.HasPrefix(line, prefix) })
}

// Flush brings the file up to date.
func (m *Messages) Flush() error {
	lines := m.lines[m.written:]
	m.written = len(m.lines)
	return m.global.Append("messages", lines...)
}
