package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/crypto/ssh"

	"cdist/internal/memo"
	"cdist/internal/prompt"
	"cdist/remote/internal/keys"
	"cdist/remote/internal/sshconfig"
)

// Dialer holds what the sessions of one run share: the SSH configuration, keys,
// answers to prompts, and connections to bastions. It is safe for concurrent use.
type Dialer struct {
	prompts  *prompt.Prompter
	config   func() *sshconfig.Config
	lookups  gate // bounds how many "ssh -G" run at once
	keys     *keys.Ring
	hostKeys keys.KnownHosts
	bastions memo.Map[string, *bastion]
	gates    memo.Map[string, gate]
}

// NewDialer returns a Dialer. It does no work until a session is opened.
func NewDialer() *Dialer {
	prompts := prompt.New()
	d := &Dialer{prompts: prompts, keys: &keys.Ring{Prompts: prompts}, lookups: make(gate, 8)}
	d.config = sync.OnceValue(func() *sshconfig.Config { return sshconfig.Read(d.runSSH) })
	return d
}

// Prompts lets the rest of a run share the user's answers, so that the passphrase
// of a key that both logs in and decrypts is asked for once.
func (d *Dialer) Prompts() *prompt.Prompter { return d.prompts }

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
		s.transport = customTransport{options.reached(target), options}
	default:
		link, err := d.openSSH(ctx, options.reached(target), options)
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
		sshconfig.Overrides{AcceptNew: options.AcceptNew, AskPass: options.AskPass, Family: options.Family, Timeout: options.Timeout}, fallbackUser)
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

const (
	handshakesPerServer  = 4 // Dropbear drops the sixth from one address, OpenSSH from the eleventh
	handshakesPerBastion = 16
	connectAttempts      = 4
)

// errDropped is a connection that ended before any login was attempted, which
// is how a busy server sheds load. Only this is retried: repeated failed logins
// get the controller locked out.
var errDropped = errors.New("the server closed the connection before the login")

