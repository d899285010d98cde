package stages

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"

	"cdist/cconfig"
)

// messageLog is $__global/messages, which is also every script's $__messages_in:
// nothing is added while a script that reads it runs.
type messageLog struct {
	global    cconfig.Dir
	unwritten []string
	outboxes  atomic.Int64
}

func (m *messageLog) path() string { return m.global.Path("messages") }

func (m *messageLog) add(sender string, lines []string) {
	for _, line := range lines {
		m.unwritten = append(m.unwritten, sender+":"+line)
	}
}

func (m *messageLog) flush() error {
	lines := m.unwritten
	m.unwritten = nil
	return m.global.Append("messages", lines...)
}

// runWithMessages runs a script that may write $__messages_out, and returns
// those lines. The file is made beforehand only for a script that mentions it.
func (r *run) runWithMessages(script localScript, mentioned bool) (output, []string, error) {
	outbox := filepath.Join(r.dir.Scratch, "messages."+strconv.FormatInt(r.messages.outboxes.Add(1), 10))
	if mentioned {
		if err := os.WriteFile(outbox, nil, 0o600); err != nil {
			return output{}, nil, err
		}
	}
	script.Env = append(script.Env, "__messages_in="+r.messages.path(), "__messages_out="+outbox)
	result, runErr := r.runLocal(r.ctx, script)
	content, err := os.ReadFile(outbox)
	if errors.Is(err, fs.ErrNotExist) {
		return result, nil, runErr
	}
	var lines []string
	for line := range strings.Lines(string(content)) {
		lines = append(lines, strings.TrimSuffix(line, "\n"))
	}
	return result, lines, firstError(runErr, err, os.Remove(outbox))
}
