package host

import "cdist/cconfig"

// Messages is $__global/messages, which is also every script's $__messages_in:
// nothing is added while a script that may read it runs.
type Messages struct {
	global    cconfig.Dir
	unwritten []string
}

func (m *Messages) path() string { return m.global.Path("messages") }

// Add takes the lines of one sender, or with no sender, lines that name theirs.
func (m *Messages) Add(sender string, lines []string) {
	if sender != "" {
		sender += ":"
	}
	for _, line := range lines {
		m.unwritten = append(m.unwritten, sender+line)
	}
}

// Flush brings the file up to date.
func (m *Messages) Flush() error {
	lines := m.unwritten
	m.unwritten = nil
	return m.global.Append("messages", lines...)
}
