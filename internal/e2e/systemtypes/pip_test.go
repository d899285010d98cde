package systemtypes

import (
	"testing"

	"cdist/internal/e2e"
)

func TestPip(t *testing.T) {
	s := debian(t, "/usr/bin/python3", "/usr/bin/pip3", "runuser")
	fixture(s, "wheel", "wheel")
	s.Host.AddUser("app", "/usr/sbin/nologin")
	s.Host.WriteFile("/etc/pip.conf", "[global]\nno-index = yes\nfind-links = /srv/wheels\n")
	s.Sh(`umask 022
		wheel my_app 1 'Provides-Extra: fast' 'Requires-Dist: speed; extra == "fast"'
		wheel my_app 2; wheel speed 1; wheel tool 1
		/usr/bin/python3 -m venv --without-pip --system-site-packages /srv/venv; chown -R app /srv/venv`)
	const pip = " --runas app --pip '/srv/venv/bin/python -m pip'\n"
	const installed = "cd /srv/venv/lib/*/site-packages; find . -maxdepth 1 -name '*-info' -user app | sort"

	s.Apply("__package_pip My-App --name 'My-App<2'" + pip).Exits(0)
	e2e.Contains(t, s.Messages(), "__package_pip/My-App:installed")
	s.Prints(installed, "./my_app-1.dist-info\n")
	s.Converge("__package_pip my.app --extra fast" + pip + "__package_pip tool --name /srv/wheels/tool-1-py3-none-any.whl" + pip)
	s.Prints(installed, "./my_app-1.dist-info\n./speed-1.dist-info\n./tool-1.dist-info\n")
	e2e.Contains(t, s.Converge("__package_pip app --name 'my_app>=2'"+pip+"__package_pip tool --state absent"+pip), "__package_pip/tool:removed")
	s.Prints(installed, "./my_app-2.dist-info\n./speed-1.dist-info\n")

	s.Sh("umask 022; wheel user 1 'Requires-Dist: tool'; wheel old 1 'Requires-Dist: my_app<2'")
	s.Apply("__package_pip tool --state absent"+pip+"__package_pip user"+pip).Exits(1).Contains("user", "tool<0")
	s.Apply("__package_pip app --name 'my_app>=2'"+pip+"__package_pip old"+pip).Exits(1).Contains("old", "my_app>=2")
	s.Converge("__package_pip user" + pip)
	s.Apply("__package_pip tool --state absent" + pip + "__package_pip User" + pip).Exits(1).Contains("removing tool would break user")

	// pip may come later in the run, so its absence fails the code and not the explorer.
	s.Check("__package_pip tool --pip /nowhere/pip").Exits(driftStatus)
	s.Apply("__package_pip tool --pip /nowhere/pip").Exits(1).Contains("/nowhere/pip")
}

func TestVirtualEnvironment(t *testing.T) {
	s := debian(t, "/usr/bin/python3", "runuser")
	fixture(s, "wheel", "wheel")
	s.Host.AddUser("app", "/usr/sbin/nologin")
	s.Host.WriteFile("/etc/pip.conf", "[global]\nno-index = yes\nfind-links = /srv/wheels\n")
	s.Sh("umask 022; wheel shop 1; wheel shop 2; wheel tool 1; wheel tool 2")
	const (
		venv = "__pyvenv '/srv/a b/env' --pyvenv '/usr/bin/python3 -m venv' --owner app"
		in   = " --virtualenv '/srv/a b/env' --runas app"
		uses = `'/srv/a b/env/bin/python' -B -c 'import shop, tool'; find '/srv/a b/env' ! -user app`
	)
	site := func(list string) []string {
		return []string{venv, "printf '" + list + "' | __file /srv/list --mode 644 --source -",
			"__package_pip all --requirements /srv/list" + in, "__package_pip tool --version 1" + in}
	}
	s.Check(site("shop==1")...).Exits(driftStatus)
	s.Converge(site(`\357\273\277shop==1\r\n# a note\r\ntool`)...)
	s.PrintsWords(uses, "shop 1 tool 1")
	e2e.Contains(t, s.Converge(site(`shop>=2\n`)[:3]...), "__package_pip/all:installed")

	s.Converge(venv + " --venvparams '--copies --system-site-packages' --mode o=")
	s.PrintsWords(uses+"; cd /srv/a*/env; stat -c '%F %a' bin/python; grep system-site pyvenv.cfg | head -n 1",
		"shop 2 tool 1 regular file 750 include-system-site-packages = true")
	s.Sh("sed -i 's/^version = .*/version = 3.1.0/' /srv/a*/env/pyvenv.cfg")
	s.Apply(venv).Exits(1).Contains("has Python 3.1, not")

	s.Apply("__package_pip tool --virtualenv /srv/none").Exits(1).Contains("declare __pyvenv /srv/none")
	s.Check("__pyvenv /srv/new --pyvenv 'python0 -m venv'").Exits(driftStatus)
	s.Config().Exits(1).Contains("the target has no python0")
	s.Converge("__pyvenv '/srv/a b/env' --state absent", "__pyvenv /srv/wheels --state absent")
	s.PrintsWords("ls /srv/a*; ls -d /srv/wheels", "/srv/wheels")
}
