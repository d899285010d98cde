package remote

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"cdist/internal/prompt"
	"cdist/internal/shell"
	"cdist/remote/internal/scp"
)

// ErrLost is wrapped by errors after which it is unknown how far the target got.
var ErrLost = errors.New("connection lost")

var (
	//go:embed resident.sh
	residentScript string
	//go:embed write.sh
	writeScript string
	//go:embed stop.sh
	stopScript string
)

// Session is a connection to one target, with a shell that stays between
// batches. Calls of Do take turns; the other methods work at any time.
type Session struct {
	target    Target
	options   Options
	prompts   *prompt.Prompter
	transport transport

	resident       *process
	stdout, stderr *frameReader

	turn    sync.Mutex // held during Do; guards the next three fields
	greeted bool
	dead    error
	defined []string

	roundTrips atomic.Int64
	noSFTP     atomic.Bool
	closing    sync.Once
}

// startResident starts the shell without waiting for it, unless sudo or doas
// must agree first.
func (s *Session) startResident(ctx context.Context) (err error) {
	if s.options.Become == "" {
		s.resident, err = s.transport.spawn(ctx, s.options.shellCommand())
	} else {
		s.resident, err = s.start(ctx, "exec "+s.options.shellCommand())
	}
	if err != nil {
		return err
	}
	marker := newMarker()
	s.stdout = newFrameReader(s.resident.stdout, marker)
	s.stderr = newFrameReader(s.resident.stderr, marker)
	half := len(marker) / 2
	s.resident.preamble += yashInUTF8(s.options.shellCommand()) + "\n"
	s.resident.preamble += fmt.Sprintf("cdist_mark1=%s cdist_mark2=%s\n", marker[:half], marker[half:]) +
		shell.PrintFunctions + writeScript + residentScript
	return nil
}

// yashInUTF8 is code that replaces yash, and no other shell, by the command.
// Yash dies on input that is not text in the locale it was started in, and sshd
// starts it in one that has only ASCII.
func yashInUTF8(command string) string {
	return `[ -z "${YASH_VERSION-}" ] || exec env LC_ALL=C.UTF-8 ` + command
}

// Do runs the batch and fills in its replies. If ctx ends, or a command exceeds
// its time or output limit, the command is killed with its children. After any
// error from the target but a *SetupError, the session runs no more batches.
func (s *Session) Do(ctx context.Context, batch *Batch) error {
	s.turn.Lock()
	defer s.turn.Unlock()
	if err := cmp.Or(s.dead, context.Cause(ctx), batch.err); err != nil {
		return s.named(err)
	}
	if batch.Len() == 0 {
		return nil
	}
	for _, library := range batch.libraries {
		if !slices.Contains(s.defined, library) {
			s.defined = append(s.defined, library)
			s.resident.preamble += library + "\n"
		}
	}
	s.roundTrips.Add(1)
	err := newExchange(s, batch).run(ctx)
	s.greeted = true
	if _, recoverable := errors.AsType[*SetupError](err); err != nil && !recoverable {
		s.dead = err
	}
	return s.named(err)
}

// stopPatience bounds the attempt to kill a command on a host that may hang.
const stopPatience = 5 * time.Second

// kill ends a shell on the target and what it is running, and reports whether
// it got through. SSH's own signal request is ignored by many servers, and
// reaches no children on others.
func (s *Session) kill(p *process) bool {
	pid := p.pid.Load()
	if pid <= 1 {
		return false
	}
	ctx, cancel := context.WithTimeout(context.Background(), stopPatience)
	defer cancel()
	killer, err := s.start(ctx, fmt.Sprintf("shell=%d spare=\n%s", pid, stopScript))
	if err == nil {
		_, err = attend(ctx, killer, s.transport.flush, nil, nil, nil)
	}
	return err == nil
}

// KillChildren ends all that a process on the target is running, but not the
// process itself. The session stays usable.
func (s *Session) KillChildren(ctx context.Context, pid int) error {
	if pid <= 1 {
		return s.named(fmt.Errorf("%d is not the number of a script's process", pid))
	}
	_, err := s.exec(ctx, fmt.Sprintf("shell=%d spare=yes\n%s", pid, stopScript), nil, nil, nil)
	return s.named(err)
}

