package systemtypes

import (
	"strings"
	"testing"

	"cdist/internal/e2e"
	"cdist/internal/testhost"
)

// aptHost knows no repository, and has version 1 of the test packages on offer.
func aptHost(t *testing.T) *e2e.Site {
	t.Helper()
	s := debian(t, "apt-get", "dpkg-deb", "gpg", "gpgv")
	fixture(s, "publish", "publish")
	s.Sh(`rm -rf /etc/apt/sources.list /etc/apt/trusted.gpg /etc/apt/*.d/* /var/lib/apt/lists/*
		echo 'APT::Update::Pre-Invoke { "echo >>/tmp/updates"; };' >/etc/apt/apt.conf.d/count
		publish 1`)
	return s
}

const (
	flatSource = "__apt_source flat --uri file:/srv/repo --distribution ./ --option trusted=yes\n"
	header     = "# Created by cdist __apt_source\n# Do not change. Changes will be overwritten.\n#\n\n"
	updates    = "wc -l </tmp/updates; : >/tmp/updates"
	candidate  = "apt-cache policy one | sed -n 's/ *Candidate: //p'"
)

func TestAptSource(t *testing.T) {
	s := aptHost(t)
	signed := "__apt_source signed --uri file:/srv/repo --distribution stable --component main --arch all --include-src --signed-by /etc/apt/keyrings/repo.gpg"

	// The key is missing, so the update fails, and stays due.
	s.Apply(signed).Exits(1).Contains("NO_PUBKEY")
	s.Check(signed).Exits(driftStatus)
	s.Converge("__apt_key repo --source /srv/key.asc --keydir /etc/apt/keyrings\nrequire=__apt_key/repo " + signed)
	s.Prints(candidate, "1\n")

	s.Converge(signed + " --deb822 --option lang=none,de")
	s.Prints("cd /etc/apt/sources.list.d; ls; cat *", "signed.sources\n"+header+`# signed
Types: deb deb-src
URIs: file:/srv/repo
Suites: stable
Components: main
Architectures: all
Signed-By: /etc/apt/keyrings/repo.gpg
Languages: none de
`)
	s.Prints(candidate, "1\n")

	s.Host.WriteFile("/etc/apt/sources.list.d/flat.sources", "# someone else's\n")
	s.Converge(flatSource + "__apt_source signed --state absent")
	s.Prints("cd /etc/apt/sources.list.d; ls; cat flat.list", "flat.list\nflat.sources\n"+header+"# flat\ndeb [trusted=yes] file:/srv/repo ./ \n")

	// A sound source must not keep the run from reaching the broken one.
	s.Apply("__apt_source broken --uri file:/srv/nowhere --component main").Exits(1).Contains("nowhere")
	s.Converge(flatSource + "__apt_source broken --state absent")

	s.Converge("__apt_source flat --state absent")
	s.Prints(candidate, "")

	s.Check("__apt_source plain --uri file:/srv/repo --component main").Exits(driftStatus).Contains(
		"deb  file:/srv/repo " + strings.TrimSpace(s.Sh(". /etc/os-release; echo $VERSION_CODENAME")) + " main")
	s.Apply("__apt_source 'a b' --uri file:/srv/repo").Exits(1).Contains("APT would ignore")
	s.Apply("__apt_source a").Exits(1).Contains("--uri is required")
}

func TestAptSourceIsFetchedAgain(t *testing.T) {
	testhost.Need(t, "busybox", "/usr/bin/python3")
	s := aptHost(t)
	const source = "__apt_source web --uri http://127.0.0.1:8099 --distribution ./ --option trusted=yes\n"
	s.Apply(source).Exits(1).Contains("Failed to fetch")
	// Neither another source nor another program's update hides that.
	s.Converge(flatSource)
	s.Sh("apt-get update >/dev/null 2>&1; busybox httpd -p 127.0.0.1:8099 -h /srv/repo >/dev/null 2>&1")
	s.Check(source).Exits(driftStatus)

	// The lock is held until apt-get has run into it.
	s.Host.WriteFile("/tmp/hold.py", `import fcntl, os, time
lock = open("/var/lib/apt/lists/lock", "w")
fcntl.lockf(lock, fcntl.LOCK_EX)
open("/tmp/held", "w")
while not os.path.exists("/tmp/refused"):
    time.sleep(0.05)
`)
	s.Sh(`printf '#!/bin/sh\n/usr/bin/apt-get "$@" || { touch /tmp/refused; exit 100; }\n' >/usr/local/bin/apt-get
		chmod 755 /usr/local/bin/apt-get
		/usr/bin/python3 /tmp/hold.py >/dev/null 2>&1 &
		until [ -e /tmp/held ]; do sleep 0.05; done`)
	s.Converge(source)
	s.Sh("test -e /tmp/refused")
	e2e.Contains(t, s.Sh("apt-cache policy one"), "127.0.0.1:8099")
}

