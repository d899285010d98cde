// Package lines is the model that line-based formats share: a file as a list of
// lines that keep their own endings. Parse then Bytes gives the same bytes, any
// byte may occur in a line, and no edit costs more on a longer file.
package lines

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
)

// BOM is the byte order mark of UTF-8, which is no part of the first line.
const BOM = "\xef\xbb\xbf"

// spacing is the distance between the ranks of neighbours that have room.
const spacing = 1 << 32

// Line is one line of a File.
type Line struct {
	text string
	// ending is "\n" or "\r\n"; on the last line read it may be "" or "\r".
	ending     string
	number     int
	rank       uint64
	revision   uint32
	prev, next *Line
}

// Text gives the line without its ending.
func (l *Line) Text() string { return l.text }

// HasNewline is false for a last line that does not end in one.
func (l *Line) HasNewline() bool { return l.next != nil || strings.HasSuffix(l.ending, "\n") }

// Next gives the following line, or nil.
func (l *Line) Next() *Line { return l.next }

// Prev gives the preceding line, or nil.
func (l *Line) Prev() *Line { return l.prev }

// Step gives the preceding line if up is set, and else the following one.
func (l *Line) Step(up bool) *Line {
	if up {
		return l.prev
	}
	return l.next
}

// Compare orders lines as they stand in the file.
func (l *Line) Compare(other *Line) int { return cmp.Compare(l.rank, other.rank) }

// Before reports whether l comes earlier in the file than other.
func (l *Line) Before(other *Line) bool { return l.rank < other.rank }

// File is a parsed file.
type File struct {
	path        string
	bom         bool
	newline     string
	first, last *Line
	indexes     []*Index
}

// Parse splits content into lines. It refuses content in which a line is not
// what it seems, such as UTF-16.
func Parse(path string, content []byte) (*File, error) {
	if err := checkEncoding(content); err != nil {
		return nil, fmt.Errorf("%s:1: %w", path, err)
	}
	f := &File{path: path, newline: "\n"}
	var text string
	text, f.bom = strings.CutPrefix(string(content), BOM)
	count := strings.Count(text, "\n")
	if 2*strings.Count(text, "\r\n") > count {
		f.newline = "\r\n"
	}
	all := make([]Line, 0, count+1)
	for raw := range strings.Lines(text) {
		body := strings.TrimSuffix(strings.TrimSuffix(raw, "\n"), "\r")
		all = append(all, Line{text: body, ending: raw[len(body):], number: len(all) + 1})
		f.link(f.last, &all[len(all)-1])
	}
	return f, nil
}

// Bytes gives the content. A last line that had no ending gets one only if
// another line follows it now.
func (f *File) Bytes() []byte {
	var content bytes.Buffer
	if f.bom {
		content.WriteString(BOM)
	}
	for line := range f.All() {
		content.WriteString(line.text)
		switch open := !strings.HasSuffix(line.ending, "\n"); {
		case open && line.next != nil && line.ending == "\r":
			content.WriteString("\r\n")
		case open && (line.next != nil || line.text+line.ending == ""):
			content.WriteString(f.newline)
		default:
			content.WriteString(line.ending)
		}
	}
	return content.Bytes()
}

// Content is Bytes in the form that an editor must have, so that one can embed a File.
func (f *File) Content() ([]byte, error) { return f.Bytes(), nil }

// Path gives the name that the file was parsed under.
func (f *File) Path() string { return f.path }

// Newline gives the ending that most lines have, which added lines get.
func (f *File) Newline() string { return f.newline }

// First gives the first line, or nil.
func (f *File) First() *Line { return f.first }

// Last gives the last line, or nil.
func (f *File) Last() *Line { return f.last }

// All yields the lines in order. The file must not change meanwhile.
func (f *File) All() iter.Seq[*Line] {
	return func(yield func(*Line) bool) {
		for line := f.first; line != nil && yield(line); {
			line = line.next
		}
	}
}

// Errorf gives an error that starts with the file and the line's number.
func (f *File) Errorf(line *Line, format string, args ...any) error {
	cause := fmt.Errorf(format, args...)
	if line == nil || line.number == 0 {
		return fmt.Errorf("%s: %w", f.path, cause)
	}
	return fmt.Errorf("%s:%d: %w", f.path, line.number, cause)
}

// RefuseBOM is for a program that takes a byte order mark for text, and so fails on the file.
func (f *File) RefuseBOM(program string) error {
	if !f.bom {
		return nil
	}
	return f.Errorf(f.first, "%s cannot read a file that starts with a byte order mark; save it as UTF-8 without one", program)
}

// Append adds a line at the end.
func (f *File) Append(text string) *Line { return f.InsertAfter(f.last, text) }

// InsertBefore adds a line before next; nil means at the end.
func (f *File) InsertBefore(next *Line, text string) *Line {
	if next == nil {
		return f.Append(text)
	}
	return f.InsertAfter(next.prev, text)
}

// InsertAfter adds a line after prev; nil means at the start. The text holds no
// newline. A carriage return at its end asks for CRLF, whatever the file uses.
func (f *File) InsertAfter(prev *Line, text string) *Line {
	line := &Line{ending: f.newline}
	f.link(prev, line)
	f.fill(line, text)
	return line
}

// Set changes a line's text and keeps its ending.
func (f *File) Set(line *Line, text string) {
	f.retire(line)
	f.fill(line, text)
}

// Remove takes lines out of the file. They must not be used afterwards.
func (f *File) Remove(lines ...*Line) {
	for _, line := range lines {
		f.retire(line)
		f.join(line.prev, line.next)
	}
}

