package providers

import (
	"os"
	"path/filepath"
	"testing"

	"cdist/internal/e2e"
	"cdist/internal/testhost"
)

// Each of these gives a host with the service "web", which logs what is done to it.

func withSysV(t testing.TB) *site {
	testhost.Need(t, "service", "update-rc.d")
	s := debian(t)
	s.Sh("rm -f /etc/init.d/* /etc/rc?.d/[SK]*")
	s.Host.Install("testdata/sysv-script", "/etc/init.d/web", 0o755)
	return s
}

// OpenRC cannot be installed beside this machine's init, so it is unpacked into the host.
func withOpenRC(t testing.TB) *site {
	testhost.Need(t, "dpkg-deb")
	packages, _ := filepath.Glob(os.Getenv("CDIST_TEST_OPENRC") + "/*.deb") // a bad pattern finds nothing
	if len(packages) == 0 {
		testhost.Lack(t, "CDIST_TEST_OPENRC must name a directory with Debian's openrc, librc1 and libeinfo1 packages")
	}
	s := debian(t)
	for _, path := range packages {
		s.Host.Install(path, "/tmp/package.deb", 0o644)
		s.Sh("dpkg-deb --fsys-tarfile /tmp/package.deb | tar -x --keep-directory-symlink -C /")
	}
	s.Host.WriteFile("/etc/init.d/web", `#!/sbin/openrc-run
extra_started_commands=reload
start() { echo "$RC_CMD web" >>/tmp/calls; }
stop() { [ "$RC_CMD" = restart ] || echo "stop web" >>/tmp/calls; }
reload() { echo "reload web" >>/tmp/calls; }
`)
	s.Sh(`find /etc/init.d /etc/runlevels ! -type d ! -name web -delete; chmod 755 /etc/init.d/web
		mkdir -p /run/openrc /etc/runlevels/default /etc/runlevels/boot; echo default >/run/openrc/softlevel
		echo 'rc_cgroup_mode=none' >/etc/rc.conf; rm -f /lib/rc/sh/rc-cgroup.sh; rc-update --update`)
	return s
}

func withSystemd(t testing.TB) *site {
	s := newSite(t, testhost.NewLab(t).Booted(testhost.HostOptions{}))
	// A restart is a stop and a start to the unit, so it looks at its job.
	s.Host.WriteFile("/etc/systemd/system/web.service", `[Service]
Type=oneshot
RemainAfterExit=yes
ExecStart=/bin/sh -c 'rm /run/restarting || echo start web >>/tmp/calls'
ExecReload=/bin/sh -c 'echo reload web >>/tmp/calls'
ExecStop=/bin/sh -c 'systemctl list-jobs web.service | grep -q restart && touch /run/restarting && echo restart web >>/tmp/calls || echo stop web >>/tmp/calls'
[Install]
WantedBy=multi-user.target
`)
	return s
}

func withFakeInit(program, family string) func(testing.TB) *site {
	return func(t testing.TB) *site {
		s := busyBox(t)
		s.pretend(family)
		s.fake("init", program)
		s.Sh("mkdir -p /etc/rc.d; touch /etc/rc.d/web; chmod 755 /etc/rc.d/web")
		return s
	}
}

func initSystems() map[string]func(testing.TB) *site {
	return map[string]func(testing.TB) *site{
		"sysv": withSysV, "openrc": withOpenRC, "systemd": withSystemd,
		"bsdrc": withFakeInit("service", "FreeBSD"), "rcctl": withFakeInit("rcctl", "OpenBSD"),
	}
}

func TestServices(t *testing.T) {
	for name, start := range initSystems() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := start(t)
			configure := func(text string) string {
				return "echo " + text + " | __file /tmp/conf --source - --notify __service/web"
			}
			called := func(want ...string) {
				t.Helper()
				s.Sh("touch /tmp/calls; sed -i '/able web/d' /tmp/calls")
				s.called(want...)
			}
			s.changeOnce("__service web", configure("0"))
			called()
			s.changeOnce("__service web --state running --enable", configure("1"))
			called("start web")
			e2e.Matches(s.T, s.Messages(), "^__service/web:enable$", "^__service/web:start$")
			e2e.Matches(s.T, s.resource("__service"), `^__service web --enable --state running$`)
			s.changeOnce("__service web --state running", configure("2"), "__file /tmp/more --notify __service/web")
			s.changeOnce("__service web --on-refresh reload", configure("3"))
			called("restart web", "reload web")

			s.Check("__service web --action start").Exits(0)
			s.change("__service web --action restart", configure("4"))
			s.change("__service web --action restart")
			called("restart web", "restart web")

			s.changeOnce("__service web --state stopped --disable", configure("5"))
			called("stop web")
			s.Check("__service web --action stop", "__service unknown --state stopped --disable").Exits(0)
			s.changeOnce("__service web --enable")
			s.Apply("__service unknown --state running").Exits(1).Matches("unknown")
			s.Apply("__service unknown", "__file /tmp/new --notify __service/unknown").Exits(1).Matches("no (unit|service) unknown")
		})
	}
}

func TestServiceContradictions(t *testing.T) {
	t.Parallel()
	s := withSysV(t)
	s.Apply("__service web --enable --disable").Exits(1).Matches("--enable and --disable contradict")
	s.Apply("__service web --state stopped --action start").Exits(1).Matches("contradict")
	s.called()
}

func TestServiceFollowsItsPackage(t *testing.T) {
	s := withApt(t)
	s.Host.Install("testdata/sysv-script", "/etc/init.d/web", 0o755)
	s.changeOnce("__service web --package ant --state running", "__package ant")
	s.changeOnce("__package ant --state absent", "__service web --package ant --state stopped")
	s.called("update", "install ant", "start web", "stop web", "remove ant")
}

func TestStartOnBoot(t *testing.T) {
	for name, start := range initSystems() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := start(t)
			const evidence = "ls /etc/rc2.d/S*web /etc/runlevels/default/web /etc/systemd/system/*.wants/web.service /tmp/web.enabled 2>/dev/null | wc -l"
			s.changeOnce("__start_on_boot web", "__start_on_boot unknown --state absent")
			s.PrintsWords(evidence, "1")
			e2e.Matches(s.T, s.resource("__start_on_boot"), "^__start_on_boot web$")
			if name == "openrc" {
				s.changeOnce("__start_on_boot web --target_runlevel boot")
				s.PrintsWords("ls /etc/runlevels/boot", "web")
			}
			s.changeOnce("__start_on_boot web --state absent")
			s.PrintsWords(evidence, "0")
		})
	}
}
