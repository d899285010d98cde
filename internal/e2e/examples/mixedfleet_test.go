package examples

import (
	"regexp"
	"testing"

	"cdist/internal/testhost"
)

func wantMatch(t *testing.T, got, pattern string) {
	t.Helper()
	if !regexp.MustCompile(pattern).MatchString(got) {
		t.Errorf("%s does not match:\n%s", pattern, got)
	}
}

func TestMixedFleet(t *testing.T) {
	t.Parallel()
	s := newSite(t, "mixed-fleet")
	server, device := s.Debian(testhost.HostOptions{Name: "server"}), s.BusyBox(testhost.HostOptions{Name: "device"})
	server.Run("mkdir -p /etc/cron.d")

	wantParts(t, s.cdist("config -c . -n server device"), "+keep_days = 30", "+keep_days = 2")
	device.Run("test ! -e /etc/spool.conf")
	s.cdist("config -c . server device")
	s.cdist("config -c . --check server device")

	wantMatch(t, server.ReadFile("/etc/motd"), `^server runs \w+.*, for the monthly reports\.\nAsk ops or reports before`)
	wantEqual(t, device.ReadFile("/etc/motd"), "device runs Linux, for general use.\nAsk ops before you change anything.\n")

	const shells = `awk -F : '$1 == "ops" || $1 == "reports" { print $1, $7 }' /etc/passwd | sort`
	wantEqual(t, server.Run(shells), "ops /bin/bash\nreports /bin/bash\n")
	wantEqual(t, device.Run(shells), "ops /bin/sh\n")

	const onePercent = `awk '$1 == "MemTotal:" { print int($2 / 1024 / 100) }' /proc/meminfo`
	wantEqual(t, device.ReadFile("/etc/spool.conf"),
		"# Managed by cdist.\ndirectory = /var/spool/reports\nkeep_days = 2\ncache_mib = "+device.Run(onePercent))

	wantMatch(t, server.ReadFile("/etc/cron.d/nightly"), `(?m)^\d+ 5 \* \* \* root find /var/spool/reports -type f -mtime \+30 `)
	wantMatch(t, device.Run("crontab -l"), `(?m)^\d+ 3 \* \* \* find /var/spool/reports -type f -mtime \+2 `)
	wantEqual(t, device.Run(`cd /var/spool/reports; touch new; touch -t 200101010000 old
		crontab -l | grep -v '^#' | cut -d ' ' -f 6- | sh -e; ls`), "new\n")

	wantParts(t, s.cdist("lookup -c . --host device spool --explain"), "os/Linux.yaml", "common.yaml")
	origins, err := s.Command(testhost.Binary(t), "facts", "-c", s.dir, "device", "cron", "--debug").CombinedOutput()
	must(t, err)
	wantParts(t, string(origins), "drop-in: confined to os.family")
	wantEqual(t, s.cdist("render -c . --host server files/motd"), server.ReadFile("/etc/motd"))
	wantParts(t, s.cdist("explain server __user/ops"), "os/Debian.yaml")
}
