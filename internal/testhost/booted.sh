# shellcheck shell=sh disable=SC2154
# Keeps a throw-away host that runs systemd, until its own input ends. It is
# process 1 of a namespace around the host. Its variables are set by Lab.boot.
mount --make-rprivate /
mount -t proc proc /proc
mount -t tmpfs -o mode=755 run /run # where systemd-nspawn keeps its locks
mount -t tmpfs -o mode=755 host "$scratch"
cd "$scratch" || exit
umask 022
mkdir root changes work
mount -t overlay -o "lowerdir=$image,upperdir=changes,workdir=work" host root

install -m 600 "$lab/host_key" root/etc/ssh/ssh_host_ed25519_key
install -D -m 600 "$lab/home/.ssh/id_ed25519.pub" root/root/.ssh/authorized_keys
printf '%s\n' "ListenAddress $listen" "$sshd" >root/etc/ssh/sshd_config.d/lab.conf
echo "$name" >root/etc/hostname
printf '%s\n' '127.0.0.1 localhost' "127.0.1.1 $name" >root/etc/hosts

# systemd takes over the cgroups that it starts in, so it gets new ones below ours.
# systemd-nspawn expects the same name in each hierarchy.
cgroups=
while IFS=: read -r _ controllers path; do
	case $controllers in
	name=systemd) top=/sys/fs/cgroup/systemd ;;
	'') if [ -d /sys/fs/cgroup/unified ]; then top=/sys/fs/cgroup/unified; else top=/sys/fs/cgroup; fi ;;
	*) continue ;;
	esac
	cgroups="$cgroups $top${path%/}/cdist-${lab##*/}-${scratch##*/}"
done </proc/self/cgroup

# Prints the process number of the host's systemd, if it has one.
systemd_pid() { nspawn=$(pgrep -P "$container") && pgrep -P "$nspawn"; }

leave() {
	: >leaving
	while [ ! -e ended ]; do
		kill -KILL "$(systemd_pid)" 2>/dev/null || :
		sleep 0.05
	done
	wait
	# shellcheck disable=SC2086
	find $cgroups -depth -type d -delete
}

# boot NUMBER
boot() {
	for cgroup in $cgroups; do
		mkdir -p "$cgroup/$1"
		echo 0 >"$cgroup/$1/cgroup.procs"
	done
	exec systemd-nspawn --quiet --boot --directory=root --machine="$name" --register=no --keep-unit \
		--resolv-conf=off --timezone=off --link-journal=no --console=read-only --capability=CAP_NET_ADMIN
}

(
	set +e
	boots=0 rebooting=133
	while [ ! -e leaving ]; do
		(set -e && boot "$boots")
		[ $? -eq "$rebooting" ] || break
		boots=$((boots + 1))
	done
	: >ended
) >console 2>&1 &
container=$!
trap leave EXIT

# The wait also ends with "degraded", which a container may well be.
state=
tries=0
until [ "$state" = running ] || [ "$state" = degraded ]; do
	if [ $((tries += 1)) -gt 1200 ] || [ -e ended ]; then
		cat console
		exit 1
	fi
	sleep 0.1
	state=$(nsenter -t "$(systemd_pid)" -a timeout 60 systemctl is-system-running --wait 2>/dev/null) || :
done
echo ready
read -r _ || :
