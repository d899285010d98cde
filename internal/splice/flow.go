package splice

import (
	"cmp"
	"fmt"
	"strings"
	"unicode"
)

// flowWriter writes values between brackets, which all three formats have.
type flowWriter struct {
	*patch
	skipComments func(source string, at int, set string) int
	key          func(name string) string
	// scalar writes a value in place of an old one, which may be nil.
	scalar func(value, old *node) string
	// colon follows a key, and space a comma within a line.
	colon, space string
	// unit is one level of indentation. Without it, a new value takes one line.
	unit string
}

// layout says whether a value may take several lines, and how its first is indented.
type layout struct {
	tall   bool
	indent string
}

func (w flowWriter) value(n, old *node, l layout) string {
	if !n.isCollection() {
		return w.scalar(n, old)
	}
	opening, closing := "{", "}"
	if n.kind == list {
		opening, closing = "[", "]"
	}
	if !l.tall || w.unit == "" || n.size() == 0 {
		return opening + w.members(n, n.current(), layout{}) + closing
	}
	inner := layout{true, l.indent + w.unit}
	return opening + "\n" + inner.indent + w.members(n, n.current(), inner) + "\n" + l.indent + closing
}

func (w flowWriter) members(parent *node, members []*member, l layout) string {
	texts := make([]string, len(members))
	for i, m := range members {
		if texts[i] = w.value(m.value, nil, l); parent.kind == mapping {
			texts[i] = w.key(m.key) + w.colon + texts[i]
		}
	}
	return strings.Join(texts, ","+w.gap(l))
}

func (w flowWriter) gap(l layout) string {
	if l.tall {
		return "\n" + l.indent
	}
	return w.space
}

func (w flowWriter) layoutOf(m *member) layout {
	indent, startsLine := indentAt(w.source, m.start)
	return layout{startsLine, indent}
}

// update splices the changes of a member's value.
func (w flowWriter) update(m *member) {
	if m.value != m.old || m.old.style == tomlDottedInline && m.old.isEdited() {
		if m.old.start == m.old.end {
			// YAML lets a value be left out after its colon.
			w.insert(m.old.start, " ")
		}
		w.replace(m.old.start, m.old.end, w.value(m.value, m.old, w.layoutOf(m)))
	} else if m.old.style == flow {
		w.collection(m.old, w.layoutOf(m))
	}
}

// collection splices the changes between a pair of brackets.
func (w flowWriter) collection(n *node, l layout) {
	if len(n.parsed) == 0 {
		w.fill(n, l)
		return
	}
	if n.size() == 0 && w.holdsOnlyMembers(n) {
		w.replace(w.opening(n)+1, n.end-1, "")
		return
	}
	added, kept, last := n.added(), n.lastKept(), n.parsed[len(n.parsed)-1]
	trailing := w.comma(last) >= 0
	pastKept := kept == nil
	for _, m := range n.parsed {
		if m.value == nil {
			w.remove(m, pastKept)
			continue
		}
		if run := added[m]; run != nil {
			w.insert(m.start, w.members(n, run, w.layoutOf(m))+","+w.gap(w.layoutOf(m)))
		}
		w.update(m)
		pastKept = m == kept
	}
	if kept != nil {
		if comma, wanted := w.comma(kept), trailing || added[nil] != nil; wanted && comma < 0 {
			w.insert(kept.old.end, ",")
		} else if !wanted && comma >= 0 {
			w.replace(comma, comma+1, "")
		}
	}
	if added[nil] == nil {
		return
	}
	l = w.layoutOf(last)
	tail := w.members(n, added[nil], l)
	if trailing {
		tail += ","
	}
	if end, alone := w.ownLines(last); alone {
		w.insertLines(nextLine(w.source, end), l.indent+tail+"\n")
	} else if kept == nil {
		w.insert(w.after(last), tail)
	} else {
		w.insert(w.after(last), w.gap(l)+tail)
	}
}

// opening gives the offset of the opening bracket, which follows any YAML anchor or tag.
func (w flowWriter) opening(n *node) int { return skipProperties(w.source, n.start) }

// holdsOnlyMembers reports whether no comment would be left without the members.
func (w flowWriter) holdsOnlyMembers(n *node) bool {
	at := w.opening(n) + 1
	for _, m := range n.parsed {
		if skip(w.source, at, whitespace+",") != m.start {
			return false
		}
		at = m.old.end
	}
	return skip(w.source, at, whitespace+",") == n.end-1
}

// fill writes the members of a collection that had none.
func (w flowWriter) fill(n *node, l layout) {
	indent, startsLine := indentAt(w.source, n.end-1)
	switch {
	case n.size() == 0:
	case startsLine:
		inner := layout{true, indent + cmp.Or(w.unit, defaultUnit)}
		w.insertLines(lineStart(w.source, n.end-1), inner.indent+w.members(n, n.current(), inner)+"\n")
	default:
		w.replace(n.end-1-len(indent), n.end, w.value(n, nil, l)[1:])
	}
}

// comma gives the offset of the comma after a member, or -1.
func (w flowWriter) comma(m *member) int {
	if at := w.skipComments(w.source, m.old.end, whitespace); isAt(w.source, at, ",") {
		return at
	}
	return -1
}

// after gives the end of a member with its comma.
func (w flowWriter) after(m *member) int { return max(m.old.end, w.comma(m)+1) }

// ownLines reports whether a member shares its lines only with its comma and
// comments, and gives their end.
func (w flowWriter) ownLines(m *member) (end int, alone bool) {
	end = w.skipComments(w.source, m.old.end, blanks+",")
	return end, w.layoutOf(m).tall && isAt(w.source, end, "\r\n") && w.comma(m) < end
}

// remove takes a member out with its comma, and with the space that set it
// apart from the members that stay.
func (w flowWriter) remove(m *member, pastKept bool) {
	if end, alone := w.ownLines(m); alone {
		w.removeLines(m.start, end)
		return
	}
	start := m.start
	if pastKept && !w.layoutOf(m).tall {
		start = skipBack(w.source, start, blanks)
	}
	w.replace(start, m.old.end, "")
	if comma := w.comma(m); comma >= 0 && pastKept {
		w.replace(comma, comma+1, "")
	} else if comma >= 0 {
		w.replace(comma, skip(w.source, comma+1, blanks), "")
	}
}

const defaultUnit = "  "

// isUnprintable reports whether one of the formats cannot hold a character as it is.
func isUnprintable(r rune) bool {
	return unicode.IsControl(r) || strings.ContainsRune("\u2028\u2029\ufeff\ufffe\uffff", r)
}

// quote writes a string that JSON, YAML and TOML all read alike.
func quote(s string) string {
	out := []byte{'"'}
	for _, r := range s {
		switch i := strings.IndexRune("\"\\\n\r\t", r); {
		case i >= 0:
			out = append(out, '\\', `"\nrt`[i])
		case isUnprintable(r):
			out = fmt.Appendf(out, `\u%04x`, r)
		default:
			out = append(out, string(r)...)
		}
	}
	return string(out) + `"`
}

// quoteLike keeps the single quotes of an old YAML or TOML string if the new one can have them.
func (p *patch) quoteLike(s string, old *node) string {
	if old != nil && isAt(p.source, old.start, "'") && !strings.Contains(s, "'") && !strings.ContainsFunc(s, isUnprintable) {
		return "'" + s + "'"
	}
	return quote(s)
}
