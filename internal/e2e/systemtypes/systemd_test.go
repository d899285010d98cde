package systemtypes

import "testing"

const (
	unitText = "[Service]\nExecStart=/bin/sleep 1000\n[Install]\nWantedBy=multi-user.target\n"
	calls    = "cat /tmp/calls; : >/tmp/calls"
)

func TestSystemdUnitOffline(t *testing.T) {
	m := debian(t, "systemctl")
	m.WriteFile("/tmp/unit", unitText)
	m.WriteFile("/usr/lib/systemd/system/vendor.service", unitText)
	m.WriteFile("/usr/lib/systemd/system/static.service", "[Service]\nExecStart=/bin/true\n")
	const enablement = "systemctl is-enabled demo.service vendor.service || :"
	for _, state := range []string{"enabled", "masked", "disabled", "enabled"} {
		m.converge("__systemd_unit demo.service --restart --source - </tmp/unit --enablement-state " + state +
			"\n__systemd_unit vendor.service --enablement-state " + state)
		m.prints(enablement, state+"\n"+state)
	}
	m.prints("cmp /tmp/unit /etc/systemd/system/demo.service; stat -c %a /etc/systemd/system/demo.service", "644")
	m.exits(0, "__systemd_unit static.service --enablement-state enabled", "--check")

	m.converge("__systemd_unit demo.service --state absent\n__systemd_unit vendor.service --state absent")
	m.prints("find /etc/systemd -name demo.service -o -name vendor.service; ls /usr/lib/systemd/system/vendor.service", "/usr/lib/systemd/system/vendor.service")
	m.refuses("__systemd_service vendor", "systemd gives no state")
}

func runningSystemd(t *testing.T) machine {
	t.Helper()
	m := debian(t, "systemctl")
	m.fixture("systemctl", "systemctl")
	m.Run("mkdir -p /run/systemd/system")
	return m
}

func TestSystemdUnitRunning(t *testing.T) {
	m := runningSystemd(t)
	m.WriteFile("/tmp/unit", unitText)
	unit := "__systemd_unit demo.service --source /tmp/unit --enablement-state enabled --restart"
	m.converge(unit)
	m.prints(calls, "daemon-reload\nenable -- demo.service\nrestart -- demo.service")

	m.WriteFile("/tmp/unit", unitText+"# changed\n")
	m.converge(unit + " --subscribe __file/tmp/a\n__file /tmp/a")
	m.prints(calls, "daemon-reload\nenable -- demo.service\nrestart -- demo.service")
	m.converge(unit + " --subscribe __file/tmp/b\n__file /tmp/b")
	m.prints(calls, "try-restart -- demo.service")

	m.converge("__systemd_unit demo.service --state absent")
	m.prints(calls, "stop -- demo.service\ndisable -- demo.service\ndaemon-reload")
}

func TestSystemdService(t *testing.T) {
	m := runningSystemd(t)
	m.WriteFile("/etc/systemd/system/demo.service", unitText)
	contains(t, m.converge("__file /tmp/a --notify __systemd_service/demo\n__systemd_service demo"), "__systemd_service/demo:start")
	m.prints(calls, "start -- demo")

	reload := "__file /tmp/b\nrequire=__file/tmp/b __systemd_service other --name demo --action reload --if-required\n"
	contains(t, m.converge(reload), "__systemd_service/other:reload")
	m.prints(calls, "reload -- demo")
	m.converge("__file /tmp/bb\n" + reload)
	m.prints(calls, "")

	m.converge("__file /tmp/c --notify __systemd_service/demo\n__systemd_service demo")
	m.apply("__systemd_service demo --action restart")
	m.prints(calls, "restart -- demo\nrestart -- demo")

	m.converge("__systemd_service demo --state stopped --action restart")
	m.prints(calls, "stop -- demo")
	m.refuses(`__systemd_service "it's"`, "Unit it's.service not found")
}
