package systemtypes

import (
	"strings"
	"testing"

	"cdist/internal/testhost"
)

// aptHost knows no repository, and has version 1 of the test packages on offer.
func aptHost(t *testing.T) machine {
	t.Helper()
	m := debian(t, "apt-get", "dpkg-deb", "gpg", "gpgv")
	m.fixture("publish", "publish")
	m.Run(`rm -rf /etc/apt/sources.list /etc/apt/trusted.gpg /etc/apt/*.d/* /var/lib/apt/lists/*
		echo 'APT::Update::Pre-Invoke { "echo >>/tmp/updates"; };' >/etc/apt/apt.conf.d/count
		publish 1`)
	return m
}

const (
	flatSource = "__apt_source flat --uri file:/srv/repo --distribution ./ --option trusted=yes\n"
	header     = "# Created by cdist __apt_source\n# Do not change. Changes will be overwritten.\n#\n\n"
	updates    = "wc -l </tmp/updates; : >/tmp/updates"
	candidate  = "apt-cache policy one | sed -n 's/ *Candidate: //p'"
)

func TestAptSource(t *testing.T) {
	m := aptHost(t)
	signed := "__apt_source signed --uri file:/srv/repo --distribution stable --component main --arch all --include-src --signed-by /etc/apt/keyrings/repo.gpg"

	// The key is missing, so the update fails, and stays due.
	m.refuses(signed, "NO_PUBKEY")
	m.exits(driftStatus, signed, "--check")
	m.converge("__apt_key repo --source /srv/key.asc --keydir /etc/apt/keyrings\nrequire=__apt_key/repo " + signed)
	m.prints(candidate, "1")

	m.converge(signed + " --deb822 --option lang=none,de")
	m.prints("cd /etc/apt/sources.list.d; ls; cat *", "signed.sources\n"+header+`# signed
Types: deb deb-src
URIs: file:/srv/repo
Suites: stable
Components: main
Architectures: all
Signed-By: /etc/apt/keyrings/repo.gpg
Languages: none de`)
	m.prints(candidate, "1")

	m.WriteFile("/etc/apt/sources.list.d/flat.sources", "# someone else's\n")
	m.converge(flatSource + "__apt_source signed --state absent")
	m.prints("cd /etc/apt/sources.list.d; ls; cat flat.list", "flat.list\nflat.sources\n"+header+"# flat\ndeb [trusted=yes] file:/srv/repo ./")

	// A sound source must not keep the run from reaching the broken one.
	m.refuses("__apt_source broken --uri file:/srv/nowhere --component main", "nowhere")
	m.converge(flatSource + "__apt_source broken --state absent")

	m.converge("__apt_source flat --state absent")
	m.prints(candidate, "")

	contains(t, m.exits(driftStatus, "__apt_source plain --uri file:/srv/repo --component main", "--check"),
		"deb  file:/srv/repo "+strings.TrimSpace(m.Run(". /etc/os-release; echo $VERSION_CODENAME"))+" main")
	m.refuses("__apt_source 'a b' --uri file:/srv/repo", "APT would ignore")
	m.refuses("__apt_source a", "--uri is required")
}

func TestAptKey(t *testing.T) {
	m := aptHost(t)
	const same = "cd /etc/apt/trusted.gpg.d; for key in *.gpg; do cmp $key /srv/key.gpg && stat -c '%n %a' $key; done"
	m.Run(`printf '\357\273\277' | cat - /srv/key.asc | sed 's/$/\r/; 1a Comment: saved on Windows\r' >/srv/windows.asc`)
	keys := `__apt_key armored --source /srv/key.asc
		__apt_key binary --source - </srv/key.gpg
		__apt_key "it's" --source /srv/windows.asc
		__apt_key url --uri file:///srv/key.asc`
	all := "armored.gpg 444\nbinary.gpg 444\nit's.gpg 444\nurl.gpg 444"
	contains(t, m.converge(keys), "__apt_key/armored:added 'armored'", "__apt_key/url:added 'url'")
	m.prints(same, all)

	m.WriteFile("/etc/apt/trusted.gpg.d/url.gpg", "damaged")
	m.converge(keys)
	m.prints(same, all)

	m.WriteFile("/srv/page", "<html>Not found</html>")
	m.refuses("__apt_key armored --source /srv/page", "no OpenPGP public key")
	m.refuses("__apt_key page --uri file:///srv/page", "no OpenPGP public key")
	m.prints(same+"; find . -name 'page*' -o -name '*staged*'", all)
	m.refuses("__apt_key both --source /srv/key.asc --keyid 1234", "only one of --source --keyid")

	contains(t, m.converge(`for id in armored binary "it's" url; do __apt_key "$id" --state absent; done`), "__apt_key/url:removed 'url'")
	m.prints("ls /etc/apt/trusted.gpg.d", "")
}