// stop ends the resident shell, leaving it time to clean up.
func (s *Session) stop() {
	if s.kill(s.resident) {
		s.resident.exitedWithin(lastWords)
	}
	s.resident.release()
}

// RoundTrips counts the batches, uploads and commands so far.
func (s *Session) RoundTrips() int { return int(s.roundTrips.Load()) }

// Close ends the resident shell's input, so that it cleans up. Over SSH
// it does not wait for that.
func (s *Session) Close() error {
	s.closing.Do(func() { s.transport.hangUp(s.resident) })
	return nil
}

func (s *Session) named(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", s.target, err)
}

// toolFailure is the status of ssh itself failing, as opposed to its command.
const toolFailure = 255

// ExecTool is the body of $__remote_exec, called as ssh is: [options] host
// word... It reaches only this session's target, whose connection settings are
// fixed, so all options but -n are ignored.
func (s *Session) ExecTool(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	const valued = "BbcDEeFIiJLlmOoPpQRSWw"
	flags, args := splitFlags(args, valued)
	status, err := 0, errors.New("usage: $__remote_exec HOST [COMMAND...]")
	if len(args) > 0 {
		err = s.checkToolHost(args[0])
	}
	if err == nil {
		more, words := splitFlags(args[1:], valued)
		if strings.Contains(flags+more, "n") {
			stdin = nil
		}
		status, err = s.Exec(ctx, strings.Join(words, " "), stdin, stdout, stderr)
	}
	if err != nil {
		fmt.Fprintf(stderr, "cdist: remote exec: %v\n", err)
		return toolFailure
	}
	return status
}

// splitFlags returns the letters of leading getopt options, and the operands.
func splitFlags(args []string, valued string) (letters string, operands []string) {
	for len(args) > 0 && len(args[0]) > 1 && args[0][0] == '-' {
		group := args[0][1:]
		args = args[1:]
		if group == "-" {
			break
		}
		if at := strings.IndexAny(group, valued); at >= 0 {
			if at == len(group)-1 && len(args) > 0 {
				args = args[1:]
			}
			group = group[:at]
		}
		letters += group
	}
	return letters, args
}

// checkToolHost keeps a command meant for another host from running on this one.
func (s *Session) checkToolHost(name string) error {
	named, err := ParseTarget(name)
	if err != nil {
		return err
	}
	if strings.EqualFold(named.Host, s.target.Host) {
		return nil
	}
	for _, variable := range s.options.Env {
		key, value, _ := strings.Cut(variable, "=")
		if (key == "__target_hostname" || key == "__target_fqdn") && strings.EqualFold(named.Host, value) {
			return nil
		}
	}
	return fmt.Errorf("this command reaches only %s, not %s; use \"$__target_host\", or ssh for another host", s.target.Host, name)
}

// CopyTool is the body of $__remote_copy, called as scp is: [-r] [-p] source...
// destination, with host: before either side. Relative local paths start at
// dir. Symbolic links are followed.
func (s *Session) CopyTool(ctx context.Context, dir string, args []string, stderr io.Writer) int {
	flags, operands := splitFlags(args, "cDFiJloPSX")
	c := scp.Copier{
		Dir: dir, Recursive: strings.Contains(flags, "r"), Preserve: strings.Contains(flags, "p"),
		Host: s.target.Host, CheckHost: s.checkToolHost, Exec: s.execChecked, Output: s.output,
		Shell: s.options.shellCommand(), WriteCode: writeFileCode, Functions: shell.PrintFunctions + writeScript,
	}
	if err := c.Run(ctx, operands); err != nil {
		fmt.Fprintf(stderr, "cdist: remote copy: %v\n", s.named(err))
		return 1
	}
	return 0
}

// output gives what code prints, up to the limit for a Command.
func (s *Session) output(ctx context.Context, code string) (string, error) {
	output := &limitedBuffer{limit: defaultOutputLimit, total: new(atomic.Int64)}
	err := s.execChecked(ctx, code, nil, output)
	return output.data.String(), err
}
