package report

import (
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"
	"golang.org/x/term"
)

// The status line first shows after statusDelay, so that a quick run does not flicker.
const (
	statusDelay    = 400 * time.Millisecond
	statusInterval = 100 * time.Millisecond
)

// console owns the output streams. Writers only queue, and one goroutine
// writes, so that a slow reader holds up no host and blocks never interleave.
type console struct {
	stdout, stderr io.Writer
	status         *statusLine

	mutex sync.Mutex
	queue []piece

	wake, closing, closed chan struct{}
	// err is the first error from stdout. It is read once closed is.
	err error
}

type piece struct {
	diagnostic bool
	text       string
}

// newConsole starts the writer. The status line may be nil.
func newConsole(stdout, stderr io.Writer, status *statusLine) *console {
	c := &console{
		stdout: stdout, stderr: stderr, status: status,
		wake: make(chan struct{}, 1), closing: make(chan struct{}), closed: make(chan struct{}),
	}
	go c.run()
	return c
}

func (c *console) data(text string)       { c.enqueue(piece{false, text}) }
func (c *console) diagnostic(text string) { c.enqueue(piece{true, text}) }

func (c *console) enqueue(p piece) {
	c.mutex.Lock()
	c.queue = append(c.queue, p)
	c.mutex.Unlock()
	select {
	case c.wake <- struct{}{}:
	default:
	}
}

func (c *console) run() {
	defer close(c.closed)
	var redraw <-chan time.Time
	if c.status != nil {
		redraw = time.After(statusDelay)
	}
	for {
		select {
		case <-c.wake:
			c.flush()
		case <-redraw:
			c.status.draw()
			redraw = time.After(statusInterval)
		case <-c.closing:
			c.flush()
			return
		}
	}
}

func (c *console) flush() {
	c.mutex.Lock()
	pieces := c.queue
	c.queue = nil
	c.mutex.Unlock()
	if c.status != nil {
		c.status.erase()
	}
	for _, p := range pieces {
		if p.diagnostic {
			// There is nowhere left to complain about stderr.
			_, _ = io.WriteString(c.stderr, p.text)
		} else if c.err == nil {
			_, c.err = io.WriteString(c.stdout, p.text)
		}
	}
}

// close waits until everything has been written.
func (c *console) close() error {
	close(c.closing)
	<-c.closed
	return c.err
}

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
