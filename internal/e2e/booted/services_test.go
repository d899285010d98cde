package booted

import (
	"regexp"
	"testing"

	"cdist/internal/e2e"
)

// keepers are the calls that keep the service "app" running, by the name of their object.
var keepers = map[string]string{
	"__service/app":              "__service app --state running",
	"__systemd_service/app":      "__systemd_service app",
	"__systemd_unit/app.service": "__systemd_unit app.service --restart",
}

func forEachKeeper(t *testing.T, test func(s site, object, call string)) {
	t.Parallel()
	for object, call := range keepers {
		t.Run(call, func(t *testing.T) { test(boot(t), object, call) })
	}
}

func TestDropInIsLoaded(t *testing.T) {
	forEachKeeper(t, func(s site, object, call string) {
		s.ship("app", sleeps)
		s.Sh("systemctl start app")
		s.started("app")
		for _, variable := range []string{"A=first", "A=edited"} {
			s.Write("files/a", "[Service]", "Environment="+variable)
			s.Converge("__directory /etc/systemd/system/app.service.d",
				`__file /etc/systemd/system/app.service.d/a.conf --source "$__files/a" --mode 644 --notify `+object, call)
			s.runsWith("app", variable)
			s.started("app")
		}
	})
}

func TestFailuresShowTheJournal(t *testing.T) {
	forEachKeeper(t, func(s site, object, call string) {
		s.Apply(call).Exits(1).Contains("systemd has no unit app")
		const crashes = "ExecStart=/bin/sh -c 'test -e /tmp/fix && exec sleep infinity; echo no $0 >&2; exit 1' licence"
		for _, kind := range []string{"Type=notify", "Type=simple", "Restart=always\nRestartSec=600"} {
			s.ship("app", crashes, kind)
			s.Apply(call).Exits(1).Contains("no licence")
			s.Check(call).Exits(driftStatus)
		}
		s.Converge("__file /tmp/fix --notify "+object, call)
		s.Prints("systemctl is-active app", "active\n")
	})
}

func TestCrashLoop(t *testing.T) {
	s := boot(t)
	s.ship("app", "ExecStart=/bin/sh -c 'test -e /tmp/fix && exec sleep infinity'", "Restart=always", "RestartSec=600")
	const loop = "systemctl restart app; until systemctl show -P SubState app | grep -q auto-restart; do sleep 0.1; done"
	for _, call := range []string{"__service app --state stopped", "__systemd_service app --state stopped"} {
		s.Sh(loop)
		s.Converge(call)
		s.Prints("systemctl show -P ActiveState app", "inactive\n")
	}
	s.Sh(loop)
	s.Converge("__file /tmp/fix --notify __service/app", "__service app --on-refresh reload")
	s.Prints("systemctl is-active app", "active\n")
}

func TestServiceThatDoesNotStay(t *testing.T) {
	s := boot(t)
	s.ship("once", "Type=oneshot", "ExecStart=/bin/true")
	s.ship("unmet", sleeps, "[Unit]", "ConditionPathExists=/nowhere")
	s.Apply("__service unmet --state running").Exits(1).Contains("does not stay active", "/nowhere")
	s.Apply("__service once --state running").Exits(1).Contains("RemainAfterExit")
	s.Apply("__service once --action start", "__systemd_unit once.service --restart").Exits(0)
	s.started("once once once")
}

func TestUnknownUnit(t *testing.T) {
	s := boot(t)
	for _, call := range []string{
		"__service ngnix --enable", "__start_on_boot ngnix", "__systemd_unit ngnix.service",
		"__systemd_unit ngnix.service --enablement-state enabled", "__service ngnix --action reload",
	} {
		s.Apply(call).Exits(1).Contains("systemd has no unit ngnix")
	}
	s.Apply("__service 'ngni*' --state running").Exits(1).Contains("pattern")
	s.Check("__service ngnix --state stopped --disable", "__service 'ss*' --state stopped", "__start_on_boot ngnix --state absent",
		"__systemd_service ngnix2 --state stopped", "__systemd_unit ngnix.service --state absent", "__systemd_unit system.slice").Exits(0)
}

func TestEnablement(t *testing.T) {
	t.Parallel()
	for on, off := range map[string]string{
		"__service $u --enable": "__service $u --disable",
		"__start_on_boot $u":    "__start_on_boot $u --state absent",
		"__systemd_unit $u.service --enablement-state enabled": "__systemd_unit $u.service --enablement-state disabled",
	} {
		t.Run(on, func(t *testing.T) {
			s := boot(t)
			for _, name := range []string{"real", "helper", "named", "many@", "none@"} {
				s.ship(name, sleeps, installs)
			}
			s.ship("front", sleeps, "[Install]", "Also=helper.service")
			s.ship("fixed", sleeps)
			s.Sh(`ln -s real.service /lib/systemd/system/nick.service
				ln -s /lib/systemd/system/named.service /etc/systemd/system/other.service; systemctl daemon-reload`)
			const all, states = "for u in nick front named many@a fixed; do ", "systemctl is-enabled real helper named many@a || :"
			s.Converge(all + on + "; done")
			s.PrintsWords(states, "enabled enabled enabled enabled")
			s.Sh("rm /etc/systemd/system/multi-user.target.wants/real.service")
			s.Config("--check").Exits(driftStatus)
			s.Config().Exits(0)
			s.Converge(all + off + "; done")
			s.PrintsWords(states, "disabled disabled disabled disabled")
			s.Apply("u=none@; " + on).Exits(1).Contains("none@")
		})
	}
}

