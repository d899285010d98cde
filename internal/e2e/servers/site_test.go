// Package servers tests the types for PostgreSQL, MariaDB and UFW against
// Debian's packages. Each server has one booted host, whose steps share it.
package servers

import (
	"strings"
	"testing"

	"cdist/internal/e2e"
	"cdist/internal/shell"
	"cdist/internal/testhost"
)

const (
	driftStatus = 3
	// oddName has what SQL, its clients and the shell treat specially.
	oddName = "O'dd \"na`me\" \\$x;é:a=b"
	// Every password has this mark, so that a leak of any can be found.
	mark        = "walnut"
	oddPassword = mark + " it's \"$HOME\" `id` \\' \\\n\\q\né✓ "
)

var q = shell.Quote

type site struct{ *e2e.Site }

func boot(t *testing.T) site {
	t.Parallel()
	return site{e2e.InLab(t, testhost.NewLab(t).Booted(testhost.HostOptions{}))}
}

func (s site) step(name string, test func(site)) {
	s.T.(*testing.T).Run(name, func(t *testing.T) {
		own := *s.Site
		own.T = t
		test(site{&own})
	})
}

// mends wants a manifest to find drift, and to remove it.
func (s site) mends(manifest ...string) (messages string) {
	s.T.Helper()
	s.Check(manifest...).Exits(driftStatus)
	return s.Converge(manifest...)
}

// hides applies the manifest with all output, and wants no password in it.
func (s site) hides() {
	s.T.Helper()
	if output := s.Config("-vvv", "--diff").Exits(0).Output(); strings.Contains(output, mark) {
		s.T.Errorf("a password is in the output:\n%s", output)
	}
}

// logsLackPasswords also looks for them in hexadecimal, as the types send them.
func (s site) logsLackPasswords(paths string) {
	s.T.Helper()
	s.Prints("journalctl >/tmp/journal; grep -rlai -e "+mark+" -e 77616c6e7574 /tmp/journal "+paths+" || [ $? = 1 ]", "")
}
