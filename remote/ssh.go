package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/crypto/ssh"
)

const defaultUser = "root"

// maxConnections bounds the further connections that a server with a low
// MaxSessions, or Dropbear, makes necessary. Other servers get exactly one.
const maxConnections = 8

// sshTransport runs each command on a channel of its own.
type sshTransport struct {
	connect func(context.Context) (*connection, error)
	dialing gate

	mutex       sync.Mutex
	connections []*connection // the first carries the resident shell
}

func (d *Dialer) openSSH(ctx context.Context, target Target, options Options) (*sshTransport, error) {
	target.User, target.Port = cmp.Or(target.User, options.User), cmp.Or(target.Port, options.Port)
	e, jumps, err := d.resolve(ctx, target, options, defaultUser)
	if err != nil {
		return nil, err
	}
	via := d.bastionFor(jumps, options, 0)
	t := &sshTransport{dialing: make(gate, 1), connect: func(ctx context.Context) (*connection, error) { return d.connect(ctx, e, via) }}
	first, err := t.connect(ctx)
	if t.connections = []*connection{first}; err == nil {
		first.maxSessions = safeSessions(first, 2)
	}
	return t, err
}

// safeSessions gives the limit for Dropbear, and none for other servers. When a
// command ends, some of its versions also close the channels whose command has not
// started yet, so only the resident shell, which ends last, may have company.
func safeSessions(c *connection, limit int) int {
	if strings.Contains(string(c.client.ServerVersion()), "dropbear") {
		return limit
	}
	return 0
}

func (t *sshTransport) spawn(ctx context.Context, command string) (*process, error) {
	return t.request(ctx, "exec", "exec "+command)
}

// request opens a channel and starts a command or subsystem on it. It does not
// wait for the server's consent. A refused subsystem ends the process.
func (t *sshTransport) request(ctx context.Context, kind, argument string) (*process, error) {
	c, channel, requests, err := t.openChannel(ctx)
	if err != nil {
		return nil, err
	}
	input := channelInput{channel, make(chan struct{})}
	go func() {
		defer close(input.requested)
		mayRefuse := kind == "subsystem"
		if agreed, _ := channel.SendRequest(kind, mayRefuse, ssh.Marshal(struct{ Argument string }{argument})); mayRefuse && !agreed {
			channel.Close()
		}
	}()
	// A server confirms the closing of a channel only when its command has
	// ended, so readers get pipes that can be closed at once.
	stdout, stderr := interruptible(channel), interruptible(channel.Stderr())
	p := &process{stdin: input, stdout: stdout, stderr: stderr, exited: make(chan struct{})}
	p.release = sync.OnceFunc(func() {
		stdout.Close()
		stderr.Close()
		go channel.Close()
	})
	go func() {
		var known bool
		if p.status, known = awaitExit(requests); !known {
			p.lost = cmp.Or(c.failure(), errHungUp)
		}
		close(p.exited)
		ssh.DiscardRequests(requests)
		t.vacate(c, false)
	}()
	return p, nil
}

// channelInput holds data back until the request has left: Dropbear drops the
// connection if it comes first.
type channelInput struct {
	channel   ssh.Channel
	requested chan struct{}
}

func (c channelInput) Write(p []byte) (int, error) {
	<-c.requested
	return c.channel.Write(p)
}

func (c channelInput) Close() error {
	<-c.requested
	return c.channel.CloseWrite()
}

func interruptible(source io.Reader) io.ReadCloser {
	reader, writer := io.Pipe()
	go func() {
		_, err := io.CopyBuffer(writer, source, make([]byte, 16<<10))
		writer.CloseWithError(err)
	}()
	return reader
}

func awaitExit(requests <-chan *ssh.Request) (status int, known bool) {
	for request := range requests {
		var exit struct{ Status uint32 }
		switch {
		case request.Type == "exit-signal":
			return toolFailure, true
		case request.Type == "exit-status" && ssh.Unmarshal(request.Payload, &exit) == nil:
			return int(exit.Status & 0xff), true
		}
		_ = request.Reply(false, nil)
	}
	return 0, false
}

