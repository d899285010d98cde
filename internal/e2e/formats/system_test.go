package formats

import (
	"testing"

	"cdist/internal/testhost"
)

func TestCrontab(t *testing.T) {
	testhost.Need(t, "crontab")
	onBoth(t, func(w world) {
		w.Run("mkdir -p /var/spool/cron/crontabs; rm -f /var/spool/cron/crontabs/*")
		w.AddUser("carol", "/bin/sh")
		calls := []string{
			`__cron a --user carol --hour 4 --command "echo 'it' \\%F \\n"`, "__cron b --user carol --raw @reboot --command true",
			"__cron mail --user carol --raw_command --command MAILTO=x --replace", "__cron a2 --user root --command true",
		}
		w.apply(calls...)
		const table = "MAILTO=x\n* 4 * * * echo 'it' \\%F \\n # __cron/a\n@reboot true # __cron/b\n"
		w.prints("crontab -u carol -l", table)
		w.prints("crontab -l", "* * * * * true # __cron/a2\n")

		const foreign = "# mine\n5 5 * * * foreign%input\n"
		w.WriteFile("/tmp/table", foreign+table)
		w.Run("crontab -u carol /tmp/table")
		w.lists("__cron b --command true --raw @reboot --user carol", "__cron", "--user", "carol")
		w.apply(absent(append(calls, "__cron a3 --user nobody-here --command true")...)...)
		w.prints("crontab -u carol -l", foreign)
		w.apply(calls[1], "__purge jobs --type __cron --user carol")
		w.prints("crontab -u carol -l", "# mine\n@reboot true # __cron/b\n")
	})
}

func TestUnreadableCrontabIsNotReplaced(t *testing.T) {
	w := debian(t)
	w.WriteFile("/usr/local/bin/crontab", "#!/bin/sh\ncase $1 in -l) echo 'Input/output error' >&2; exit 1 ;; *) : >/tmp/written ;; esac\n")
	w.Run("chmod 755 /usr/local/bin/crontab")
	w.refuse("Input/output error", "__cron a --user root --command true")
	w.prints("test -e /tmp/written || echo untouched", "untouched\n")
}

func TestMounts(t *testing.T) {
	onBoth(t, func(w world) {
		const before = "# static\n/dev/s1 none swap sw\n"
		const live = `awk '$2 ~ "^/srv/" { print $2, substr($4, 1, 2) }' /proc/mounts | sort`
		w.WriteFile("/etc/fstab", before)
		w.Run("mkdir -p /srv/source")
		calls := []string{
			`__mount "/srv/it's here" --type tmpfs --device tmpfs`, "__mount bound --path /srv/bound --device /srv/source --type none --options bind --nofstab",
			"__mount /srv/other --type tmpfs --file /srv/fstab", "__fstab s2 --type swap --device /dev/s2", "__fstab /srv/later --device LABEL=x --pass 2",
		}
		w.apply(calls...)
		w.prints(live, "/srv/bound rw\n/srv/it's\\040here rw\n/srv/other rw\n")
		w.lists("__fstab srv/later --device 'LABEL=x'", "__fstab")
		w.lists("here' --device tmpfs --type tmpfs", "__mount")
		w.apply(calls[0] + " --options ro")
		w.prints(live, "/srv/bound rw\n/srv/it's\\040here ro\n/srv/other rw\n")
		w.apply(absent(calls...)...)
		w.prints(live+"; cat /etc/fstab /srv/fstab", before)
	})
}

// fakeKernel covers some kernel parameters with plain files, since a host's own
// are read-only.
func (w world) fakeKernel() {
	w.t.Helper()
	w.Run(`dir=/proc/sys/net/ipv4; mount -t tmpfs fake $dir; mkdir $dir/eth0.1
		printf '1\t2\n' >$dir/ip_local_port_range; echo 64 | tee $dir/ip_default_ttl $dir/eth0.1/x >$dir/locked
		mount -o bind $dir/locked $dir/locked; mount -o remount,bind,ro $dir/locked`)
}

