package systemtypes

import (
	"strings"
	"testing"

	"cdist/internal/e2e"
	"cdist/internal/testhost"
)

func TestHostname(t *testing.T) {
	t.Parallel()
	lab := testhost.NewLab(t)
	for _, host := range []*testhost.Host{
		lab.Debian(testhost.HostOptions{Name: "web.example.org"}),
		lab.BusyBox(testhost.HostOptions{Name: "box.example.org"}),
	} {
		s := e2e.InLab(t, host)
		for manifest, want := range map[string]string{"__hostname": host.Name[:3], "__hostname --name a.example.org": "a.example.org"} {
			s.Manifest(manifest)
			for _, flag := range []string{"--diff", "--check"} {
				s.Cdist("config", flag, "-i", s.Dir+"/manifest/init", s.Name).Exits(0)
			}
			s.Prints("uname -n; cat /etc/hostname", want+"\n"+want+"\n")
		}
	}
}

func TestOtherSystemsFiles(t *testing.T) {
	s := debian(t)
	for os, wants := range map[string][]string{
		"freebsd": {"/etc/rc.conf", `hostname="a.example.org"`, "/etc/profile", `LANG="C"; export LANG`},
		"openbsd": {"/etc/myname", "/etc/profile"},
		"gentoo":  {"/etc/conf.d/hostname", "/etc/env.d/02locale", `LANG="C"`},
		"void":    {"/etc/hostname", "/etc/locale.conf", "LANG=C"},
	} {
		s.Sh("mkdir -p /etc/conf.d /etc/env.d")
		s.Host.WriteFile("/tmp/site/explorer/os", "echo "+os+"\n")
		s.Host.WriteFile("/tmp/site/facts.d/os.txt", "osfamily=Other\n")
		s.Manifest("__hostname --name a.example.org", "__locale_system LANG --value C")
		s.Config("--check", "-c", "/tmp/site").Exits(driftStatus).Contains(wants...)
	}
	s.Apply("__hostname --name " + strings.Repeat("a", 65)).Exits(1).Contains("64 characters")
}

func TestTimezone(t *testing.T) {
	s := debian(t, "/usr/sbin/zic")
	s.Sh("rm -f /etc/localtime; cp /usr/share/zoneinfo/UTC /etc/localtime")
	s.Converge("__timezone --tz Asia/Tokyo")
	s.Prints("date +%z; cat /etc/timezone", "+0900\nAsia/Tokyo\n")
	s.Apply("__timezone --tz Asia/Tokio").Exits(1).Contains("no time zone Asia/Tokio")
	s.Apply("__timezone --tz ../../../etc/passwd").Exits(1).Contains("--tz")
	s.Prints("date +%z", "+0900\n")
}

func TestLocales(t *testing.T) {
	s := debian(t, "localedef", "locale-gen")
	s.Sh("rm -f /usr/lib/locale/locale-archive")
	s.Host.WriteFile("/etc/default/locale", "# mine\nLC_ALL=C\n")
	s.Converge(`__localedef de_DE.iso88591; __localedef fr_FR@euro; __localedef C.UTF-8
		__locale_system LANG --value de_DE.iso88591; __locale_system LC_ALL --state absent`)
	s.Prints("for name in german fr_FR@euro; do LC_ALL=$name date -d 2020-01-06 +%A; done; cat /etc/default/locale",
		"Montag\nlundi\n# mine\nLANG=de_DE.iso88591\n")

	s.Converge("__localedef de_DE.ISO-8859-1 --state absent; __locale_system LANG --state absent")
	s.Prints("localedef --list-archive | grep -e de_ -e german -e deutsch || :; cat /etc/default/locale", "# mine\n")
	s.Apply("__localedef C.UTF-8 --state absent").Exits(1).Contains("comes ready-made")
	s.Apply("__localedef xx_YY").Exits(1).Contains("put it in the id")
	s.Apply("__locale_system LANG --value '$(id)'").Exits(1).Contains("--value")
}

func TestAlternatives(t *testing.T) {
	s := debian(t, "update-alternatives")
	s.Sh(`touch "/srv/it's" /srv/second`)
	first := `__update_alternatives demo --path "/srv/it's"`
	s.Apply(first + " --install").Exits(1).Contains("--link")
	s.Converge(first + " --install --link /usr/local/bin/demo --priority 5")
	s.Apply("__update_alternatives demo --path /srv/second").Exits(1).Contains("add --install")
	s.Converge("__update_alternatives demo --path /srv/second --install")
	s.Prints("readlink -f /usr/local/bin/demo", "/srv/second\n")
	s.Converge(first)
	s.Prints("readlink -f /usr/local/bin/demo; update-alternatives --query demo | grep Priority", "/srv/it's\nPriority: 5\nPriority: 1000\n")
	s.Apply("__update_alternatives demo --path /srv/third --install").Exits(1).Contains("does not exist")
}
