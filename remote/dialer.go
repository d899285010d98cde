package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"sync"

	"cdist/internal/memo"
	"cdist/remote/internal/keys"
	"cdist/remote/internal/sshconfig"
)

// Dialer holds what the sessions of one run share: the SSH configuration, keys,
// answers to prompts, and connections to bastions. It is safe for concurrent use.
type Dialer struct {
	prompts  *prompter
	config   func() *sshconfig.Config
	lookups  gate // bounds how many "ssh -G" run at once
	keys     *keys.Ring
	hostKeys keys.KnownHosts
	bastions memo.Map[string, *bastion]
	gates    memo.Map[string, gate]
}

// NewDialer returns a Dialer. It does no work until a session is opened.
func NewDialer() *Dialer {
	prompts := newPrompter()
	d := &Dialer{prompts: prompts, keys: &keys.Ring{Ask: prompts.once}, lookups: make(gate, 8)}
	d.config = sync.OnceValue(func() *sshconfig.Config { return sshconfig.Read(d.runSSH) })
	return d
}

// Close ends the connections to bastions and agents. Close the sessions first.
func (d *Dialer) Close() error {
	for _, b := range d.bastions.Values() {
		b.close()
	}
	d.keys.Close()
	return nil
}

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
		link, err := d.openSSH(ctx, target, options)
		if err != nil {
			return nil, s.named(err)
		}
		s.transport = link
	}
	if err := s.startResident(ctx); err != nil {
		if link, ok := s.transport.(*sshTransport); ok {
			link.hangUp(nil)
		}
		return nil, s.named(err)
	}
	return s, nil
}

// resolve gives a target's endpoint and the jump hosts before it, first hop first.
func (d *Dialer) resolve(ctx context.Context, target Target, options Options, fallbackUser string) (*sshconfig.Endpoint, []Target, error) {
	if err := checkHost(target.Host); err != nil {
		return nil, nil, err
	}
	limit := max(options.Timeout, defaultConnectTimeout) // "Match exec" runs anything
	ctx, cancel := context.WithTimeoutCause(ctx, limit, timeoutError(limit))
	defer cancel()
	e, err := d.config().Resolve(ctx, sshconfig.Target{User: target.User, Host: target.Host, Port: target.Port},
		sshconfig.Overrides{AcceptNew: options.AcceptNew, Family: options.Family, Timeout: options.Timeout}, fallbackUser)
	if err != nil {
		return nil, nil, err
	}
	jumps, err := parseJumps(e.ProxyJump)
	return e, jumps, err
}

func (d *Dialer) runSSH(ctx context.Context, program string, args ...string) ([]byte, error) {
	if err := d.lookups.enter(ctx); err != nil {
		return nil, err
	}
	defer d.lookups.leave()
	cmd, complaint := exec.CommandContext(ctx, program, args...), newComplaint()
	cmd.Stderr, cmd.WaitDelay = complaint, lastWords
	output, err := cmd.Output()
	if err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return nil, cmp.Or(context.Cause(ctx), fmt.Errorf("ssh -G: %s", cmp.Or(complaint.String(), err.Error())))
	}
	return output, nil
}

// gate admits as many at once as its capacity.
type gate chan struct{}

func (g gate) enter(ctx context.Context) error {
	select {
	case g <- struct{}{}:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (g gate) leave() { <-g }
