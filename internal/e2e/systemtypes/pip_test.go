package systemtypes

import "testing"

func TestPip(t *testing.T) {
	m := debian(t, "/usr/bin/python3", "/usr/bin/pip3", "runuser")
	m.fixture("wheel", "wheel")
	m.AddUser("app", "/usr/sbin/nologin")
	m.WriteFile("/etc/pip.conf", "[global]\nno-index = yes\nfind-links = /srv/wheels\n")
	m.Run(`umask 022
		wheel my_app 1 'Provides-Extra: fast' 'Requires-Dist: speed; extra == "fast"'
		wheel my_app 2; wheel speed 1; wheel tool 1
		/usr/bin/python3 -m venv --without-pip --system-site-packages /srv/venv; chown -R app /srv/venv`)
	const pip = " --runas app --pip '/srv/venv/bin/python -m pip'\n"
	const installed = "cd /srv/venv/lib/*/site-packages; find . -maxdepth 1 -name '*-info' -user app | sort"

	contains(t, m.apply("__package_pip My-App --name 'My-App<2'"+pip), "__package_pip/My-App:installed")
	m.prints(installed, "./my_app-1.dist-info")
	m.converge("__package_pip my.app --extra fast" + pip + "__package_pip tool --name /srv/wheels/tool-1-py3-none-any.whl" + pip)
	m.prints(installed, "./my_app-1.dist-info\n./speed-1.dist-info\n./tool-1.dist-info")
	contains(t, m.converge("__package_pip app --name 'my_app>=2'"+pip+"__package_pip tool --state absent"+pip), "__package_pip/tool:removed")
	m.prints(installed, "./my_app-2.dist-info\n./speed-1.dist-info")

	// pip may come later in the run, so its absence fails the code and not the explorer.
	m.exits(driftStatus, "__package_pip tool --pip /nowhere/pip", "--check")
	m.refuses("__package_pip tool --pip /nowhere/pip", "/nowhere/pip")
}
