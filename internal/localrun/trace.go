package localrun

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"cdist/cconfig"
	"cdist/internal/memo"
	"cdist/internal/shell"
)

// A tracer keeps the annotated copies of manifests and of what they source.
type tracer struct {
	prefix string // of each copy's path; the file's number follows
	types  map[string]bool
	copies memo.Map[version, traced]
	checks memo.Map[version, error]

	mu    sync.Mutex
	files []string // by number
}

// A version goes by content, since a manifest may rewrite and source a file
// faster than its time stamp ticks.
type version struct {
	file string
	sum  [sha256.Size]byte
}

type traced struct {
	path string // of the copy; "" if the original runs
	err  error  // from writing it
	usage
}

// commandsOnly turns the shell functions into calls of the real commands.
const commandsOnly = `__cdist_call() { /usr/bin/env "$@"; }; __cdist_tool() { __cdist_tool_command "$@"; }; `

// check is CheckEncoding, which parses a shell script, once for each version.
func (t *tracer) check(file string, text []byte, isShell bool) error {
	if !isShell {
		return CheckEncoding(file, text, false)
	}
	return t.checks.Get(version{file, sha256.Sum256(text)}, func() error { return CheckEncoding(file, text, true) })
}

func (t *tracer) trace(file string, text []byte) traced {
	return t.copies.Get(version{file, sha256.Sum256(text)}, func() traced { return t.write(file, text) })
}

func (t *tracer) write(file string, text []byte) traced {
	t.mu.Lock()
	number := len(t.files)
	t.files = append(t.files, file)
	t.mu.Unlock()
	annotated, usage := annotate(text, number, t.types)
	if annotated == nil {
		return traced{}
	}
	if usage.shadows {
		annotated = append([]byte(commandsOnly), annotated...)
	}
	path := t.prefix + strconv.Itoa(number)
	return traced{path, os.WriteFile(path, annotated, 0o600), usage}
}

// file gives the original of a copy, or "".
func (t *tracer) file(number string) string {
	n, err := strconv.Atoi(number)
	t.mu.Lock()
	defer t.mu.Unlock()
	if err != nil || n < 0 || n >= len(t.files) {
		return ""
	}
	return t.files[n]
}

// position decodes a value of positionVariable; without one, it is the script.
func (t *tracer) position(at, script string) cconfig.Position {
	colon := strings.LastIndexByte(at, ':')
	line, err := strconv.Atoi(at[colon+1:])
	if colon < 0 || err != nil {
		return cconfig.Position{File: script}
	}
	file := t.file(at[:colon])
	if filepath.IsAbs(at) {
		file = at[:colon]
	}
	return cconfig.Position{File: cmp.Or(file, script), Line: line}
}

// readSourced returns nothing for a file that only the shell can read.
func (t *tracer) readSourced(file string) []byte {
	// These directories mean something else in this process.
	for _, prefix := range []string{"/dev/fd/", "/dev/std", "/proc/", t.prefix} {
		if strings.HasPrefix(file, prefix) {
			return nil
		}
	}
	text, _ := readScript(file, true)
	return text
}

// serveSource prints what `.` should read in place of the given file. If it
// fails, the file itself is read, and the shell reports any trouble with that.
func (t *tracer) serveSource(call Call) int {
	// PATH decides on a name without a slash.
	if len(call.Args) == 0 || !strings.Contains(call.Args[0], "/") {
		return 1
	}
	file := call.Args[0]
	if !filepath.IsAbs(file) {
		file = call.Dir + "/" + strings.TrimPrefix(file, "./")
	}
	text := t.readSourced(file)
	var replacement traced
	if refusal := t.check(file, text, true); refusal != nil {
		replacement.path, replacement.err = t.writeScript("printf '%s\\n' " + shell.Quote(refusal.Error()) + " >&2\nexit 1\n")
	} else {
		replacement = t.trace(file, text)
	}
	if replacement.err != nil || replacement.path == "" {
		return 1
	}
	_, _ = io.WriteString(call.Stdout, replacement.path) // fails only if the caller is gone
	return 0
}

// writeScript saves code for a shell to source.
func (t *tracer) writeScript(code string) (string, error) {
	file, err := os.CreateTemp(filepath.Dir(t.prefix), "script-")
	if err != nil {
		return "", err
	}
	defer file.Close()
	_, err = file.WriteString(code)
	return file.Name(), err
}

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
