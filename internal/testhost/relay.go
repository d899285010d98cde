package testhost

import (
	"bytes"
	"net"
	"testing"
	"time"
)

func acceptAll(listener net.Listener, handle func(net.Conn)) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		handle(conn)
	}
}

// relayFromLoopback returns a port on 127.0.0.1 that leads to dial.
func relayFromLoopback(t testing.TB, rtt time.Duration, dial func() (net.Conn, error)) int {
	t.Helper()
	listener, err := net.Listen("tcp4", "127.0.0.1:0")
	Must(t, err)
	relay(t, listener, rtt, dial)
	return listener.Addr().(*net.TCPAddr).Port
}

// relay passes connections on with the added round-trip time, one of which
// stands for TCP's own handshake.
func relay(t testing.TB, listener net.Listener, rtt time.Duration, dial func() (net.Conn, error)) {
	t.Cleanup(func() { listener.Close() })
	go acceptAll(listener, func(near net.Conn) {
		go func() {
			time.Sleep(rtt)
			far, err := dial()
			if err != nil {
				near.Close()
				return
			}
			go delayLine(near, far, rtt/2)
			delayLine(far, near, rtt/2)
		}()
	})
}

// delayLine hands each piece on after the delay, without limiting throughput.
func delayLine(from, to net.Conn, delay time.Duration) {
	type parcel struct {
		content []byte
		sent    time.Time
	}
	inTransit := make(chan parcel, 1024)
	go func() {
		defer to.Close()
		for p := range inTransit {
			time.Sleep(delay - time.Since(p.sent))
			_, _ = to.Write(p.content) // the other direction notices a closed peer
		}
	}()
	defer close(inTransit)
	for buffer := make([]byte, 128<<10); ; {
		n, err := from.Read(buffer)
		if err != nil {
			return
		}
		inTransit <- parcel{bytes.Clone(buffer[:n]), time.Now()}
	}
}