// openChannel finds room for one more session, learning the server's limit
// from its refusals.
func (t *sshTransport) openChannel(ctx context.Context) (*connection, ssh.Channel, <-chan *ssh.Request, error) {
	type opened struct {
		channel  ssh.Channel
		requests <-chan *ssh.Request
		err      error
	}
	for idleRefusals := 0; ; {
		c, err := t.occupy(ctx)
		if err != nil {
			return nil, nil, nil, err
		}
		result := make(chan opened)
		go func() {
			channel, requests, err := c.client.OpenChannel("session", nil)
			select {
			case result <- opened{channel, requests, err}:
			case <-ctx.Done():
				if t.vacate(c, false); err == nil {
					channel.Close()
				}
			}
		}()
		var o opened
		select {
		case o = <-result:
		case <-ctx.Done():
			return nil, nil, nil, context.Cause(ctx)
		}
		if o.err == nil {
			return c, o.channel, o.requests, nil
		}
		_, refused := errors.AsType[*ssh.OpenChannelError](o.err)
		others := t.vacate(c, refused)
		if !refused {
			return nil, nil, nil, fmt.Errorf("%w (%w)", ErrLost, cmp.Or(c.failure(), o.err))
		}
		if others == 0 { // the server may still be clearing away the last one
			if idleRefusals++; idleRefusals > 3 {
				return nil, nil, nil, fmt.Errorf("the server allows no session (%s); check its MaxSessions", printable(o.err.Error()))
			}
			time.Sleep(retryPause)
		}
	}
}

const retryPause = 20 * time.Millisecond

// occupy reserves a session on some connection, making another if all are full.
func (t *sshTransport) occupy(ctx context.Context) (*connection, error) {
	if err := t.dialing.enter(ctx); err != nil {
		return nil, err
	}
	defer t.dialing.leave()
	for ctx.Err() == nil {
		c, count, err := t.reserve()
		if c != nil || err != nil {
			return c, err
		}
		if count == maxConnections {
			time.Sleep(retryPause)
			continue
		}
		if c, err = t.connect(ctx); err != nil {
			return nil, fmt.Errorf("opening another connection, as the server limits the sessions on one: %w", err)
		}
		c.maxSessions = safeSessions(c, 1)
		t.mutex.Lock()
		t.connections = append(t.connections, c)
		if t.connections[0].failure() != nil {
			c.fail(net.ErrClosed)
		}
		t.mutex.Unlock()
	}
	return nil, context.Cause(ctx)
}

func (t *sshTransport) reserve() (free *connection, count int, err error) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	for _, c := range t.connections {
		if cause := c.failure(); cause != nil {
			return nil, 0, fmt.Errorf("%w (%w)", ErrLost, cause)
		}
		if c.maxSessions == 0 || c.sessions < c.maxSessions {
			c.sessions++
			return c, 0, nil
		}
	}
	return nil, len(t.connections), nil
}

// vacate gives a reservation back and returns how many remain.
func (t *sshTransport) vacate(c *connection, refused bool) int {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if c.sessions--; refused {
		c.maxSessions = max(c.sessions, 1)
	}
	return c.sessions
}

func (t *sshTransport) all() []*connection {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return t.connections
}

func (t *sshTransport) flush() {
	for _, c := range t.all() {
		c.ping()
	}
}

// hangUp just disconnects: the server then closes the shell's input.
func (t *sshTransport) hangUp(resident *process) {
	for _, c := range t.all() {
		c.fail(errors.New("the session was closed"))
	}
	if resident != nil {
		resident.release()
	}
}

// connection is one SSH connection, and the byte stream below it.
type connection struct {
	net.Conn
	client   *ssh.Client
	quickAck func()
	heard    atomic.Bool // since keepAlive last looked
	life     context.Context
	end      context.CancelCauseFunc

	sessions, maxSessions int // guarded by the sshTransport; 0 is no known limit
}

func newConnection(conn net.Conn) *connection {
	c := &connection{Conn: conn, quickAck: quickAcker(conn)}
	c.life, c.end = context.WithCancelCause(context.Background())
	return c
}

var errHungUp = errors.New("the host or the network closed it")

func (c *connection) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if err != nil {
		c.end(errHungUp)
	}
	c.heard.Store(true)
	c.quickAck()
	return n, err
}

// fail closes the connection, which unblocks all who use it.
func (c *connection) fail(cause error) {
	c.end(cause)
	c.Close()
}

// failure returns why the connection ended, or nil.
func (c *connection) failure() error { return context.Cause(c.life) }

// ping waits for any answer; a refusal proves life as well.
func (c *connection) ping() { _, _, _ = c.client.SendRequest("keepalive@openssh.com", true, nil) }

// keepAlive ends the connection once the host has been silent for the limit.
func (c *connection) keepAlive(limit time.Duration) {
	const looks = 4
	ticker := time.NewTicker(limit / looks)
	defer ticker.Stop()
	for silent := 0; silent < looks; {
		select {
		case <-c.life.Done():
			return
		case <-ticker.C:
		}
		if silent++; c.heard.Swap(false) {
			silent = 0
		} else if silent == 1 {
			go c.ping()
		}
	}
	c.fail(fmt.Errorf("the host has not answered for %s", limit))
}
