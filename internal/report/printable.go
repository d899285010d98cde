package report

import (
	"errors"
	"fmt"
	"io"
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

// brief shortens a label, which may name many objects.
func brief(label string) string {
	const longest = 48
	if runes := []rune(label); len(runes) > longest {
		return string(runes[:longest-3]) + "..."
	}
	return label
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

// stderrLines is how much of a script's stderr a failure shows, from its end.
const stderrLines = 100

// AsFailure returns the Failure in err, or else one that holds its text.
func AsFailure(err error) *Failure {
	if f, ok := errors.AsType[*Failure](err); ok {
		return f
	}
	return &Failure{Message: err.Error()}
}

// PrintError writes an error in the form that a run's failures have.
func PrintError(w io.Writer, err error) {
	var b block
	b.failure("", AsFailure(err))
	fmt.Fprint(w, b.String())
}

// about drops the host's name from the start of the message, where the
// transport puts it, for a line that names the host already.
func (f Failure) about(host string) *Failure {
	f.Message = strings.TrimPrefix(f.Message, host+": ")
	return &f
}

// cause is one line that is equal for hosts that failed alike.
func (f Failure) cause(host string) string {
	line, _, _ := strings.Cut(f.about(host).Message, "\n")
	words := strings.Split(line, " ")
	for i, word := range words {
		if rest, found := strings.CutPrefix(word, host); found && (rest == "" || rest[0] == ':') {
			words[i] = "HOST" + rest
		}
	}
	return (&Failure{Object: f.Object, Stage: f.Stage, Message: strings.Join(words, " ")}).Error()
}

func (b *block) failure(heading string, f *Failure) {
	if f.Object != "" {
		heading += b.paint(bold, oneLine(f.Object)) + ": "
	}
	if f.Stage != "" {
		heading += oneLine(f.Stage) + ": "
	}
	first, rest, _ := strings.Cut(f.Message, "\n")
	b.line(b.paint(red, "ERROR:") + " " + heading + Printable(first))
	b.quote(indent, plain, rest)
	if f.Position != "" {
		b.line(indent + "at " + oneLine(f.Position))
	}
	stderr := strings.TrimRight(f.Stderr, "\n")
	if omitted := strings.Count(stderr, "\n") + 1 - stderrLines; omitted > 0 {
		b.line(indent + "stderr: " + count(omitted, "earlier line") + " left out; --json has them")
		for range omitted {
			_, stderr, _ = strings.Cut(stderr, "\n")
		}
	}
	b.quote(indent+"stderr| ", plain, stderr)
	hint, more, _ := strings.Cut(f.Hint, "\n")
	b.quote(indent+b.paint(cyan, "hint:")+" ", plain, hint)
	b.quote(indent+"      ", plain, more)
}
