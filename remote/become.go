package remote

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"
)

// becomePrefix returns the words that elevate a command. Sudo reads a password
// from stdin, after a prompt that cannot be mistaken; doas reads one only from
// a terminal, so it is told not to ask.
func becomePrefix(method, marker string) string {
	switch method {
	case "sudo":
		return "sudo -H -S -p " + sudoPrompt(marker) + " -- "
	case "doas":
		return "doas -n -- "
	}
	return ""
}

func sudoPrompt(marker string) string { return "cdist-password-" + marker[1:9] + ":" }

// become waits until the elevated shell has started. Nothing else is sent
// before that, so sudo can never take code for a password.
func (s *Session) become(ctx context.Context, p *process, stderr *frameReader, marker string) error {
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	limit := cmp.Or(s.options.Timeout, defaultConnectTimeout)
	timer := time.AfterFunc(limit, func() { abort(timeoutError(limit)) })
	defer timer.Stop()
	defer context.AfterFunc(ctx, p.release)()

	dialogue := &sudoDialogue{prompt: []byte(sudoPrompt(marker)), heard: newComplaint(), answer: func() error {
		timer.Stop()
		defer timer.Reset(limit)
		password, err := s.prompts.Once(ctx, "sudo password on the targets: ", os.Getenv("SUDO_ASKPASS"), nil)
		if err != nil {
			return fmt.Errorf("sudo needs a password, but %w; allow this user NOPASSWD in sudoers, run from a terminal, or set SUDO_ASKPASS", err)
		}
		_, err = io.WriteString(p.stdin, password+"\n")
		return err
	}}
	_, err := stderr.next(dialogue)
	if _, ours := errors.AsType[*sinkError](err); err == nil || ours {
		return err
	}
	if ctx.Err() != nil {
		return fmt.Errorf("%s: %w", s.options.Become, context.Cause(ctx))
	}
	if p.exitedWithin(lastWords) && p.lost != nil {
		return fmt.Errorf("%w (%w)", ErrLost, p.lost)
	}
	remedy := "install sudo and let this user run " + s.options.shellCommand() + " as root in sudoers, without requiretty"
	if s.options.Become == "doas" {
		remedy = `install doas and add "permit nopass USER" to doas.conf`
	}
	return fmt.Errorf("cannot become root with %s%s\n%s, or connect as root", s.options.Become, said(dialogue.heard.String()), remedy)
}

// sudoDialogue watches stderr for the password prompt, and answers it once.
type sudoDialogue struct {
	prompt   []byte
	heard    *tail
	answer   func() error
	answered bool
}

func (d *sudoDialogue) Write(p []byte) (int, error) {
	_, _ = d.heard.Write(p)
	for {
		_, rest, prompted := bytes.Cut(d.heard.Bytes(), d.prompt)
		if !prompted {
			return len(p), nil
		}
		if d.answered {
			return 0, errors.New("sudo rejected the password; run again with the right one, or allow this user NOPASSWD in sudoers")
		}
		d.heard, d.answered = newComplaint(), true
		_, _ = d.heard.Write(rest)
		if err := d.answer(); err != nil {
			return 0, err
		}
	}
}
