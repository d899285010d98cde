package systemtypes

import (
	"testing"

	"cdist/internal/testhost"
)

func TestHostFromCdist7HasNothingToDo(t *testing.T) {
	testhost.Need(t, "/usr/bin/cdist", "systemctl", "locale-gen", "dirmngr")
	s := aptHost(t)
	s.Host.WriteFile("/tmp/unit", unitText)
	manifest := `__apt_key repo --source /srv/key.asc
		__apt_pin one --distribution stable --priority 600
		require='__apt_key/repo __apt_pin/one' __apt_source repo --uri file:/srv/repo --distribution stable --component main \
			--arch all --include-src
		require=__apt_source/repo __apt_update_index
		__apt_mark dash --state hold
		__debconf_set_selections demo --line 'demo demo/name string a b'
		__systemd_unit demo.service --source /tmp/unit --enablement-state enabled
		__hostname --name seven
		__timezone --tz Asia/Tokyo
		__localedef de_DE.ISO-8859-1
		__locale_system LANG
		__update_alternatives pager --path /bin/cat --install`
	s.Manifest(manifest)
	// cdist 7 runs on the host too, and reloads systemd whether it runs or not. In
	// offline mode the real systemctl passes over that.
	s.Sh(`printf '%s\n' '#!/bin/sh' 'shift; exec sh -c "$*"' >/tmp/exec
		printf '%s\n' '#!/bin/sh' 'for last; do :; done' 'while [ $# -gt 1 ]; do cp -RL "$1" "${last#*:}"; shift; done' >/tmp/copy
		chmod +x /tmp/exec /tmp/copy
		SYSTEMD_OFFLINE=1 /usr/bin/cdist config --remote-exec /tmp/exec --remote-copy /tmp/copy -i ` + s.Dir + `/manifest/init localhost </dev/null`)
	s.Prints(candidate+"; uname -n", "1\nseven\n")
	s.Check(manifest).Exits(0)
}
