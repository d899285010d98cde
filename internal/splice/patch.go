package splice

import (
	"cmp"
	"slices"
	"strings"
)

const blanks, whitespace = " \t", " \t\r\n"

// patch collects the changes of a text, by the text's own offsets.
type patch struct {
	source  string
	splices []splice
}

type splice struct {
	start, end int
	// text has "\n" for each line ending.
	text string
	// ownLine makes the text start a line.
	ownLine bool
}

func (p *patch) replace(start, end int, text string) {
	p.splices = append(p.splices, splice{start: start, end: end, text: text})
}

func (p *patch) insert(at int, text string) { p.replace(at, at, text) }

// insertLines adds whole lines at the start of a line, or at the end of the text.
func (p *patch) insertLines(at int, text string) {
	if text != "" {
		p.splices = append(p.splices, splice{at, at, text, true})
	}
}

// removeLines removes every line that a span touches.
func (p *patch) removeLines(start, end int) {
	p.replace(lineStart(p.source, start), nextLine(p.source, end), "")
}

// apply gives the new text. Removals may overlap, and texts for one place come
// in the order in which they were given.
func (p *patch) apply(newline string) string {
	slices.SortStableFunc(p.splices, func(a, b splice) int { return cmp.Compare(a.start, b.start) })
	var out strings.Builder
	done := 0
	for _, s := range p.splices {
		out.WriteString(p.source[done:max(done, s.start)])
		if s.ownLine && out.Len() == 0 {
			s.text = strings.TrimPrefix(s.text, "\n")
		} else if s.ownLine && strings.HasSuffix(out.String(), "\r") {
			out.WriteString("\n")
		} else if s.ownLine && !strings.HasSuffix(out.String(), "\n") {
			out.WriteString(newline)
		}
		out.WriteString(strings.ReplaceAll(s.text, "\n", newline))
		done = max(done, s.end)
	}
	return out.String() + p.source[done:]
}

// firstChange gives the offset of the first splice once the patch is applied, or -1.
func (p *patch) firstChange() int {
	if len(p.splices) == 0 {
		return -1
	}
	return p.splices[0].start
}

func lineStart(source string, at int) int { return strings.LastIndexByte(source[:at], '\n') + 1 }

// nextLine gives the start of the following line, or the end of the text.
func nextLine(source string, at int) int {
	if i := strings.IndexByte(source[at:], '\n'); i >= 0 {
		return at + i + 1
	}
	return len(source)
}

// lineOffset gives the start of a line, counted from 1.
func lineOffset(source string, line int) (at int) {
	for ; line > 1; line-- {
		at = nextLine(source, at)
	}
	return at
}

// lineEnd gives the offset of the line's ending.
func lineEnd(source string, at int) int {
	return at + len(strings.TrimRight(source[at:nextLine(source, at)], "\r\n"))
}

func skip(source string, at int, set string) int {
	return len(source) - len(strings.TrimLeft(source[at:], set))
}

func skipBack(source string, at int, set string) int { return len(strings.TrimRight(source[:at], set)) }

// indentAt gives the blanks before an offset, and whether they start the line.
func indentAt(source string, at int) (indent string, startsLine bool) {
	start := skipBack(source, at, blanks)
	return source[start:at], start == 0 || source[start-1] == '\n'
}

// skipComments skips the characters of a set, and the comments of YAML and TOML.
func skipComments(source string, at int, set string) int {
	for at = skip(source, at, set); isAt(source, at, "#"); {
		at = skip(source, lineEnd(source, at), set)
	}
	return at
}

// isAt reports whether the byte at an offset is one of a set.
func isAt(source string, at int, set string) bool {
	return at < len(source) && strings.IndexByte(set, source[at]) >= 0
}