func TestKernelParameters(t *testing.T) {
	onBoth(t, func(w world) {
		const ports = "/proc/sys/net/ipv4/ip_local_port_range"
		const both = "cat " + ports + "; cat /etc/sysctl.d/*cdist.conf 2>/dev/null || cat /etc/sysctl.conf"
		w.fakeKernel()
		call := "__sysctl net.ipv4.ip_local_port_range --value '20000 60000'"
		w.apply(call)
		w.prints(both, "20000 60000\nnet.ipv4.ip_local_port_range=20000 60000\n")
		w.Run(`printf '20000\t60000\n' >` + ports)
		w.settled(call)
		w.Run("echo 30000 50000 >" + ports)
		w.lists("--value '20000 60000'", "__sysctl")
		w.apply(call)
		w.apply(absent(call)...)
		w.prints(both, "20000 60000\n")
		w.apply(`__sysctl net.ipv4.eth0/1.x --value "it's \$x" --file /tmp/sysctl`)
		w.prints("cat /proc/sys/net/ipv4/eth0.1/x", "it's $x\n")
		w.refuse("the kernel refuses", "__sysctl net/ipv4/locked --value 1 --file /tmp/sysctl")
		w.refuse("no parameter net.ipv4.nothing", "__sysctl net.ipv4.nothing --value 1 --file /tmp/sysctl")
	})
}

func TestDebianInterfaces(t *testing.T) {
	testhost.Need(t, "/usr/sbin/ifquery")
	w := debian(t)
	const main, part = "source interfaces.d/*\nauto lo test0\niface lo inet loopback\n", "/etc/network/interfaces.d/test0"
	w.WriteFile("/etc/network/interfaces", main)
	w.WriteFile(part, "iface test0 inet dhcp\n")
	calls := []string{
		"__network_interface test0 --method static --address 192.0.2.7/24 --onboot no",
		"__network_interface six --name test0 --address 2001:db8::7/64", "__network_interface test1 --method dhcp --onboot yes",
	}
	w.apply(calls...)
	w.prints("/usr/sbin/ifquery test0 | grep ^address; /usr/sbin/ifquery --list", "address: 192.0.2.7\naddress: 2001:db8::7\nlo\ntest1\n")
	w.lists("__network_interface test0/inet6 --address 2001:db8::7/64", "__network_interface")
	w.apply(calls[0], calls[2], "__purge rest --type __network_interface --keep lo")
	w.prints("cat "+part, "iface test0 inet static\n\taddress 192.0.2.7/24\n")
	w.apply(absent(calls...)...)
	w.prints("cat /etc/network/interfaces "+part, "source interfaces.d/*\nauto lo\niface lo inet loopback\n")
}

func TestRedHatInterfaces(t *testing.T) {
	w := debian(t)
	const dir = "/etc/sysconfig/network-scripts"
	w.Run("rm -f /etc/debian_version /etc/os-release; printf 'ID=rocky\nID_LIKE=\"rhel fedora\"\nVERSION_ID=8.9\n' >/etc/os-release")
	w.WriteFile(dir+"/ifcfg-test0.bak", "DEVICE=test0\n")
	calls := []string{"__network_interface test0 --address 192.0.2.7/24 --option 'ZONE=a b'", "__network_interface six --name test0 --address 2001:db8::7/64"}
	w.apply(calls...)
	w.prints(". "+dir+`/ifcfg-test0; echo "$DEVICE|$IPADDR|$NETMASK|$ZONE|$IPV6ADDR"`, "test0|192.0.2.7|255.255.255.0|a b|2001:db8::7/64\n")
	w.lists("--option 'ZONE a b'", "__network_interface")
	w.apply(absent(calls...)...)
	w.prints("ls "+dir, "ifcfg-test0.bak\n")
}

func TestHostOfCdist7HasNothingToDo(t *testing.T) {
	const oracle = "/usr/bin/cdist"
	testhost.Need(t, oracle, "crontab")
	w := debian(t)
	w.AddUser("carol", "/bin/sh")
	w.WriteFile("/srv/sshd_config", "#MaxAuthTries 6\n")
	w.Run("mkdir /srv/m")
	w.fakeKernel()
	calls := []string{
		"__sshd_config MaxAuthTries --file /srv/sshd_config --value 3", "__sshd_config Banner --file /srv/sshd_config --match 'User g' --value /b",
		"__ssh_authorized_keys carol --option no-pty --comment 'a b' --key '" + keyOne + " c'",
		`__cron a --user carol --hour 4 --command 'date +\%F'`, "__cron v --user carol --raw_command --command MAILTO=x",
		"__mount /srv/m --type tmpfs --options size=1m", "__sysctl net.ipv4.ip_default_ttl --value 65",
	}
	if output, err := w.config(oracle, calls); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	w.settled(calls...)
}
