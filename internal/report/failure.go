package report

import (
	"errors"
	"fmt"
	"io"
	"strings"
)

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