// connect logs in to e, through via unless that is nil.
func (d *Dialer) connect(ctx context.Context, e *sshconfig.Endpoint, via *bastion) (*connection, error) {
	route := e.Address() + " " + e.ProxyCommand
	if via != nil {
		route += via.route
	}
	server := d.gates.Get(route, func() gate { return make(gate, handshakesPerServer) })
	if err := server.enter(ctx); err != nil {
		return nil, err
	}
	defer server.leave()
	for attempt := 1; ; attempt++ {
		c, err := d.attempt(ctx, e, via)
		if !errors.Is(err, errDropped) {
			return c, err
		}
		if attempt == connectAttempts {
			return nil, fmt.Errorf("%w\ncheck that this port is SSH, and the server's log (MaxStartups, a ban on this address)", err)
		}
		pause := 50 * time.Millisecond << attempt
		select {
		case <-time.After(pause/2 + rand.N(pause)):
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

func (d *Dialer) attempt(ctx context.Context, e *sshconfig.Endpoint, via *bastion) (*connection, error) {
	var tunnel *connection
	if via != nil {
		var err error
		if tunnel, err = via.connection(ctx); err != nil {
			return nil, err
		}
	}
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	clock := &watchdog{limit: e.ConnectTimeout, timer: time.AfterFunc(e.ConnectTimeout, func() {
		abort(fmt.Errorf("connecting to %s %w", e.Address(), timeoutError(e.ConnectTimeout)))
	})}
	defer clock.timer.Stop()
	offers := &login{ctx: ctx, keys: d.keys, prompts: d.prompts, endpoint: e, clock: clock}
	go offers.prepare() // while the network is busy

	conn, err := dial(ctx, e, tunnel)
	if err != nil {
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		return nil, err
	}
	c := newConnection(conn)
	if via != nil {
		// Entered only now, so that hosts that are down take no place.
		resume := clock.pause()
		if err := via.handshakes.enter(ctx); err != nil {
			c.fail(err)
			return nil, err
		}
		defer via.handshakes.leave()
		resume()
	}
	outcome := make(chan error, 1)
	go func() { outcome <- d.handshake(ctx, c, offers) }()
	select {
	case err = <-outcome:
	case <-ctx.Done():
		err = context.Cause(ctx)
	}
	if err != nil {
		c.fail(err)
		return nil, err
	}
	go c.keepAlive(e.SilenceLimit)
	return c, nil
}

func (d *Dialer) handshake(ctx context.Context, c *connection, offers *login) error {
	e := offers.endpoint
	config := &ssh.ClientConfig{
		User:              e.User,
		AuthCallback:      offers.next,
		HostKeyAlgorithms: d.hostKeys.Algorithms(e),
		Config:            ssh.Config{KeyExchanges: e.KeyExchanges, Ciphers: e.Ciphers, MACs: e.MACs},
		HostKeyCallback: func(_ string, _ net.Addr, key ssh.PublicKey) error {
			defer offers.clock.pause()() // recording waits for other hosts
			if err := d.hostKeys.Verify(ctx, e, key); err != nil {
				return hostKeyError{err}
			}
			return nil
		},
	}
	conn, channels, requests, err := ssh.NewClientConn(c, e.Address(), config)
	if err == nil {
		c.client = ssh.NewClient(conn, channels, requests)
		return nil
	}
	if refusal, ok := errors.AsType[hostKeyError](err); ok {
		return refusal.error
	}
	if failed, ok := errors.AsType[*ssh.AlgorithmNegotiationError](err); ok {
		return fmt.Errorf("%s has no %s algorithm that is allowed and that cdist has; it offers %s\n"+
			"allow one with KexAlgorithms, HostKeyAlgorithms, Ciphers or MACs; if ssh itself can connect, use --remote-exec ssh",
			e.Address(), failed.What, printable(strings.Join(failed.RequestedAlgorithms, ",")))
	}
	if offers.refused {
		return deniedError{offers.explain(err)}
	}
	if proxy, ok := c.Conn.(*proxyConn); ok && proxy.complaint() != "" {
		return fmt.Errorf("ProxyCommand %q failed: %s", e.ProxyCommand, proxy.complaint())
	}
	if errors.Is(err, io.EOF) || errors.Is(err, syscall.ECONNRESET) || errors.Is(err, syscall.EPIPE) || errors.Is(err, net.ErrClosed) {
		return errDropped
	}
	return fmt.Errorf("%s: %s\ncheck that this port is SSH; if ssh itself can connect, use --remote-exec ssh", e.Address(), printable(err.Error()))
}

type hostKeyError struct{ error }

// ErrDenied matches the error of a login that the server has refused.
var ErrDenied = errors.New("the login was refused")

type deniedError struct{ error }

func (e deniedError) Unwrap() []error { return []error{e.error, ErrDenied} }

func dial(ctx context.Context, e *sshconfig.Endpoint, tunnel *connection) (net.Conn, error) {
	switch {
	case tunnel != nil:
		conn, err := tunnel.client.DialContext(ctx, "tcp", e.Address())
		if err != nil {
			return nil, fmt.Errorf("the jump host cannot connect to %s: %s\ncheck the name and port, and AllowTcpForwarding on the jump host", e.Address(), printable(err.Error()))
		}
		return conn, nil
	case e.ProxyCommand != "":
		return startProxy(e.ProxyCommand)
	}
	conn, err := new(net.Dialer).DialContext(ctx, e.Network, e.Address())
	if _, unknown := errors.AsType[*net.DNSError](err); unknown {
		return nil, fmt.Errorf("cannot resolve the name: %w\ncheck its spelling, or give it a HostName in ~/.ssh/config", errors.Unwrap(err))
	}
	if err != nil {
		return nil, dialError(e.Address(), err)
	}
	return conn, nil
}

// dialError gives the cause without the system call's name, and the likely remedy.
func dialError(address string, err error) error {
	cause, remedy := errors.Unwrap(err), "check that the host is up and that SSH listens on that port"
	if failed, ok := errors.AsType[*os.SyscallError](err); ok {
		cause = failed.Err
	}
	if _, otherFamily := errors.AsType[*net.AddrError](err); otherFamily {
		remedy = "the name has no address of the family that -4, -6 or AddressFamily asks for"
	} else if address == "localhost:22" {
		remedy += "; @local is this machine without SSH"
	}
	return fmt.Errorf("cannot connect to %s: %w\n%s", address, cause, remedy)
}

// watchdog is a time limit that does not run while a person is being asked.
type watchdog struct {
	timer *time.Timer
	limit time.Duration
}

func (w *watchdog) pause() (resume func()) {
	wasRunning := w.timer.Stop()
	return func() {
		if wasRunning {
			w.timer.Reset(w.limit)
		}
	}
}
