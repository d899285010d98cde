package remote

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"golang.org/x/term"
)

var errNoTerminal = errors.New("there is no terminal to ask on")

// prompter asks the user for secrets, one question at a time and each only once.
type prompter struct {
	turn    gate // held while a question is open; guards answers
	answers map[string]answer
}

type answer struct {
	text string
	err  error
}

func newPrompter() *prompter {
	return &prompter{turn: make(gate, 1), answers: map[string]answer{}}
}

func (p *prompter) sudoPassword(ctx context.Context) (string, error) {
	return p.once(ctx, "sudo password on the targets: ", os.Getenv("SUDO_ASKPASS"), nil)
}

// once asks through the helper program if there is one, else on the terminal.
// An answer that check refuses is asked for again, twice at most.
func (p *prompter) once(ctx context.Context, question, helper string, check func(string) error) (string, error) {
	if err := p.turn.enter(ctx); err != nil {
		return "", err
	}
	defer p.turn.leave()
	a, known := p.answers[question]
	for try := 0; !known && try < 3; try++ {
		if helper != "" {
			a.text, a.err = askHelper(ctx, helper, question)
		} else {
			a.text, a.err = askTerminal(ctx, question)
		}
		if a.err != nil || check == nil {
			break
		}
		if a.err = check(a.text); a.err == nil || a.text == "" {
			break
		}
	}
	if ctx.Err() == nil {
		p.answers[question] = a
	}
	return a.text, a.err
}

func askHelper(ctx context.Context, helper, question string) (string, error) {
	output, err := exec.CommandContext(ctx, helper, question).Output()
	if err != nil {
		return "", fmt.Errorf("%s failed: %w", helper, err)
	}
	line, _, _ := strings.Cut(string(output), "\n")
	return strings.TrimSuffix(line, "\r"), nil
}

func askTerminal(ctx context.Context, question string) (string, error) {
	tty, err := os.OpenFile("/dev/tty", os.O_RDWR, 0)
	if err != nil {
		return "", errNoTerminal
	}
	defer tty.Close()
	fd := int(tty.Fd())
	state, err := term.GetState(fd)
	if err != nil {
		return "", errNoTerminal
	}
	fmt.Fprint(tty, question)
	defer fmt.Fprintln(tty)
	typed := make(chan answer, 1)
	go func() {
		text, err := term.ReadPassword(fd)
		typed <- answer{string(text), err}
	}()
	select {
	case a := <-typed:
		return a.text, a.err
	case <-ctx.Done():
		return "", errors.Join(context.Cause(ctx), term.Restore(fd, state))
	}
}
