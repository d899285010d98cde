package providers

import (
	"testing"

	"cdist/internal/e2e"
)

func TestAptLatest(t *testing.T) {
	s := withApt(t)
	s.change("__package ant --version 1.0-1", "__package cow++")
	s.Check("__package ant", "__package cattle --state latest").Exits(0)
	e2e.Matches(t, s.changeOnce("__package ant --state latest", "__package_apt bee --state latest"), "state: present -> latest")
	s.PrintsWords(installedDebs, "iiant=2.0-1 iibee=1.0-1 iicow++=1.0-1 iigrass=1.0-1")

	// A dependency is upgraded and marked in one run.
	s.Sh("apt-get install --yes --allow-downgrades ant=1.0-1; apt-mark auto ant")
	s.Apply("__package ant --state latest --version 1.0-1").Exits(1).Contains("keep one")
	s.changeOnce("__package ant --state latest")
	s.PrintsWords("dpkg-query -W ant; apt-mark showmanual ant", "ant 2.0-1 ant")

	s.Sh("apt-get install --yes --allow-downgrades ant=1.0-1; rm -r /var/lib/apt/lists/*")
	s.changeOnce("__package ant --state latest")
	s.PrintsWords("dpkg-query -W ant", "ant 2.0-1")
}

func TestRPMLatest(t *testing.T) {
	forEachRPMManager(t, func(s *site, manager, kind string) {
		if manager == "zypper" {
			s.Apply("__package ant --provider zypper --state latest").Exits(1).Contains("only the providers apt and yum")
			return
		}
		s.change(kind + " ant --version 1.0-1")
		s.changeOnce(kind+" ant --state latest", kind+" patterns-farm --state latest")
		s.PrintsWords(installedRPMs, "ant-2.0-1.noarch patterns-farm-1.0-1.noarch")
	})
}
