package formats

import (
	"testing"

	"cdist/internal/e2e"
	"cdist/internal/testhost"
)

func TestCrontab(t *testing.T) {
	testhost.Need(t, "crontab")
	onBoth(t, func(s *e2e.Site) {
		s.Sh("mkdir -p /var/spool/cron/crontabs; rm -f /var/spool/cron/crontabs/*")
		s.Host.AddUser("carol", "/bin/sh")
		calls := []string{
			`__cron a --user carol --hour 4 --command "echo 'it' \\%F \\n"`, "__cron b --user carol --raw @reboot --command true",
			"__cron mail --user carol --raw_command --command MAILTO=x --replace", "__cron a2 --user root --command true",
		}
		s.Converge(calls...)
		const table = "MAILTO=x\n* 4 * * * echo 'it' \\%F \\n # __cron/a\n@reboot true # __cron/b\n"
		s.Prints("crontab -u carol -l", table)
		s.Prints("crontab -l", "* * * * * true # __cron/a2\n")

		const foreign = "# mine\n5 5 * * * foreign%input\n"
		s.Host.WriteFile("/tmp/table", foreign+table)
		s.Sh("crontab -u carol /tmp/table")
		lists(s, "__cron b --command true --raw @reboot --user carol", "__cron", "--user", "carol")
		s.Converge(absent(append(calls, "__cron a3 --user nobody-here --command true")...)...)
		s.Prints("crontab -u carol -l", foreign)
		s.Converge(calls[1], "__purge jobs --type __cron --user carol")
		s.Prints("crontab -u carol -l", "# mine\n@reboot true # __cron/b\n")
	})
}

func TestUnreadableCrontabIsNotReplaced(t *testing.T) {
	s := debian(t)
	s.Host.WriteFile("/usr/local/bin/crontab", "#!/bin/sh\ncase $1 in -l) echo 'Input/output error' >&2; exit 1 ;; *) : >/tmp/written ;; esac\n")
	s.Sh("chmod 755 /usr/local/bin/crontab")
	s.Apply("__cron a --user root --command true").Exits(1).Contains("Input/output error")
	s.Prints("test -e /tmp/written || echo untouched", "untouched\n")
}

func TestMounts(t *testing.T) {
	onBoth(t, func(s *e2e.Site) {
		const before = "# static\n/dev/s1 none swap sw\n"
		const live = `awk '$2 ~ "^/srv/" { print $2, substr($4, 1, 2) }' /proc/mounts | sort`
		s.Host.WriteFile("/etc/fstab", before)
		s.Sh("mkdir -p /srv/source")
		calls := []string{
			`__mount "/srv/it's here" --type tmpfs --device tmpfs`, "__mount bound --path /srv/bound --device /srv/source --type none --options bind --nofstab",
			"__mount /srv/other --type tmpfs --file /srv/fstab", "__fstab s2 --type swap --device /dev/s2", "__fstab /srv/later --device LABEL=x --pass 2",
		}
		s.Converge(calls...)
		s.Prints(live, "/srv/bound rw\n/srv/it's\\040here rw\n/srv/other rw\n")
		lists(s, "__fstab srv/later --device 'LABEL=x'", "__fstab")
		lists(s, "here' --device tmpfs --type tmpfs", "__mount")
		s.Converge(calls[0] + " --options ro")
		s.Prints(live, "/srv/bound rw\n/srv/it's\\040here ro\n/srv/other rw\n")
		s.Converge(absent(calls...)...)
		s.Prints(live+"; cat /etc/fstab /srv/fstab", before)
	})
}

// fakeKernel covers some kernel parameters with plain files, since a host's own
// are read-only.
func fakeKernel(s *e2e.Site) {
	s.T.Helper()
	s.Sh(`dir=/proc/sys/net/ipv4; mount -t tmpfs fake $dir; mkdir $dir/eth0.1
		printf '1\t2\n' >$dir/ip_local_port_range; echo 64 | tee $dir/ip_default_ttl $dir/eth0.1/x >$dir/locked
		mount -o bind $dir/locked $dir/locked; mount -o remount,bind,ro $dir/locked`)
}

