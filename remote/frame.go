package remote

import (
	"bytes"
	"crypto/rand"
	"errors"
	"io"
	"strconv"
	"strings"
	"unicode"

	"cdist/internal/bounded"
)

// newMarker returns a plain shell word that no output contains by chance.
func newMarker() string { return "@" + rand.Text()[:19] }

// frame is the line that follows a marker.
type frame struct {
	status int
	detail string
}

// pid reads the detail of a shell's first frame, and is 0 for any other.
func (f frame) pid() int64 {
	pid, err := strconv.ParseUint(f.detail, 10, 31)
	if err != nil {
		return 0
	}
	return int64(pid)
}

var errGarbled = errors.New("the target's reply is garbled")

const maxFrameLine = 64

// frameReader splits a stream at markers.
type frameReader struct {
	source  io.Reader
	marker  []byte
	storage []byte
	pending []byte // the part of storage that was read but not consumed
}

func newFrameReader(source io.Reader, marker string) *frameReader {
	return &frameReader{source: source, marker: []byte(marker), storage: make([]byte, 16<<10)}
}

// next copies what precedes the next frame to w, as it arrives.
func (r *frameReader) next(w io.Writer) (frame, error) {
	for {
		at := bytes.Index(r.pending, r.marker)
		found := at >= 0
		if !found {
			at = len(r.pending) - overlap(r.pending, r.marker)
		}
		if at > 0 {
			if _, err := w.Write(r.pending[:at]); err != nil {
				return frame{}, &sinkError{err}
			}
			r.pending = r.pending[at:]
		}
		if found {
			line, rest, complete := bytes.Cut(r.pending[len(r.marker):], []byte("\n"))
			if len(line) > maxFrameLine {
				return frame{}, errGarbled
			}
			if complete {
				r.pending = rest
				return parseFrame(string(line))
			}
		}
		kept := copy(r.storage, r.pending)
		n, err := r.source.Read(r.storage[kept:])
		r.pending = r.storage[:kept+n]
		if n == 0 && err != nil {
			_, _ = w.Write(r.pending) // the end of the stream is the error to report
			r.pending = nil
			return frame{}, err
		}
	}
}

// Read gives the raw stream after the last frame.
func (r *frameReader) Read(p []byte) (int, error) {
	if len(r.pending) == 0 {
		return r.source.Read(p)
	}
	n := copy(p, r.pending)
	r.pending = r.pending[n:]
	return n, nil
}

// overlap returns the length of the longest end of data that begins marker.
func overlap(data, marker []byte) int {
	for n := min(len(data), len(marker)-1); n > 0; n-- {
		if bytes.HasSuffix(data, marker[:n]) {
			return n
		}
	}
	return 0
}

func parseFrame(line string) (frame, error) {
	number, detail, _ := strings.Cut(strings.TrimPrefix(line, " "), " ")
	status, err := strconv.ParseUint(number, 10, 16)
	if err != nil {
		return frame{}, errGarbled
	}
	return frame{int(status), detail}, nil
}

// sinkError is a failure to keep output, as opposed to a failure to get it.
type sinkError struct{ error }

func (e *sinkError) Unwrap() error { return e.error }

// tail is the end of a program's output, which it shows in printable form.
type tail struct{ bounded.Buffer }

func (t *tail) String() string { return printable(t.Buffer.String()) }

// newComplaint collects stderr for an error message.
func newComplaint() *tail { return &tail{bounded.Buffer{Limit: 2 << 10}} }

// printable makes a target's words safe to show on a terminal.
func printable(text string) string {
	return strings.TrimSpace(strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, text))
}

// said formats a program's complaint as the end of an error message.
func said(complaint string) string {
	if complaint == "" {
		return ""
	}
	return ": " + complaint
}
