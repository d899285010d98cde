package remote

import (
	"context"
	"errors"
	"strings"
)

// Dialer holds what the sessions of one run share. It is safe for concurrent use.
type Dialer struct {
	prompts *prompter
}

// NewDialer returns a Dialer. It does no work until a session is opened.
func NewDialer() *Dialer { return &Dialer{prompts: newPrompter()} }

// Close releases what the sessions shared.
func (d *Dialer) Close() error { return nil }

// Open connects to the target and starts its shell. ctx bounds only the opening.
func (d *Dialer) Open(ctx context.Context, target Target, options Options) (*Session, error) {
	s := &Session{target: target, options: options, prompts: d.prompts}
	if err := options.check(); err != nil {
		return nil, s.named(err)
	}
	switch {
	case target.Local:
		s.transport = localTransport{}
	case strings.TrimSpace(options.RemoteExec) != "":
		s.transport = customTransport{target, options}
	default:
		return nil, s.named(errors.New("this build reaches only @local and --remote-exec"))
	}
	if err := s.startResident(ctx); err != nil {
		return nil, s.named(err)
	}
	return s, nil
}
