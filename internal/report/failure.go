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
