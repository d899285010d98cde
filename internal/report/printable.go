package report

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Printable spells out whatever could steer a terminal: control characters
// other than tab and newline, direction overrides, and bytes that are no UTF-8.
func Printable(text string) string {
	var out strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		switch {
		case r == '\r':
			out.WriteString(`\r`)
		case r == '\n' || r == '\t':
			out.WriteRune(r)
		case size == 1 && (r == utf8.RuneError || steers(r)):
			fmt.Fprintf(&out, `\x%02x`, text[0])
		case steers(r):
			fmt.Fprintf(&out, `\u%04x`, r)
		default:
			out.WriteString(text[:size])
		}
		text = text[size:]
	}
	return out.String()
}

func steers(r rune) bool {
	return unicode.IsControl(r) || r > unicode.MaxLatin1 && unicode.Is(unicode.Bidi_Control, r)
}

// oneLine is Printable for text that must not start a line of its own.
func oneLine(text string) string {
	return strings.ReplaceAll(Printable(text), "\n", `\n`)
}

// color is the parameter of an SGR escape sequence.
type color string

const (
	plain  color = ""
	bold   color = "1"
	faint  color = "2"
	red    color = "31"
	green  color = "32"
	yellow color = "33"
	cyan   color = "36"
)

// block collects lines that are written in one piece.
type block struct {
	strings.Builder
	colored bool
}

func (b *block) paint(c color, text string) string {
	if !b.colored || c == plain || text == "" {
		return text
	}
	return "\x1b[" + string(c) + "m" + text + "\x1b[0m"
}

// line adds a line whose text is printable already.
func (b *block) line(text string) {
	b.WriteString(text)
	b.WriteByte('\n')
}

// quote adds foreign text, each line behind the prefix.
func (b *block) quote(prefix string, c color, text string) {
	for line := range strings.Lines(Printable(text)) {
		b.line(prefix + b.paint(c, strings.TrimSuffix(line, "\n")))
	}
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
