package report

import (
	"fmt"
	"io"
	"os"

	"golang.org/x/sys/unix"
	"golang.org/x/term"
)

// statusLine is the last line of a terminal, rewritten as the run goes on.
// Only the console's goroutine uses it.
type statusLine struct {
	terminal *os.File
	text     func() string
	shown    string
}

// newStatusLine returns nil unless w is a terminal.
func newStatusLine(w io.Writer, text func() string) *statusLine {
	if !IsTerminal(w) {
		return nil
	}
	return &statusLine{terminal: w.(*os.File), text: text}
}

// IsTerminal reports whether w is a terminal that knows escape sequences.
func IsTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}

const eraseLine = "\r\x1b[K"

func (s *statusLine) draw() {
	text := []rune(s.text())
	// A line that wraps could not be erased.
	if width, _, err := term.GetSize(int(s.terminal.Fd())); err == nil && width > 2 && len(text) > width-2 {
		text = text[:width-2]
	}
	if string(text) == s.shown || s.prompting() {
		return
	}
	s.shown = string(text)
	fmt.Fprint(s.terminal, eraseLine+s.shown+" ")
}

func (s *statusLine) erase() {
	if s.shown != "" && !s.prompting() {
		fmt.Fprint(s.terminal, eraseLine)
	}
	s.shown = ""
}

// prompting reports whether a password is being asked for, by this process or
// by a child. The prompt is then on the status line's row and must stay.
func (s *statusLine) prompting() bool {
	settings, err := unix.IoctlGetTermios(int(s.terminal.Fd()), getTermios)
	return err == nil && settings.Lflag&unix.ECHO == 0
}