func (f *File) fill(line *Line, text string) {
	var crlf bool
	if line.text, crlf = strings.CutSuffix(text, "\r"); crlf {
		line.ending = "\r\n"
	}
	for _, index := range f.indexes {
		index.add(line)
	}
}

func (f *File) retire(line *Line) {
	line.revision++
	for _, index := range f.indexes {
		index.invalidate(line)
	}
}

func (f *File) join(prev, next *Line) {
	if prev == nil {
		f.first = next
	} else {
		prev.next = next
	}
	if next == nil {
		f.last = prev
	} else {
		next.prev = prev
	}
}

// link puts line after prev and ranks it. Where the neighbours leave no room,
// it spreads out the shortest run of n lines that spans more than n*n ranks,
// which keeps the average cost logarithmic (Dietz and Sleator, 1987).
func (f *File) link(prev, line *Line) {
	base, next := uint64(0), f.first
	if prev != nil {
		base, next = prev.rank, prev.next
	}
	f.join(prev, line)
	f.join(line, next)
	n := uint64(2)
	for ; next != nil && next.rank-base <= n*n; n++ {
		next = next.next
	}
	step := uint64(spacing)
	if next != nil {
		step = (next.rank - base) / n
	}
	for ; line != next; line = line.next {
		base += step
		line.rank = base
	}
}

// checkEncoding refuses content that an added line of plain bytes would damage.
func checkEncoding(content []byte) error {
	starts := func(mark string) bool { return bytes.HasPrefix(content, []byte(mark)) }
	wide := func(encoding string) error {
		return fmt.Errorf("the file is in %s, which cannot be edited safely; convert it with iconv -f %[1]s -t UTF-8, or manage it whole with __file", encoding)
	}
	switch {
	case starts("\xff\xfe\x00\x00"), starts("\x00\x00\xfe\xff"):
		return wide("UTF-32")
	case starts("\xff\xfe"), starts("\xfe\xff"):
		return wide("UTF-16")
	case padded(content, 2, 0):
		return wide("UTF-16LE")
	case padded(content, 2, 1):
		return wide("UTF-16BE")
	case padded(content, 4, 0):
		return wide("UTF-32LE")
	case padded(content, 4, 3):
		return wide("UTF-32BE")
	case starts("\x1f\x8b\x08"):
		return errors.New("the file is compressed with gzip, so it has no lines to edit; manage it whole with __file")
	case !bytes.Contains(content, []byte("\n")) && bytes.Contains(bytes.TrimSuffix(content, []byte("\r")), []byte("\r")):
		return errors.New(`the file's lines end in a carriage return alone; convert it with tr '\r' '\n'`)
	}
	return nil
}

// padded reports whether content starts like ASCII in a wide encoding without a
// mark: units of the given width that are NUL except at one position.
func padded(content []byte, width, position int) bool {
	const fewest, most = 3, 8
	if len(content) < fewest*width || len(content)%width != 0 {
		return false
	}
	for i, b := range content[:min(len(content), most*width)] {
		if (b != 0) != (i%width == position) {
			return false
		}
	}
	return true
}

// Index finds lines by keys that follow from their text alone. It keeps up with
// the edits of its file.
type Index struct {
	keys    func(text string, add func(key string))
	buckets map[string]*bucket
}

// bucket is tidied when it is read, so that removing many equal lines is linear.
type bucket struct {
	postings []posting
	untidy   bool
}

type posting struct {
	line     *Line
	revision uint32
}

// Index builds an index. The function calls add for each key of a line's text.
func (f *File) Index(keys func(text string, add func(key string))) *Index {
	index := &Index{keys: keys, buckets: map[string]*bucket{}}
	for line := range f.All() {
		index.add(line)
	}
	f.indexes = append(f.indexes, index)
	return index
}

// Lines gives the lines that have the key, in file order, in a slice of its own.
func (x *Index) Lines(key string) []*Line { return slices.Collect(x.All(key)) }

// All yields the same lines. The file must not change meanwhile.
func (x *Index) All(key string) iter.Seq[*Line] {
	return func(yield func(*Line) bool) {
		for _, p := range x.postings(key) {
			if !yield(p.line) {
				return
			}
		}
	}
}

// First gives the first line that has the key, or nil.
func (x *Index) First(key string) *Line {
	if postings := x.postings(key); len(postings) > 0 {
		return postings[0].line
	}
	return nil
}

// Estimate gives an upper bound of the number of lines that have the key.
func (x *Index) Estimate(key string) int {
	if b := x.buckets[key]; b != nil {
		return len(b.postings)
	}
	return 0
}

func (x *Index) postings(key string) []posting {
	b := x.buckets[key]
	if b == nil {
		return nil
	}
	if b.untidy {
		b.postings = slices.DeleteFunc(b.postings, func(p posting) bool { return p.revision != p.line.revision })
		slices.SortFunc(b.postings, func(p, q posting) int { return p.line.Compare(q.line) })
		b.untidy = false
	}
	return b.postings
}

func (x *Index) add(line *Line) {
	p := posting{line, line.revision}
	x.keys(line.text, func(key string) {
		b := x.buckets[key]
		if b == nil {
			b = &bucket{}
			x.buckets[key] = b
		}
		if n := len(b.postings); n > 0 {
			if b.postings[n-1] == p {
				return
			}
			b.untidy = b.untidy || line.Before(b.postings[n-1].line)
		}
		b.postings = append(b.postings, p)
	})
}

func (x *Index) invalidate(line *Line) {
	x.keys(line.text, func(key string) { x.buckets[key].untidy = true })
}