func TestAptKeyFromServer(t *testing.T) {
	testhost.Need(t, "busybox", "dirmngr")
	m := aptHost(t)
	// A key server answers GET /pks/lookup with the armored key.
	m.Run(`mkdir -p /srv/hkp/pks; cp /srv/key.asc /srv/hkp/pks/lookup
		busybox httpd -p 127.0.0.1:11371 -h /srv/hkp >/dev/null 2>&1`)
	id := strings.TrimSpace(m.Run("gpg --show-keys --with-colons /srv/key.gpg | awk -F: '/^fpr/ { print $10; exit }'"))
	contains(t, m.converge("__apt_key repo --keyserver hkp://127.0.0.1 --keyid "+id), "__apt_key/repo:added '"+id+"'")
	m.prints("cd /etc/apt/trusted.gpg.d; ls; gpgv --keyring ./repo.gpg /srv/repo/dists/stable/InRelease", "repo.gpg")
	m.refuses("__apt_key 0123456789ABCDEF --keyserver hkp://127.0.0.1", "no OpenPGP public key")
	m.prints("ls /etc/apt/trusted.gpg.d", "repo.gpg")

	if m.Run("command -v apt-key || :") == "" {
		return // Debian 13 has none.
	}
	m.Run("rm /etc/apt/trusted.gpg.d/repo.gpg")
	legacy := "__apt_key " + id + " --use-deprecated-apt-key --keyserver hkp://127.0.0.1"
	contains(t, m.converge(legacy), "added '"+id+"'")
	contains(t, m.Run("apt-key list"), "repo@example.org")
	contains(t, m.converge(legacy+" --state absent"), "removed '"+id+"'")
	m.prints("apt-key list", "")
}

func TestAptPinAndIndex(t *testing.T) {
	m := aptHost(t)
	// The index comes first here, but has to be updated last.
	m.converge(`__apt_update_index
		__apt_key repo --source /srv/key.asc
		echo 'deb [arch=all] file:/srv/repo stable main' | __file /etc/apt/sources.list --source -
		__apt_pin one --distribution stable --priority -1
		__apt_pin two.x+ --package 'two t*' --distribution steady --priority 700`)
	m.prints(updates, "1")
	m.prints(candidate, "(none)")
	contains(t, m.Run("apt-cache policy two"), " 1 700")

	m.converge(`__apt_update_index
		__apt_pin one --distribution stable --state absent
		__apt_pin two.x+ --distribution steady --state absent`)
	m.prints("ls /etc/apt/preferences.d; "+candidate, "1")

	m.Run("echo 'deb file:/srv/nowhere stable main' >>/etc/apt/sources.list")
	m.refuses("__apt_update_index", "nowhere")
	m.exits(driftStatus, "__apt_update_index", "--check")
}

func TestHoldAndUpgrade(t *testing.T) {
	m := aptHost(t)
	const versions = "dpkg-query -W -f '${Version} ' one two"
	m.converge(flatSource + `__apt_mark pinned --name one --state hold
		__apt_mark missing --state hold
		for name in one two; do require=__apt_source/flat __package $name; done`)
	m.prints("apt-mark showhold | grep -x -e one -e two -e missing", "one")

	m.Run("publish 2; touch -d '2 hours ago' /var/lib/apt/lists")
	m.exits(0, "__package_update_index --maxage 86400", "--check")
	contains(t, m.converge("__package_upgrade_all --apt-clean\n__package_update_index --maxage 3600"),
		"__package_update_index/:apt-cache updated (age was: 7")
	m.prints(versions, "1 2")
	m.exits(driftStatus, "__package_update_index", "--check")

	m.converge("__apt_mark one --state unhold\nrequire=__apt_mark/one __package_upgrade_all --apt-dist-upgrade")
	m.prints(versions, "2 2")
}

func TestOtherPackageManagers(t *testing.T) {
	m := debian(t)
	for _, c := range []struct{ kind, program, message string }{
		{"pacman", "pacman", "pacman package database synced (age was: -1)"},
		{"apk", "apk", "apk package database updated."},
		{"yum", "dnf", ""},
	} {
		m.fixture("manager", c.program)
		m.WriteFile("/tmp/waiting", "")
		contains(t, m.converge("__package_update_index --maxage 3600 --type "+c.kind+"\n__package_upgrade_all --type "+c.kind), c.message)
		m.prints("find /tmp -name waiting", "")
	}
}

func TestDebconf(t *testing.T) {
	m := debian(t, "debconf-set-selections")
	m.WriteFile("/tmp/seed", "\ufeff# saved on Windows\r\ndemo demo/list select a, \\\r\nb\r\n\r\ndemo demo/empty string")
	selections := `__debconf_set_selections lines --line "demo demo/name string it's \$(id) EOF" \
			--line 'demo demo/secret password hunter2' --line 'demo demo/name seen false'
		__debconf_set_selections seed --file /tmp/seed`
	messages := m.converge(selections)
	contains(t, messages, "/lines:set demo demo/name string it's\n", "/seed:set demo demo/list select a,\n")
	if strings.Contains(messages, "hunter2") {
		t.Errorf("a password is in the messages:\n%s", messages)
	}
	const answers = "printf 'get demo/%s\n' name secret list | debconf-communicate"
	m.prints(answers, "0 it's $(id) EOF\n0 hunter2\n0 a, b")

	m.Run("echo 'set demo/secret other' | debconf-communicate")
	m.converge(selections)
	contains(t, m.Run(answers), "hunter2")
	m.refuses("__debconf_set_selections a --line 'demo demo/name strnig x'", "line 1 of the selections")
	m.WriteFile("/tmp/seed", "# old Mac\rdemo demo/name string x\r")
	m.refuses("__debconf_set_selections seed --file /tmp/seed", "carriage return")
	m.refuses("__debconf_set_selections a", "--line")
}
