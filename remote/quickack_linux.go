package remote

import (
	"net"
	"syscall"
)

// quickAcker returns what to call after each read. Before its first command
// sshd holds back small packets until the previous one is acknowledged, so a
// delayed acknowledgement costs 40 ms. The kernel clears the option by itself.
func quickAcker(conn net.Conn) func() {
	tcp, ok := conn.(*net.TCPConn)
	if !ok {
		return func() {}
	}
	raw, err := tcp.SyscallConn()
	if err != nil {
		return func() {}
	}
	set := func(fd uintptr) { _ = syscall.SetsockoptInt(int(fd), syscall.IPPROTO_TCP, syscall.TCP_QUICKACK, 1) }
	return func() { _ = raw.Control(set) }
}
