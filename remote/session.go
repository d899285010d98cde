package remote

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"cdist/internal/shell"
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
	prompts   *prompter
	transport transport

	resident       *process
	stdout, stderr *frameReader

	turn    sync.Mutex // held during Do; guards the next two fields
	greeted bool
	dead    error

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
