package examples

import (
	"testing"

	"cdist/internal/e2e"
	"cdist/internal/testhost"
)

func TestMixedFleet(t *testing.T) {
	t.Parallel()
	lab := testhost.NewLab(t)
	server, device := lab.Debian(testhost.HostOptions{Name: "server"}), lab.BusyBox(testhost.HostOptions{Name: "device"})
	s := withExample(e2e.InLab(t, server), "mixed-fleet")
	server.Run("mkdir -p /etc/cron.d")

	e2e.Contains(t, cdist(s, "config -c . -n server device"), "+keep_days = 30", "+keep_days = 2")
	device.Run("test ! -e /etc/spool.conf")
	cdist(s, "config -c . server device")
	cdist(s, "config -c . --check server device")

	e2e.Matches(t, server.ReadFile("/etc/motd"), `\Aserver runs \w+.*, for the monthly reports\.\nAsk ops or reports before`)
	e2e.Equal(t, device.ReadFile("/etc/motd"), "device runs Linux, for general use.\nAsk ops before you change anything.\n")

	const shells = `awk -F : '$1 == "ops" || $1 == "reports" { print $1, $7 }' /etc/passwd | sort`
	e2e.Equal(t, server.Run(shells), "ops /bin/bash\nreports /bin/bash\n")
	e2e.Equal(t, device.Run(shells), "ops /bin/sh\n")

	const onePercent = `awk '$1 == "MemTotal:" { print int($2 / 1024 / 100) }' /proc/meminfo`
	e2e.Equal(t, device.ReadFile("/etc/spool.conf"),
		"# Managed by cdist.\ndirectory = /var/spool/reports\nkeep_days = 2\ncache_mib = "+device.Run(onePercent))

	e2e.Matches(t, server.ReadFile("/etc/cron.d/nightly"), `^\d+ 5 \* \* \* root find /var/spool/reports -type f -mtime \+30 `)
	e2e.Matches(t, device.Run("crontab -l"), `^\d+ 3 \* \* \* find /var/spool/reports -type f -mtime \+2 `)
	e2e.Equal(t, device.Run(`cd /var/spool/reports; touch new; touch -t 200101010000 old
		crontab -l | grep -v '^#' | cut -d ' ' -f 6- | sh -e; ls`), "new\n")

	e2e.Contains(t, cdist(s, "lookup -c . --host device spool --explain"), "os/Linux.yaml", "common.yaml")
	s.Cdist("facts", "-c", s.Dir, "device", "cron", "--debug").Exits(0).Contains("drop-in: confined to os.family")
	e2e.Equal(t, cdist(s, "render -c . --host server files/motd"), server.ReadFile("/etc/motd"))
	e2e.Contains(t, cdist(s, "explain server __user/ops"), "os/Debian.yaml")
}