func TestTemplates(t *testing.T) {
	s := boot(t)
	template := func(variable string) string {
		s.Write("files/unit", unitText(sleeps, "Environment="+variable, installs))
		return `__systemd_unit w@.service --source "$__files/unit" --restart`
	}
	const instances = "for i in a b; do __service w@$i --state running --enable; done"
	s.Converge(template("A=1"), instances)
	s.started("w@a w@b")
	s.Converge(template("A=2"), instances)
	s.started("w@a w@b")
	s.runsWith("w@b", "A=2")
	s.Converge("__file /tmp/a --notify __service/w@", "__service w@")
	s.started("w@a w@b")

	s.Converge("__systemd_unit w@.service --state absent")
	s.PrintsWords("systemctl list-units --all --no-legend 'w@*'; find /etc/systemd -name 'w@*'", "")
}

func TestLateNotificationRestarts(t *testing.T) {
	forEachKeeper(t, func(s site, object, call string) {
		s.ship("app", sleeps)
		// The manifest is not pure, so its edge is known only after the service has started.
		s.Write("types/__late/manifest", `cat "$__messages_in" >/dev/null`, "__file /tmp/late --notify "+object)
		s.Converge("__file /tmp/early --notify "+object, call, "require="+object+" __file /tmp/between", "__late x")
		s.started("app app")
	})
}

func TestIfRequired(t *testing.T) {
	s := boot(t)
	s.ship("app", sleeps)
	s.Write("types/__silent/gencode-remote", "echo true")
	const restarts = " __systemd_service other --name app --action restart --if-required"
	e2e.Contains(t, s.Converge("__file /tmp/a", "require=__file/tmp/a"+restarts), "__systemd_service/other:start")
	s.started("app")
	s.Apply("__file /tmp/a", "__file /tmp/ab", "__silent x", "require='__file/tmp/a __silent/x'"+restarts).Exits(0)
	s.started("")
	e2e.Contains(t, s.Converge("__file /tmp/b", "require=__file/tmp/b"+restarts), "__systemd_service/other:restart")
	s.started("app")

	s.Apply("__file /tmp/c", s.fails("__file/tmp/c"), "require='__file/tmp/c __fails/here'"+restarts).Exits(1)
	s.started("")
	s.Sh("touch /tmp/mended")
	s.Config("--check").Exits(driftStatus)
	s.Config().Exits(0)
	s.Config("--check").Exits(0)
	s.started("app")
}

func TestUnitOwesItsReloadAndRestart(t *testing.T) {
	s := boot(t)
	unit := func(variable string) string {
		s.Write("files/unit", unitText(sleeps, "Environment="+variable, installs))
		return `__systemd_unit app.service --source "$__files/unit" --enablement-state enabled --restart`
	}
	// systemd refuses to reload while /run is nearly full.
	const fill, free = "mount -o remount,size=8M /run", "mount -o remount,size=200M /run"
	s.Converge(unit("A=1"))
	s.Sh(fill)
	s.Apply(unit("A=2")).Exits(1)
	s.Sh(free)
	s.Converge(unit("A=2"))
	s.runsWith("app", "A=2")
	s.started("app app")

	const absent = "__systemd_unit app.service --state absent"
	s.Sh("systemctl --quiet disable app; " + fill)
	s.Apply(absent).Exits(1)
	s.Sh("test ! -e /etc/systemd/system/app.service; " + free)
	s.Check(absent).Exits(driftStatus)
	s.Converge(absent)
	s.PrintsWords("systemctl show -P LoadState app", "not-found")
}

// Scripts on the target cannot source each other, so they repeat their functions.
func TestSharedFunctionsAgree(t *testing.T) {
	function, first := regexp.MustCompile(`(?m)^(\w+)\(\) \{( .* |\n(?s:.*?)\n)\}$`), map[string]string{}
	for _, file := range []string{
		"__service/provider/systemd/instances", "__service/provider/systemd/target.sh", "__start_on_boot/provider/systemd/instances",
		"__systemd_service/explorer/activity", "__systemd_unit/explorer/unit",
	} {
		for _, match := range function.FindAllStringSubmatch(e2e.ReadFile(t, "../../../types/"+file), -1) {
			if body, seen := first[match[1]]; seen && body != match[2] {
				t.Errorf("%s has another %s", file, match[1])
			}
			first[match[1]] = match[2]
		}
	}
}

func TestSocketWithRunningService(t *testing.T) {
	s := boot(t)
	s.ship("app", sleeps)
	socket := func(path string) string {
		s.Write("files/unit", "[Socket]", "ListenStream="+path)
		return `__systemd_unit app.socket --source "$__files/unit" --restart`
	}
	s.Converge(socket("/run/a"), "__service app --state running")
	s.Converge(socket("/run/b"))
	s.PrintsWords("test -S /run/b; systemctl is-active app.socket app", "active active")
	s.Sh("systemctl stop app.socket")
	s.Converge("__service app.socket --state running")
	s.Converge("__file /tmp/a --notify __service/app.socket", "__service app.socket")
	s.PrintsWords("systemctl is-active app.socket app", "active active")
	s.started("app app app app")
}
