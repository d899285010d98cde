# shellcheck shell=sh
# Dumps the raw material of all built-in facts, in sections that are headed the
# way head(1) heads files, so that one process can print all the files. Nothing
# here judges what it finds, writes, or uses the network. Follows os.sh.

section() { printf '\n==> %s <==\n' "$1"; }
have() { command -v "$1" >/dev/null; }
capture() { have "$1" && section "$*" && "$@"; }
files() { echo && head -n 20000 /dev/null "$@"; }
existing() {
	section existing
	for path; do [ -e "$path" ] && printf '%s\n' "$path"; done
}

common() {
	section uname
	printf '%s\n' "$uname"
	section os
	cdist_os "$kernel"
	section path
	printf '%s\n' "$login_path"
	section commands
	for program in ip ifconfig lsblk pgrep runlevel lsb_release systemd-detect-virt; do
		have "$program" && echo "$program"
	done
	# For root this saves a process, and a directory service's answer.
	# shellcheck disable=SC3067 # a shell without -O runs id
	if [ -O /proc/sys ] && [ -G /proc/sys ]; then
		section id
		echo 'uid=0(root) gid=0(root)'
	else
		capture id
	fi
	capture date '+%s %Z'
	lsb
}

# Debian's shell version only rewords os-release, at the price of ten processes.
lsb() {
	have lsb_release || return
	interpreter=
	read -r interpreter </usr/bin/lsb_release
	case $interpreter in
	'#!'*sh)
		[ -f /etc/debian_version ] && return
		capture lsb_release -sd
		;;
	esac
	capture lsb_release -idrc
}

first_process() {
	program=
	read -r _ _ _ _ _ program </proc/1/maps
	program=${program%' (deleted)'}
	section init
	if [ -x "$program" ]; then printf '%s\n' "$program"; else program=; fi
	[ -d /run/systemd/system ] && return

	case $program in
	'' | */init)
		section sysvinit
		[ -x /sbin/init ] && grep -l INIT_VERSION=sysvinit /sbin/init
		capture initctl version
		;;
	esac
	# Only this one variable leaves the host: the others may be secrets.
	if [ ! -e /.dockerenv ] && [ -r /proc/1/environ ]; then
		section container
		tr '\000' '\n' </proc/1/environ | grep '^container='
	fi
}

linux() {
	section clocks
	echo "$clocks"
	first_process
	# systemd's runlevel is slow to start, and only reads utmp.
	if [ -h /sbin/runlevel ] || [ -h /usr/bin/runlevel ] && have systemctl; then
		[ -s /var/run/utmp ] && capture who -r
	else
		capture runlevel
	fi
	capture ip addr || capture ifconfig -a ||
		set -- "$@" /proc/net/fib_trie /proc/net/if_inet6 /sys/class/net/*/address /sys/class/net/*/mtu
	# shellcheck disable=SC3013 # every shell has -ef, and POSIX since 2024
	if ! [ /proc/1/root -ef / ]; then
		[ -e /proc/1/root ] && section chroot
		set -- "$@" /proc/1/mountinfo /proc/self/mountinfo
	fi
	existing /.dockerenv /run/.dockerenv /.dockerinit /run/.containerenv /proc/vz /proc/bc \
		/proc/xen /var/.cagefs /run/systemd/system /run/openrc/softlevel /run/runit \
		/sbin/procd /etc/event.d /etc/init /sys/block/*/slaves/* /sys/block/*/device
	dmi=/sys/class/dmi/id
	files "$@" /proc/cpuinfo /proc/meminfo /proc/uptime /proc/loadavg /proc/1/comm \
		/proc/self/cgroup /proc/net/route /proc/net/ipv6_route /proc/xen/capabilities \
		/proc/sysinfo /proc/device-tree/hypervisor/compatible /sys/hypervisor/type \
		/run/systemd/container /sys/fs/selinux/enforce \
		$dmi/sys_vendor $dmi/product_name $dmi/bios_vendor $dmi/bios_version \
		/sys/block/*/dev /sys/block/*/size /sys/block/*/hidden /sys/block/*/device/model \
		/sys/block/*/device/vendor /sys/block/*/queue/rotational \
		/sys/devices/system/memory/block_size_bytes /sys/devices/system/memory/memory*/state
}

bsd() {
	case $kernel in
	Darwin)
		keys='hw.memsize hw.physicalcpu hw.logicalcpu hw.packages machdep.cpu.brand_string
			vm.swapusage kern.hv_vmm_present'
		capture sw_vers
		capture vm_stat
		;;
	FreeBSD)
		keys='hw.physmem hw.realmem hw.pagesize kern.disks kern.vm_guest security.jail.jailed
			vm.stats.vm.v_active_count vm.stats.vm.v_wire_count kern.smp.cores'
		capture freebsd-version -u
		;;
	OpenBSD) keys='hw.physmem hw.ncpuonline hw.disknames hw.vendor hw.product' ;;
	NetBSD)
		keys='hw.physmem hw.physmem64 hw.disknames machdep.hypervisor
			machdep.dmi.system-vendor machdep.dmi.system-product'
		;;
	SunOS)
		capture prtconf -m
		capture zonename
		;;
	esac
	# One at a time, since not every sysctl goes on after an unknown name.
	for key in hw.ncpu hw.model kern.boottime vm.loadavg $keys; do
		capture sysctl -n "$key"
	done
	case $kernel in OpenBSD | NetBSD) capture vmstat -s ;; esac
	capture swapctl -sk
	capture uname -p
	capture ifconfig -a
	capture route -n get default
	files "$@"
}

probe() {
	set -- /etc/*[-_]release /etc/*[-_]version /usr/lib/os-release /var/run/os-release \
		/etc/hosts /etc/resolv.conf
	common
	case $kernel in
	Linux) linux "$@" ;;
	*) bsd "$@" ;;
	esac
}

set +efu
exec 2>/dev/null
login_path=$PATH
export LC_ALL=C PATH="$PATH:/sbin:/usr/sbin:/bin:/usr/bin"
uname=
for field in ostype hostname osrelease arch; do
	read -r text <"/proc/sys/kernel/$field" || { uname=$(uname -snrm) && break; }
	uname="$uname$text "
done
kernel=${uname%% *}
clocks=
read -r clocks </sys/devices/system/clocksource/clocksource0/available_clocksource
if have systemd-detect-virt && [ ! -r /sys/class/dmi/id/sys_vendor ] && [ "$clocks" = "${clocks#*kvm-clock}" ]; then
	# Only the processor knows the hypervisor here, and shell cannot ask it.
	# This program can, but takes as long as all the rest, so it runs meanwhile.
	systemd-detect-virt -v | {
		probe
		read -r hypervisor
		section systemd-detect-virt
		echo "$hypervisor"
	}
else
	probe
fi
section end
