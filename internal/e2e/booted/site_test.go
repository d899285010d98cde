// Package booted tests the types for services on a fresh Debian with a running
// systemd, and takes such a host to a working server.
package booted

import (
	"strings"
	"testing"

	"cdist/internal/e2e"
	"cdist/internal/testhost"
)

const (
	driftStatus = 3
	sleeps      = "ExecStart=/bin/sleep infinity"
	installs    = "[Install]\nWantedBy=multi-user.target"
)

type site struct{ *e2e.Site }

func boot(t *testing.T) site {
	t.Parallel()
	return site{e2e.InLab(t, testhost.NewLab(t).Booted(testhost.HostOptions{}))}
}

// unitText gives a service that logs each of its starts.
func unitText(lines ...string) string {
	return "[Service]\nExecStartPre=/bin/sh -c 'echo %N >>/tmp/starts'\n" + strings.Join(lines, "\n") + "\n"
}

// ship puts a service where a package would.
func (s site) ship(name string, lines ...string) {
	s.Host.WriteFile("/lib/systemd/system/"+name+".service", unitText(lines...))
}

// started compares the starts since the last look, in the order of their names.
func (s site) started(names string) {
	s.T.Helper()
	s.PrintsWords("touch /tmp/starts; sort /tmp/starts; rm /tmp/starts", names)
}

// runsWith wants a variable in the environment of a service's process.
func (s site) runsWith(unit, variable string) {
	s.T.Helper()
	s.Sh("grep -qzx " + variable + " /proc/$(systemctl show -P MainPID " + unit + ")/environ")
}

// fails declares an object whose code fails until /tmp/mended exists, after another.
func (s site) fails(after string) string {
	s.Write("types/__fails/gencode-remote", "[ -s \"$__object/explorer/mended\" ] || echo false")
	s.Write("types/__fails/explorer/mended", "ls /tmp/mended 2>/dev/null || :")
	return "require=" + after + " __fails here"
}
