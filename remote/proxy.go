package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

const maxJumps = 8

// bastion is a jump host whose one connection serves all hosts behind it.
type bastion struct {
	route      string
	handshakes gate
	connect    func(context.Context) (*connection, error)

	turn    gate // guards refusal, and replacing current
	current atomic.Pointer[connection]
	refusal error
}

// bastionFor returns the last of the hops, or nil if there are none. As for
// ssh, only the first hop may have a proxy of its own, and a hop's default user
// is the local one. The targets' password is not for a hop.
func (d *Dialer) bastionFor(hops []Target, options Options, depth int) *bastion {
	if len(hops) == 0 {
		return nil
	}
	options.AskPass = false
	route := fmt.Sprint(hops, options.AcceptNew, depth)
	return d.bastions.Get(route, func() *bastion {
		last, before := hops[len(hops)-1], slices.Clone(hops[:len(hops)-1])
		return &bastion{route: route, handshakes: make(gate, handshakesPerBastion), turn: make(gate, 1),
			connect: func(ctx context.Context) (*connection, error) {
				if depth >= maxJumps {
					return nil, fmt.Errorf("ProxyJump leads through more than %d jump hosts; if that is a circle, exclude the jump host from its Host pattern", maxJumps)
				}
				e, jumps, err := d.resolve(ctx, last, options, d.config().LocalUser)
				var c *connection
				if err == nil {
					if len(before) > 0 {
						jumps = before
					}
					c, err = d.connect(ctx, e, d.bastionFor(jumps, options, depth+1))
				}
				if err != nil {
					return nil, fmt.Errorf("jump host %s: %w", last, err)
				}
				return c, nil
			}}
	})
}

// connection returns the live connection. A failure to connect stands for the
// whole run, or each host would repeat the wait or the failed login.
func (b *bastion) connection(ctx context.Context) (*connection, error) {
	if err := b.turn.enter(ctx); err != nil {
		return nil, err
	}
	defer b.turn.leave()
	if c := b.current.Load(); b.refusal != nil || c != nil && c.failure() == nil {
		return c, b.refusal
	}
	c, err := b.connect(ctx)
	b.current.Store(c)
	if ctx.Err() == nil {
		b.refusal = err
	}
	return c, err
}

func (b *bastion) close() {
	if c := b.current.Load(); c != nil {
		c.fail(net.ErrClosed)
	}
}

// proxyConn is a ProxyCommand's stdin and stdout as a connection.
type proxyConn struct {
	child     *process
	broke     atomic.Bool   // the child hung up first, so it may have something to say
	complaint func() string // its stderr; ends the child
}

func startProxy(command string) (net.Conn, error) {
	child, err := startChild(shieldedCommand("exec " + command))
	if err != nil {
		return nil, fmt.Errorf("starting ProxyCommand: %w", err)
	}
	heard, silent := newComplaint(), make(chan struct{})
	go func() {
		defer close(silent)
		_, _ = io.Copy(heard, child.stderr)
	}()
	c := &proxyConn{child: child}
	c.complaint = sync.OnceValue(func() string {
		if c.broke.Load() {
			select {
			case <-silent:
			case <-time.After(lastWords):
			}
		}
		child.release()
		<-silent
		return heard.String()
	})
	return c, nil
}

func (c *proxyConn) Read(p []byte) (int, error)  { return c.note(c.child.stdout.Read(p)) }
func (c *proxyConn) Write(p []byte) (int, error) { return c.note(c.child.stdin.Write(p)) }
func (c *proxyConn) Close() error                { c.complaint(); return nil }

func (c *proxyConn) note(n int, err error) (int, error) {
	if err != nil {
		c.broke.Store(true)
	}
	return n, err
}

func (*proxyConn) LocalAddr() net.Addr              { return &net.TCPAddr{} }
func (*proxyConn) RemoteAddr() net.Addr             { return &net.TCPAddr{} }
func (*proxyConn) SetDeadline(time.Time) error      { return errors.ErrUnsupported }
func (*proxyConn) SetReadDeadline(time.Time) error  { return errors.ErrUnsupported }
func (*proxyConn) SetWriteDeadline(time.Time) error { return errors.ErrUnsupported }

func parseJumps(list string) (hops []Target, err error) {
	if list == "" || list == "none" {
		return nil, nil
	}
	for text := range strings.SplitSeq(list, ",") {
		hop, err := ParseTarget(strings.TrimPrefix(strings.TrimSpace(text), "ssh://"))
		if hop.Local {
			err = errors.New("it cannot be " + localName)
		}
		if err != nil {
			return nil, fmt.Errorf("ProxyJump in the SSH configuration: %w", err)
		}
		hops = append(hops, hop)
	}
	return hops, nil
}
