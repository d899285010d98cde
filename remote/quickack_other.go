//go:build !linux

package remote

import "net"

// quickAcker does nothing: only Linux can hasten acknowledgements per socket.
func quickAcker(net.Conn) func() { return func() {} }
