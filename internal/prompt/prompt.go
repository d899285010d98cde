// Package prompt asks the user for passwords, on the terminal or through a helper
// program. Nothing that is typed is echoed.
package prompt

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

// Prompter asks one question at a time, and each only once. It is safe for concurrent use.
type Prompter struct {
	turn    chan struct{} // held while a question is open; guards answers
	answers map[string]answer
}

type answer struct {
	text string
	err  error
}

// New returns a Prompter that knows no answers.
func New() *Prompter {
	return &Prompter{turn: make(chan struct{}, 1), answers: map[string]answer{}}
}

// Once asks through the helper program if there is one, else on the terminal.
// An answer that check refuses is asked for again, twice at most. A remembered
// answer goes through check too. No two checks run at the same time.
func (p *Prompter) Once(ctx context.Context, question, helper string, check func(string) error) (string, error) {
	select {
	case p.turn <- struct{}{}:
		defer func() { <-p.turn }()
	case <-ctx.Done():
		return "", context.Cause(ctx)
	}
	if check == nil {
		check = func(string) error { return nil }
	}
	a, known := p.answers[question]
	if known && a.err == nil {
		return a.text, check(a.text)
	}
	for try := 0; !known && try < 3; try++ {
		if helper != "" {
			a.text, a.err = askHelper(ctx, helper, question)
		} else {
			a.text, a.err = Terminal(ctx, question)
		}
		if a.err != nil {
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

// Passphrase has unlock try the passphrase of a key file. One answer serves all
// who use that file.
func (p *Prompter) Passphrase(ctx context.Context, path string, unlock func(passphrase string) error) error {
	_, err := p.Once(ctx, "Passphrase for "+path+": ", SSHHelper(), unlock)
	return err
}

// SSHHelper returns $SSH_ASKPASS, or "" where ssh would prefer the terminal.
func SSHHelper() string {
	switch os.Getenv("SSH_ASKPASS_REQUIRE") {
	case "never":
		return ""
	case "force", "prefer":
	default:
		if tty, err := os.Open("/dev/tty"); err == nil {
			tty.Close()
			return ""
		}
	}
	return os.Getenv("SSH_ASKPASS")
}

func askHelper(ctx context.Context, helper, question string) (string, error) {
	output, err := exec.CommandContext(ctx, helper, question).Output()
	if err != nil {
		return "", fmt.Errorf("%s failed: %w", helper, err)
	}
	line, _, _ := strings.Cut(string(output), "\n")
	return strings.TrimSuffix(line, "\r"), nil
}

// Terminal asks for one line on the controlling terminal.
func Terminal(ctx context.Context, question string) (string, error) {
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
