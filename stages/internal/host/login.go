package host

import (
	"context"
	"path/filepath"
	"strings"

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
