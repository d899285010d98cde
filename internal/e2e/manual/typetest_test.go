package manual

import (
	"testing"

	"cdist/internal/e2e"
	"cdist/internal/testhost"
)

func TestCasesRunOnAHost(t *testing.T) {
	lab := testhost.NewLab(t)
	for name, host := range map[string]*testhost.Host{"Debian": lab.Debian(testhost.HostOptions{}), "BusyBox": lab.BusyBox(testhost.HostOptions{})} {
		t.Run(name, func(t *testing.T) {
			s := e2e.InLab(t, host)
			s.Cdist("type", "new", "-c", s.Dir, "--provider", "__note").Exits(0)
			s.Write("types/__note/tests/account/needs-host")
			s.Write("types/__note/tests/account/manifest", "__group tested", `__file "$__root/f" --group tested --mode 0640`)
			s.Write("types/__note/tests/account/verify", "ls -l f | grep '^-rw-r----- .* tested '")
			s.Cdist("type", "test", "-c", s.Dir, "--host", s.Name).Exits(0).Contains("2 passed")
			s.Prints("cut -d: -f1 /etc/group | grep -x tested; find /tmp -name 'cdist-test*'", "tested\n")
		})
	}
}
