package systemtypes

import (
	"testing"

	"cdist/internal/e2e"
)

const (
	unitText = "[Service]\nExecStart=/bin/sleep 1000\n[Install]\nWantedBy=multi-user.target\n"
	calls    = "cat /tmp/calls; : >/tmp/calls"
)

func TestSystemdUnitOffline(t *testing.T) {
	s := debian(t, "systemctl")
	s.Host.WriteFile("/tmp/unit", unitText)
	s.Host.WriteFile("/usr/lib/systemd/system/vendor.service", unitText)
	s.Host.WriteFile("/usr/lib/systemd/system/static.service", "[Service]\nExecStart=/bin/true\n")
	const enablement = "systemctl is-enabled demo.service vendor.service || :"
	for _, state := range []string{"enabled", "masked", "disabled", "enabled"} {
		s.Converge("__systemd_unit demo.service --restart --source - </tmp/unit --enablement-state " + state +
			"\n__systemd_unit vendor.service --enablement-state " + state)
		s.Prints(enablement, state+"\n"+state+"\n")
	}
	s.Prints("cmp /tmp/unit /etc/systemd/system/demo.service; stat -c %a /etc/systemd/system/demo.service", "644\n")
	s.Check("__systemd_unit static.service --enablement-state enabled").Exits(0)

	s.Converge("__systemd_unit demo.service --state absent\n__systemd_unit vendor.service --state absent")
	s.Prints("find /etc/systemd -name demo.service -o -name vendor.service; ls /usr/lib/systemd/system/vendor.service", "/usr/lib/systemd/system/vendor.service\n")
	s.Apply("__systemd_service vendor").Exits(1).Contains("systemd gives no state")
}

func runningSystemd(t *testing.T) *e2e.Site {
	t.Helper()
	s := debian(t, "systemctl")
	fixture(s, "systemctl", "systemctl")
	s.Sh("mkdir -p /run/systemd/system")
	return s
}

func TestSystemdUnitRunning(t *testing.T) {
	s := runningSystemd(t)
	s.Host.WriteFile("/tmp/unit", unitText)
	unit := "__systemd_unit demo.service --source /tmp/unit --enablement-state enabled --restart"
	s.Converge(unit)
	s.Prints(calls, "daemon-reload\nenable -- demo.service\nrestart -- demo.service\n")

	s.Host.WriteFile("/tmp/unit", unitText+"# changed\n")
	s.Converge(unit + " --subscribe __file/tmp/a\n__file /tmp/a")
	s.Prints(calls, "daemon-reload\nenable -- demo.service\nrestart -- demo.service\n")
	s.Converge(unit + " --subscribe __file/tmp/b\n__file /tmp/b")
	s.Prints(calls, "try-restart -- demo.service\n")

	s.Converge("__systemd_unit demo.service --state absent")
	s.Prints(calls, "stop -- demo.service\ndisable -- demo.service\ndaemon-reload\n")
}

func TestSystemdService(t *testing.T) {
	s := runningSystemd(t)
	s.Host.WriteFile("/etc/systemd/system/demo.service", unitText)
	e2e.Contains(t, s.Converge("__file /tmp/a --notify __systemd_service/demo\n__systemd_service demo"), "__systemd_service/demo:start")
	s.Prints(calls, "start -- demo\n")

	reload := "__file /tmp/b\nrequire=__file/tmp/b __systemd_service other --name demo --action reload --if-required\n"
	e2e.Contains(t, s.Converge(reload), "__systemd_service/other:reload")
	s.Prints(calls, "reload -- demo\n")
	s.Converge("__file /tmp/bb\n" + reload)
	s.Prints(calls, "")

	s.Converge("__file /tmp/c --notify __systemd_service/demo\n__systemd_service demo")
	s.Apply("__systemd_service demo --action restart").Exits(0)
	s.Prints(calls, "restart -- demo\nrestart -- demo\n")

	s.Converge("__systemd_service demo --state stopped --action restart")
	s.Prints(calls, "stop -- demo\n")
	s.Apply(`__systemd_service "it's"`).Exits(1).Contains("Unit it's.service not found")
}
