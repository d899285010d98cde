package systemtypes

import "testing"

const unitText = "[Service]\nExecStart=/bin/sleep 1000\n[Install]\nWantedBy=multi-user.target\n"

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
