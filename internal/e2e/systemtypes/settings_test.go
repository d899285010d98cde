package systemtypes

import (
	"strings"
	"testing"

	"cdist/internal/testhost"
)

func TestHostname(t *testing.T) {
	t.Parallel()
	lab := testhost.NewLab(t)
	for _, host := range []*testhost.Host{
		lab.Debian(testhost.HostOptions{Name: "web.example.org"}),
		lab.BusyBox(testhost.HostOptions{Name: "box.example.org"}),
	} {
		for manifest, want := range map[string]string{"__hostname": host.Name[:3], "__hostname --name a.example.org": "a.example.org"} {
			for _, flag := range []string{"--diff", "--check"} {
				if output, status := finish(t, lab.Command(testhost.Binary(t), "config", flag, "-i", manifestFile(t, manifest), host.Name)); status != 0 {
					t.Fatalf("%s with %s exits %d:\n%s", manifest, flag, status, output)
				}
			}
			machine{host, t, lab}.prints("uname -n; cat /etc/hostname", want+"\n"+want)
		}
	}
}

func TestOtherSystemsFiles(t *testing.T) {
	m := debian(t)
	for os, wants := range map[string][]string{
		"freebsd": {"/etc/rc.conf", `hostname="a.example.org"`, "/etc/profile", `LANG="C"; export LANG`},
		"openbsd": {"/etc/myname", "/etc/profile"},
		"gentoo":  {"/etc/conf.d/hostname", "/etc/env.d/02locale", `LANG="C"`},
		"void":    {"/etc/hostname", "/etc/locale.conf", "LANG=C"},
	} {
		m.Run("mkdir -p /etc/conf.d /etc/env.d")
		m.WriteFile("/tmp/site/explorer/os", "echo "+os+"\n")
		m.WriteFile("/tmp/site/facts.d/os.txt", "osfamily=Other\n")
		contains(t, m.exits(driftStatus, "__hostname --name a.example.org\n__locale_system LANG --value C", "--check", "-c", "/tmp/site"), wants...)
	}
	m.refuses("__hostname --name "+strings.Repeat("a", 65), "64 characters")
}

func TestTimezone(t *testing.T) {
	m := debian(t, "/usr/sbin/zic")
	m.Run("rm -f /etc/localtime; cp /usr/share/zoneinfo/UTC /etc/localtime")
	m.converge("__timezone --tz Asia/Tokyo")
	m.prints("date +%z; cat /etc/timezone", "+0900\nAsia/Tokyo")
	m.refuses("__timezone --tz Asia/Tokio", "no time zone Asia/Tokio")
	m.refuses("__timezone --tz ../../../etc/passwd", "--tz")
	m.prints("date +%z", "+0900")
}

func TestLocales(t *testing.T) {
	m := debian(t, "localedef", "locale-gen")
	m.Run("rm -f /usr/lib/locale/locale-archive")
	m.WriteFile("/etc/default/locale", "# mine\nLC_ALL=C\n")
	m.converge(`__localedef de_DE.iso88591; __localedef fr_FR@euro; __localedef C.UTF-8
		__locale_system LANG --value de_DE.iso88591; __locale_system LC_ALL --state absent`)
	m.prints("for name in german fr_FR@euro; do LC_ALL=$name date -d 2020-01-06 +%A; done; cat /etc/default/locale",
		"Montag\nlundi\n# mine\nLANG=de_DE.iso88591")

	m.converge("__localedef de_DE.ISO-8859-1 --state absent; __locale_system LANG --state absent")
	m.prints("localedef --list-archive | grep -e de_ -e german -e deutsch || :; cat /etc/default/locale", "# mine")
	m.refuses("__localedef C.UTF-8 --state absent", "comes ready-made")
	m.refuses("__localedef xx_YY", "put it in the id")
	m.refuses("__locale_system LANG --value '$(id)'", "--value")
}

func TestAlternatives(t *testing.T) {
	m := debian(t, "update-alternatives")
	m.Run(`touch "/srv/it's" /srv/second`)
	first := `__update_alternatives demo --path "/srv/it's"`
	m.refuses(first+" --install", "--link")
	m.converge(first + " --install --link /usr/local/bin/demo --priority 5")
	m.refuses("__update_alternatives demo --path /srv/second", "add --install")
	m.converge("__update_alternatives demo --path /srv/second --install")
	m.prints("readlink -f /usr/local/bin/demo", "/srv/second")
	m.converge(first)
	m.prints("readlink -f /usr/local/bin/demo; update-alternatives --query demo | grep Priority", "/srv/it's\nPriority: 5\nPriority: 1000")
	m.refuses("__update_alternatives demo --path /srv/third --install", "does not exist")
}
