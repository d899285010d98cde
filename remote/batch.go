package remote

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"strings"

	"cdist/internal/shell"
)

// Batch is a list of steps that travel to the target together. The zero value
// is ready for use.
type Batch struct {
	code  bytes.Buffer
	steps int
	waits []*awaited // the steps that answer, in order; a Put answers only if it fails
	err   error
	// libraries are those that the steps need.
	libraries []string
}

// Command is shell code that runs in a subshell of the resident shell.
type Command struct {
	Code      string
	Label     string    // names the command in errors
	Limit     int64     // the most bytes of stdout to accept; 0 means 64 MiB
	Stdout    io.Writer // if set, gets stdout as it arrives, without limit, in place of Reply.Stdout
	Unlimited bool      // exempt from Options.Timeout
	// CopyStdout and CopyStderr, if set, also get the streams as they arrive.
	CopyStdout, CopyStderr io.Writer
	// Started, if set, is sent to once the steps before this one have answered. It must have room.
	Started chan<- struct{}
}

// Reply is filled in by Session.Do. Done is false if the step did not finish.
// Stdout is exact, and so is Stderr up to 1 MiB; beyond that its end is kept.
type Reply struct {
	Stdout, Stderr []byte
	Status         int
	Done           bool
}

// SetupError reports a Setup or Put that failed. The steps after it did not run.
type SetupError struct {
	Status int
	Stderr string
}

func (e *SetupError) Error() string {
	return cmp.Or(printable(e.Stderr), fmt.Sprintf("preparing the target failed with status %d", e.Status))
}

type awaited struct {
	Command
	reply Reply
	setup bool
}

// stepsPerGroup keeps command lists short, since shells recurse over them.
const stepsPerGroup = 200

// Define has the resident shell define a library's functions before the batch
// starts. A session sends each library once, so none may redefine another's names.
func (b *Batch) Define(library string) { b.libraries = append(b.libraries, library) }

// Setup runs code in the resident shell itself, so that variables, functions
// and traps persist. The function cdist_clean_up, if the code defines it, runs
// however that shell ends, short of SIGKILL. A non-zero status ends the batch with a *SetupError.
func (b *Batch) Setup(code string) *Reply {
	step := b.await(&awaited{Command: Command{Code: code, Label: "preparing the target"}, setup: true})
	fmt.Fprintf(&b.code, "command eval %s </dev/null; cdist_frame $? || break\n", shell.Quote(code))
	return &step.reply
}

// Run runs a command in a subshell whose stdin is /dev/null. Neither a failure
// nor a syntax error in it affects the other steps.
func (b *Batch) Run(c Command) *Reply {
	c.Label = cmp.Or(c.Label, "a command")
	step := b.await(&awaited{Command: c})
	// Not part of an && or || list, which would disable "set -e" inside it.
	fmt.Fprintf(&b.code, "(eval %s) </dev/null; cdist_frame $?\n", shell.Quote(c.Code))
	return &step.reply
}

// Put writes content to the file that word, one quoted shell word, expands to.
// Its directory must exist. A failure acts like that of a Setup.
func (b *Batch) Put(word string, content []byte) {
	b.beginStep()
	writeFileCode(&b.code, word, content)
	b.code.WriteString(" || cdist_frame $? put || break\n")
}

// Len returns the number of steps.
func (b *Batch) Len() int { return b.steps }

func (b *Batch) await(step *awaited) *awaited {
	if b.err == nil && strings.IndexByte(step.Code, 0) >= 0 {
		b.err = fmt.Errorf("%s: the code contains a NUL byte, which no shell can run", step.Label)
	}
	step.Code = ""
	b.beginStep()
	b.waits = append(b.waits, step)
	return step
}

func (b *Batch) beginStep() {
	if b.steps > 0 && b.steps%stepsPerGroup == 0 {
		b.code.WriteString("}\n{\n")
	}
	b.steps++
}

// A shell reads a compound command to its end before it runs any of it. The
// first frame sets aside whatever was printed before; the last confirms Puts.
const (
	batchHead = "while :; do cdist_frame 0\n{\n"
	batchTail = "}\ncdist_frame 0; break; done\n"
)

// writeFileCode emits an && list of the functions in write.sh. It is pure ASCII,
// since some shells refuse or damage other bytes depending on the locale.
func writeFileCode(code *bytes.Buffer, word string, content []byte) {
	for first := true; first || len(content) > 0; first = false {
		chunk := content[:min(len(content), shell.PrintChunk)]
		content = content[len(chunk):]
		mode := " new "
		if !first {
			code.WriteString(" &&\n")
			mode = " append "
		}
		if !bytes.ContainsFunc(chunk, func(r rune) bool { return r == 0 || r >= 0x7f || r == 1 }) {
			code.WriteString("cdist_write literal" + mode + word + " " + shell.Quote(string(chunk)))
			continue
		}
		code.WriteString("cdist_write bytes" + mode + word + " " + shell.PrintFormat(chunk))
	}
}
