package host

import (
	"context"
	"errors"
	"path/filepath"
	"strings"
	"time"

	"cdist/remote"
)

// LogIn makes a new connection, with --become, that shares nothing with Session but
// a jump host. The caller closes it.
type LogIn func(context.Context) (*remote.Session, error)

// LogInAsDeclared is a LogIn on the port that the host's data gives, even if the host was
// named with another. That is the port that the next run will use.
func (t *Target) LogInAsDeclared(ctx context.Context) (*remote.Session, error) {
	address := t.host.address
	if t.options.Port != 0 && t.options.RemoteExec == "" {
		address.Port = t.options.Port
	}
	return t.logIn(ctx, address)
}

// OnEitherPort gives a LogIn that takes the run's port and the declared one in turns,
// for when the run may or may not have moved the server.
func (t *Target) OnEitherPort() LogIn {
	declared := true
	return func(ctx context.Context) (*remote.Session, error) {
		if declared = !declared; declared {
			return t.LogInAsDeclared(ctx)
		}
		return t.logIn(ctx, t.host.address)
	}
}

func (t *Target) logIn(ctx context.Context, address remote.Target) (*remote.Session, error) {
	options := t.options
	if words := strings.Fields(options.RemoteExec); len(words) > 0 && filepath.Base(words[0]) == "ssh" {
		// With ControlMaster it would use the old connection.
		options.RemoteExec += " -S none"
	}
	return t.host.dialer.Open(ctx, address, options)
}

// Retry says how RetryLogIn goes about it.
type Retry struct {
	LogIn LogIn
	// Accept fails for a session that will not do, which is then closed.
	Accept func(context.Context, *remote.Session) error
	Limit  time.Duration
	// Stop, unless it is nil, ends the attempts before the limit.
	Stop <-chan struct{}
}

var errNoAnswer = errors.New("the host does not answer")

// RetryLogIn logs in until a session is accepted, which the caller closes. Its error
// is that of the last whole attempt.
func (t *Target) RetryLogIn(ctx context.Context, retry Retry) (*remote.Session, error) {
	ctx, cancel := context.WithTimeout(ctx, retry.Limit)
	defer cancel()
	go func() {
		select {
		case <-retry.Stop:
			cancel()
		case <-ctx.Done():
		}
	}()
	last := errNoAnswer
	for ctx.Err() == nil {
		session, err := t.attempt(ctx, retry)
		if err == nil {
			return session, nil
		} else if ctx.Err() == nil {
			last = err
		}
		pause := min(time.Second, retry.Limit/8)
		if errors.Is(err, remote.ErrDenied) {
			// Many refusals would get the controller banned.
			pause = retry.Limit / 3
		}
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		}
	}
	return nil, last
}

func (t *Target) attempt(ctx context.Context, retry Retry) (*remote.Session, error) {
	// A host that goes down may leave a connection open and silent.
	ctx, cancel := context.WithTimeoutCause(ctx, max(t.options.Timeout, 30*time.Second), errNoAnswer)
	defer cancel()
	session, err := retry.LogIn(ctx)
	if err != nil {
		return nil, err
	}
	if err := retry.Accept(ctx, session); err != nil {
		_ = session.Close() // The other error says more.
		return nil, err
	}
	return session, nil
}
