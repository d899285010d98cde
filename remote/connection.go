package remote

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync/atomic"
	"time"

	"golang.org/x/crypto/ssh"
)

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