func TestAptPinTakesSuiteOrCodeName(t *testing.T) {
	s := aptHost(t)
	s.Sh(`cd /srv/repo; printf '%s\n' 'Suite: noble-backports' 'Codename: noble' "Date: $(date -Ru)" SHA256: \
		" $(sha256sum <Packages | cut -c1-64) $(wc -c <Packages) Packages" >Release`)
	s.Converge(flatSource + "__apt_pin one --distribution noble-backports --priority 600\n__apt_pin two --distribution noble --priority 700")
	e2e.Contains(t, s.Sh("apt-cache policy one two"), " 1 600", " 1 700")
	s.Converge("__apt_pin one --state absent")
	s.Apply("__apt_pin one").Exits(1).Contains("--distribution is required")
}

func TestAptKey(t *testing.T) {
	s := aptHost(t)
	const same = "cd /etc/apt/trusted.gpg.d; for key in *.gpg; do cmp $key /srv/key.gpg && stat -c '%n %a' $key; done"
	s.Sh(`printf '\357\273\277' | cat - /srv/key.asc | sed 's/$/\r/; 1a Comment: saved on Windows\r' >/srv/windows.asc`)
	keys := `__apt_key armored --source /srv/key.asc
		__apt_key binary --source - </srv/key.gpg
		__apt_key "it's" --source /srv/windows.asc
		__apt_key url --uri file:///srv/key.asc`
	all := "armored.gpg 444\nbinary.gpg 444\nit's.gpg 444\nurl.gpg 444"
	e2e.Contains(t, s.Converge(keys), "__apt_key/armored:added 'armored'", "__apt_key/url:added 'url'")
	s.Prints(same, all+"\n")

	s.Host.WriteFile("/etc/apt/trusted.gpg.d/url.gpg", "damaged")
	s.Converge(keys)
	s.Prints(same, all+"\n")

	s.Host.WriteFile("/srv/page", "<html>Not found</html>")
	s.Apply("__apt_key armored --source /srv/page").Exits(1).Contains("no OpenPGP public key")
	s.Apply("__apt_key page --uri file:///srv/page").Exits(1).Contains("no OpenPGP public key")
	s.Prints(same+"; find . -name 'page*' -o -name '*staged*'", all+"\n")
	s.Apply("__apt_key both --source /srv/key.asc --keyid 1234").Exits(1).Contains("only one of --source --keyid")

	e2e.Contains(t, s.Converge(`for id in armored binary "it's" url; do __apt_key "$id" --state absent; done`), "__apt_key/url:removed 'url'")
	s.Prints("ls /etc/apt/trusted.gpg.d", "")
}

func TestAptKeyFromServer(t *testing.T) {
	testhost.Need(t, "busybox", "dirmngr")
	s := aptHost(t)
	// A key server answers GET /pks/lookup with the armored key.
	s.Sh(`mkdir -p /srv/hkp/pks; cp /srv/key.asc /srv/hkp/pks/lookup
		busybox httpd -p 127.0.0.1:11371 -h /srv/hkp >/dev/null 2>&1`)
	id := strings.TrimSpace(s.Sh("gpg --show-keys --with-colons /srv/key.gpg | awk -F: '/^fpr/ { print $10; exit }'"))
	e2e.Contains(t, s.Converge("__apt_key repo --keyserver hkp://127.0.0.1 --keyid "+id), "__apt_key/repo:added '"+id+"'")
	s.Prints("cd /etc/apt/trusted.gpg.d; ls; gpgv --keyring ./repo.gpg /srv/repo/dists/stable/InRelease", "repo.gpg\n")
	s.Apply("__apt_key 0123456789ABCDEF --keyserver hkp://127.0.0.1").Exits(1).Contains("no OpenPGP public key")
	s.Prints("ls /etc/apt/trusted.gpg.d", "repo.gpg\n")

	if s.Sh("command -v apt-key || :") == "" {
		return // Debian 13 has none.
	}
	s.Sh("rm /etc/apt/trusted.gpg.d/repo.gpg")
	legacy := "__apt_key " + id + " --use-deprecated-apt-key --keyserver hkp://127.0.0.1"
	e2e.Contains(t, s.Converge(legacy), "added '"+id+"'")
	e2e.Contains(t, s.Sh("apt-key list"), "repo@example.org")
	e2e.Contains(t, s.Converge(legacy+" --state absent"), "removed '"+id+"'")
	s.Prints("apt-key list", "")
}

