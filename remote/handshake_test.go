package remote

import (
	"net"
	"os"
	"strings"
	"syscall"
	"testing"
)

func TestDialErrorGivesTheRemedyThatFits(t *testing.T) {
	refused := os.NewSyscallError("connect", syscall.ECONNREFUSED)
	for _, c := range []struct {
		address string
		cause   error
		want    string
	}{
		{"web1:22", refused, "cannot connect to web1:22: connection refused\ncheck that the host is up"},
		{"localhost:22", refused, "@local is this machine"},
		{"web1:22", &net.AddrError{Err: "no suitable address found", Addr: "web1"}, "-4, -6 or AddressFamily"},
	} {
		if got := dialError(c.address, &net.OpError{Op: "dial", Err: c.cause}).Error(); !strings.Contains(got, c.want) {
			t.Errorf("got %q, want it to hold %q", got, c.want)
		}
	}
}