func TestKernelParameters(t *testing.T) {
	onBoth(t, func(s *e2e.Site) {
		const ports = "/proc/sys/net/ipv4/ip_local_port_range"
		const both = "cat " + ports + "; cat /etc/sysctl.d/*cdist.conf 2>/dev/null || cat /etc/sysctl.conf"
		fakeKernel(s)
		call := "__sysctl net.ipv4.ip_local_port_range --value '20000 60000'"
		s.Converge(call)
		s.Prints(both, "20000 60000\nnet.ipv4.ip_local_port_range=20000 60000\n")
		s.Sh(`printf '20000\t60000\n' >` + ports)
		s.Check(call).Exits(0)
		s.Sh("echo 30000 50000 >" + ports)
		lists(s, "--value '20000 60000'", "__sysctl")
		s.Converge(call)
		s.Converge(absent(call)...)
		s.Prints(both, "20000 60000\n")
		s.Converge(`__sysctl net.ipv4.eth0/1.x --value "it's \$x" --file /tmp/sysctl`)
		s.Prints("cat /proc/sys/net/ipv4/eth0.1/x", "it's $x\n")
		s.Apply("__sysctl net/ipv4/locked --value 1 --file /tmp/sysctl").Exits(1).Contains("the kernel refuses")
		s.Apply("__sysctl net.ipv4.nothing --value 1 --file /tmp/sysctl").Exits(1).Contains("no parameter net.ipv4.nothing")
	})
}

func TestDebianInterfaces(t *testing.T) {
	testhost.Need(t, "/usr/sbin/ifquery")
	s := debian(t)
	const main, part = "source interfaces.d/*\nauto lo test0\niface lo inet loopback\n", "/etc/network/interfaces.d/test0"
	s.Host.WriteFile("/etc/network/interfaces", main)
	s.Host.WriteFile(part, "iface test0 inet dhcp\n")
	calls := []string{
		"__network_interface test0 --method static --address 192.0.2.7/24 --onboot no",
		"__network_interface six --name test0 --address 2001:db8::7/64", "__network_interface test1 --method dhcp --onboot yes",
	}
	s.Converge(calls...)
	s.Prints("/usr/sbin/ifquery test0 | grep ^address; /usr/sbin/ifquery --list", "address: 192.0.2.7\naddress: 2001:db8::7\nlo\ntest1\n")
	lists(s, "__network_interface test0/inet6 --address 2001:db8::7/64", "__network_interface")
	s.Converge(absent(calls...)...)
	s.Prints("cat /etc/network/interfaces "+part, "source interfaces.d/*\nauto lo\niface lo inet loopback\n")
}

func TestRedHatInterfaces(t *testing.T) {
	s := debian(t)
	const dir = "/etc/sysconfig/network-scripts"
	s.Sh("rm -f /etc/debian_version /etc/os-release; printf 'ID=rocky\nID_LIKE=\"rhel fedora\"\nVERSION_ID=8.9\n' >/etc/os-release")
	s.Host.WriteFile(dir+"/ifcfg-test0.bak", "DEVICE=test0\n")
	calls := []string{"__network_interface test0 --address 192.0.2.7/24 --option 'ZONE=a b'", "__network_interface six --name test0 --address 2001:db8::7/64"}
	s.Converge(calls...)
	s.Prints(". "+dir+`/ifcfg-test0; echo "$DEVICE|$IPADDR|$NETMASK|$ZONE|$IPV6ADDR"`, "test0|192.0.2.7|255.255.255.0|a b|2001:db8::7/64\n")
	lists(s, "--option 'ZONE a b'", "__network_interface")
	s.Converge(absent(calls...)...)
	s.Prints("ls "+dir, "ifcfg-test0.bak\n")
}

func TestHostOfCdist7HasNothingToDo(t *testing.T) {
	const oracle = "/usr/bin/cdist"
	testhost.Need(t, oracle, "crontab")
	s := debian(t)
	s.Host.AddUser("carol", "/bin/sh")
	s.Host.WriteFile("/srv/sshd_config", "#MaxAuthTries 6\n")
	s.Sh("mkdir /srv/m")
	fakeKernel(s)
	calls := []string{
		"__sshd_config MaxAuthTries --file /srv/sshd_config --value 3", "__sshd_config Banner --file /srv/sshd_config --match 'User g' --value /b",
		"__ssh_authorized_keys carol --option no-pty --comment 'a b' --key '" + keyOne + " c'",
		`__cron a --user carol --hour 4 --command 'date +\%F'`, "__cron v --user carol --raw_command --command MAILTO=x",
		"__mount /srv/m --type tmpfs --options size=1m", "__sysctl net.ipv4.ip_default_ttl --value 65",
	}
	s.Manifest(calls...)
	e2e.Start(t, s.Command(oracle, "config", "-c", s.Dir, s.Name)).Exits(0)
	s.Check(calls...).Exits(0)
}
