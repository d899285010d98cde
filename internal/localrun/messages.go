package localrun

import (
	"bytes"
	"io"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"cdist/cconfig"
)

// shellMessages passes on a manifest's stderr with the user's files named in
// place of their copies. Shells write a name in one piece.
type shellMessages struct {
	out    io.Writer
	tracer *tracer
	own    string // the manifest's copy
	named  string // its $0
	tail   []byte
}

const tailSize = 4096

func (m *shellMessages) Write(p []byte) (int, error) {
	text := p
	if bytes.Contains(p, []byte(m.tracer.prefix)) {
		text = []byte(m.restoreNames(string(p)))
	}
	m.tail = append(m.tail, text[max(0, len(text)-tailSize):]...)
	m.tail = m.tail[max(0, len(m.tail)-tailSize):]
	_, err := m.out.Write(text)
	return len(p), err
}

func (m *shellMessages) restoreNames(message string) string {
	// Most shells give $0 and then the sourced file, here the same. BusyBox writes the two apart.
	if m.own != "" {
		if bytes.HasSuffix(m.tail, []byte(m.named+": ")) {
			message = strings.TrimPrefix(message, m.own+": ")
		}
		message = strings.NewReplacer(": "+m.own+": ", ": ", m.named+": "+m.own+"[", m.named+"[").Replace(message)
	}
	return regexp.MustCompile(regexp.QuoteMeta(m.tracer.prefix)+`\d+`).ReplaceAllStringFunc(message, func(path string) string {
		return m.tracer.file(strings.TrimPrefix(path, m.tracer.prefix))
	})
}

var notFoundPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)(?:^|: )([^:\n]+): (?:line )?(\d+): (?:([^:\n]+): )?(__[\w.-]+): (?:(?:command )?not found|Permission denied)$`)
})

// notFound recognises a message about a "__x" that no annotation could
// foresee, because the name was computed or the script ran as it is.
// "Permission denied" is about an unreadable directory on PATH.
func (m *shellMessages) notFound(script string) *ExitError {
	match := notFoundPattern().FindSubmatch(m.tail)
	if match == nil {
		return nil
	}
	at := cconfig.Position{File: string(match[1])}
	at.Line, _ = strconv.Atoi(string(match[2]))
	if inner := string(match[3]); inner == "eval" {
		at = cconfig.Position{File: script} // the line counts from the start of the string
	} else if inner != "" {
		at.File = inner
	}
	if at.File == m.named {
		at.File = script
	}
	return &ExitError{Status: statusNotFound, Position: at, UnknownCommand: string(match[4])}
}
