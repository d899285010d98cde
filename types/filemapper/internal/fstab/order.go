package fstab

import (
	"path"

	"cdist/types/filemapper/internal/lines"
)

// mount -a goes from top to bottom, so a line must stand before those that need
// its directory. These start their index keys: by mount point, and by source.
const (
	below   = "below "
	fedFrom = "from "
)

func earlier(a, b *lines.Line) *lines.Line {
	if a == nil || b != nil && b.Before(a) {
		return b
	}
	return a
}

// hiddenBy gives the first earlier line that is mounted below this one. The root
// is mounted before fstab is read, so its place does not matter.
func (e editor) hiddenBy(line *lines.Line) *lines.Line {
	key := fieldsOf(line).key()
	if first := e.index.First(below + key); first != nil && first.Before(line) && key != "/" && !e.anyOrder {
		return first
	}
	return nil
}

// checkSourceBefore refuses a place before next at which the source is not yet mounted.
func (e editor) checkSourceBefore(w lineFields, next *lines.Line) error {
	for dir := w.source(); next != nil && len(dir) > 1 && dir != w.key(); dir = path.Dir(dir) {
		if needed := e.index.First(dir); needed != nil && !needed.Before(next) {
			return e.Errorf(next, "%s must be mounted before this line, but after %s, which holds its source; move the line of %[2]s up", w.key(), dir)
		}
	}
	return nil
}

// insert adds lines before next and its marker, or at the end.
func (e editor) insert(next *lines.Line, texts []string) {
	if next != nil && mountMarking(next) != "" {
		next = next.Prev()
	}
	for _, text := range texts {
		e.InsertBefore(next, text)
	}
}

// move gives a line a new text and place, and takes its markers along.
func (e editor) move(line *lines.Line, text string, next *lines.Line) {
	texts := []string{text}
	if mountMarking(line) != "" {
		texts = []string{line.Prev().Text(), text, line.Next().Text()}
		e.Remove(line.Prev(), line.Next())
	}
	e.Remove(line)
	e.insert(next, texts)
}
