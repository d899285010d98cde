package lines

import "strings"

// Blanks are the characters that separate fields.
const Blanks = " \t"

// Indent gives the blanks that text starts with.
func Indent(text string) string { return text[:len(text)-len(strings.TrimLeft(text, Blanks))] }

// Trim gives text without the blanks around it.
func Trim(text string) string { return strings.Trim(text, Blanks) }

// IsWordCharacter reports whether r is an ASCII letter, a digit or _.
func IsWordCharacter(r rune) bool {
	return r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9' || r == '_'
}

// Row is a line of blank-separated fields that remembers its spacing.
type Row struct {
	// Fields may be changed, cut and added to.
	Fields []string
	// Tail is what follows the last field, such as blanks and a comment.
	Tail string
	gaps []string
}

// Split cuts text into fields. With a limit above 0, the last field of that many
// takes the rest of the text. A field that starts with the comment sign, if that
// is not empty, starts the tail.
func Split(text string, limit int, comment string) Row {
	var row Row
	for {
		gap := Indent(text)
		rest := text[len(gap):]
		if rest == "" || comment != "" && strings.HasPrefix(rest, comment) {
			row.Tail = text
			return row
		}
		end := strings.IndexAny(rest, Blanks)
		if end < 0 || len(row.Fields)+1 == limit {
			end = len(strings.TrimRight(rest, Blanks))
		}
		row.gaps, row.Fields = append(row.gaps, gap), append(row.Fields, rest[:end])
		text = rest[end:]
	}
}

// String gives the line. Added fields repeat the last gap, or else get a tab.
func (r Row) String() string {
	var text strings.Builder
	for i, field := range r.Fields {
		switch {
		case i < len(r.gaps):
			text.WriteString(r.gaps[i])
		case len(r.gaps) > 1:
			text.WriteString(r.gaps[len(r.gaps)-1])
		case i > 0:
			text.WriteByte('\t')
		}
		text.WriteString(field)
	}
	return text.String() + r.Tail
}