func TestAptPinAndIndex(t *testing.T) {
	s := aptHost(t)
	// The index comes first here, but has to be updated last.
	s.Converge(`__apt_update_index
		__apt_key repo --source /srv/key.asc
		echo 'deb [arch=all] file:/srv/repo stable main' | __file /etc/apt/sources.list --source -
		__apt_pin one --distribution stable --priority -1
		__apt_pin two.x+ --package 'two t*' --distribution steady --priority 700`)
	s.Prints(updates, "1\n")
	s.Prints(candidate, "(none)\n")
	e2e.Contains(t, s.Sh("apt-cache policy two"), " 1 700")

	s.Converge(`__apt_update_index
		__apt_pin one --distribution stable --state absent
		__apt_pin two.x+ --distribution steady --state absent`)
	s.Prints("ls /etc/apt/preferences.d; "+candidate, "1\n")

	s.Sh("echo 'deb file:/srv/nowhere stable main' >>/etc/apt/sources.list")
	s.Apply("__apt_update_index").Exits(1).Contains("nowhere")
	s.Check("__apt_update_index").Exits(driftStatus)
}

func TestHoldAndUpgrade(t *testing.T) {
	s := aptHost(t)
	const versions = "dpkg-query -W -f '${Version} ' one two"
	s.Converge(flatSource + `__apt_mark pinned --name one --state hold
		__apt_mark missing --state hold
		for name in one two; do require=__apt_source/flat __package $name; done`)
	s.Prints("apt-mark showhold | grep -x -e one -e two -e missing", "one\n")

	s.Sh("publish 2; touch -d '2 hours ago' /var/lib/apt/lists")
	s.Check("__package_update_index --maxage 86400").Exits(0)
	e2e.Contains(t, s.Converge("__package_upgrade_all --apt-clean\n__package_update_index --maxage 3600"),
		"__package_update_index/:apt-cache updated (age was: 7")
	s.Prints(versions, "1 2 ")
	s.Check("__package_update_index").Exits(driftStatus)

	s.Converge("__apt_mark one --state unhold\nrequire=__apt_mark/one __package_upgrade_all --apt-dist-upgrade")
	s.Prints(versions, "2 2 ")
}

func TestOtherPackageManagers(t *testing.T) {
	s := debian(t)
	for _, c := range []struct{ kind, program, message string }{
		{"pacman", "pacman", "pacman package database synced (age was: -1)"},
		{"apk", "apk", "apk package database updated."},
		{"yum", "dnf", ""},
	} {
		fixture(s, "manager", c.program)
		s.Host.WriteFile("/tmp/waiting", "")
		e2e.Contains(t, s.Converge("__package_update_index --maxage 3600 --type "+c.kind+"\n__package_upgrade_all --type "+c.kind), c.message)
		s.Prints("find /tmp -name waiting", "")
	}
}

func TestDebconf(t *testing.T) {
	s := debian(t, "debconf-set-selections")
	s.Host.WriteFile("/tmp/seed", "\ufeff# saved on Windows\r\ndemo demo/list select a, \\\r\nb\r\n\r\ndemo demo/empty string")
	selections := `__debconf_set_selections lines --line "demo demo/name string it's \$(id) EOF" \
			--line 'demo demo/secret password hunter2' --line 'demo demo/name seen false'
		__debconf_set_selections seed --file /tmp/seed`
	messages := s.Converge(selections)
	e2e.Contains(t, messages, "/lines:set demo demo/name string it's\n", "/seed:set demo demo/list select a,\n")
	if strings.Contains(messages, "hunter2") {
		t.Errorf("a password is in the messages:\n%s", messages)
	}
	const answers = "printf 'get demo/%s\n' name secret list | debconf-communicate"
	s.Prints(answers, "0 it's $(id) EOF\n0 hunter2\n0 a, b\n")

	s.Sh("echo 'set demo/secret other' | debconf-communicate")
	s.Converge(selections)
	e2e.Contains(t, s.Sh(answers), "hunter2")
	s.Apply("__debconf_set_selections a --line 'demo demo/name strnig x'").Exits(1).Contains("line 1 of the selections")
	s.Host.WriteFile("/tmp/seed", "# old Mac\rdemo demo/name string x\r")
	s.Apply("__debconf_set_selections seed --file /tmp/seed").Exits(1).Contains("carriage return")
	s.Apply("__debconf_set_selections a").Exits(1).Contains("--line")
}
