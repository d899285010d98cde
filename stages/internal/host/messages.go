package host

import "cdist/cconfig"

// Messages is $__global/messages, which is also every script's $__messages_in:
// nothing is added while a script that may read it runs.
type Messages struct {
	global  cconfig.Dir
	lines   []string
	senders map[string]bool
	// written counts the lines that are in the file.
	written int
}

func (m *Messages) path() string { return m.global.Path("messages") }

// Add takes the lines of one sender, or with no sender, lines that name theirs.
func (m *Messages) Add(sender string, lines []string) {
	if m.senders == nil {
		m.senders = map[string]bool{}
	}
	for _, line := range lines {
		if sender != "" {
			m.senders[sender], line = true, sender+":"+line
		}
		// A name may hold colons, so any of them may be its end.
		for i := 0; sender == "" && i < len(line); i++ {
			if line[i] == ':' {
				m.senders[line[:i]] = true
			}
		}
		m.lines = append(m.lines, line)
	}
}

// Sent reports whether the object has left a message.
func (m *Messages) Sent(object string) bool { return m.senders[object] }

// Flush brings the file up to date.
func (m *Messages) Flush() error {
	lines := m.lines[m.written:]
	m.written = len(m.lines)
	return m.global.Append("messages", lines...)
}
