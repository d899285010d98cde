package testhost

import (
	"bytes"
	"io"
	"net"
	"sync"
	"sync/atomic"

	"golang.org/x/crypto/ssh"
)

// Action is what a Server does with a request.
type Action int

const (
	Pass     Action = iota // serve it
	Cut                    // close the connection before the request is seen
	CutReply               // let it start, and close the connection in place of its first output
	Stall                  // say and hear nothing more, but keep the connection open
)

// SetHook has the server call hook before each request, and restarts their
// numbering at 1; nil removes it. A request is the start of a command or of
// SFTP, or input that follows output on a channel: in effect, each round trip
// of the client. The hook may block, or kill the client. To try every step of a
// run, make one clean run, read Requests, and fail each number in turn.
func (s *Server) SetHook(hook func(request int) Action) {
	s.requests.Store(0)
	s.hook.Store(&hook)
}

// Requests counts the requests since the start or the last SetHook.
func (s *Server) Requests() int { return int(s.requests.Load()) }

// CutAfter closes a connection, once, when that many more bytes have come from
// clients, counting SSH's own. Zero calls it off.
func (s *Server) CutAfter(bytes int64) { s.allowed.Store(bytes) }

// Disconnect closes all connections that are open, stalled ones too.
func (s *Server) Disconnect() {
	s.connections.Range(func(conn, _ any) bool {
		conn.(*faultyConn).Close()
		return true
	})
}

type faultyConn struct {
	net.Conn
	server  *Server
	stalled atomic.Bool
	closed  chan struct{}
	closing sync.Once
}

func (c *faultyConn) Read(p []byte) (int, error) {
	for {
		n, err := c.Conn.Read(p)
		if allowed := c.server.allowed.Load(); allowed > 0 && c.server.allowed.Add(-int64(n)) <= 0 {
			c.Close()
			return min(n, int(allowed)), nil
		}
		if err != nil || !c.stalled.Load() {
			return n, err
		}
	}
}

func (c *faultyConn) Write(p []byte) (int, error) {
	if c.stalled.Load() {
		return len(p), nil
	}
	return c.Conn.Write(p)
}

func (c *faultyConn) Close() error {
	c.closing.Do(func() { close(c.closed) })
	return c.Conn.Close()
}

type faultyChannel struct {
	ssh.Channel
	conn                *faultyConn
	single              bool // all that follows belongs to the first request
	answered, loseReply atomic.Bool
}

// request consults the hook, and reports whether to go on.
func (c *faultyChannel) request() bool {
	s := c.conn.server
	number := int(s.requests.Add(1))
	action := Pass
	if hook := s.hook.Load(); hook != nil && *hook != nil {
		action = (*hook)(number)
	}
	switch action {
	case Cut:
		c.conn.Close()
	case CutReply:
		c.loseReply.Store(true)
	case Stall:
		c.conn.stalled.Store(true)
		<-c.conn.closed
	}
	return action == Pass || action == CutReply
}

func (c *faultyChannel) Read(p []byte) (int, error) {
	n, err := c.Channel.Read(p)
	if n > 0 && !c.single && c.answered.Swap(false) && !c.request() {
		return 0, io.EOF
	}
	return n, err
}

func (c *faultyChannel) Write(p []byte) (int, error) {
	if !isGreeting(p) {
		c.answering()
	}
	return c.Channel.Write(p)
}

// isGreeting recognises "MARKER 0 PID", with which the resident shell starts. It
// answers nothing, and may come while a long first request is still arriving.
func isGreeting(output []byte) bool {
	fields := bytes.Fields(output)
	return len(fields) == 3 && string(fields[1]) == "0" && bytes.Count(output, []byte("\n")) == 1
}

func (c *faultyChannel) answering() {
	if c.answered.Store(true); c.loseReply.Load() {
		c.conn.Close()
	}
}

func (c *faultyChannel) exit(status int) {
	c.answering()
	_, _ = c.SendRequest("exit-status", false, ssh.Marshal(struct{ Status uint32 }{uint32(status) & 0xff}))
}
