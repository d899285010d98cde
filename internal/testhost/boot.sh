# shellcheck shell=sh disable=SC2154
# Process 1 of a throw-away host. Its variables are set by Lab.boot.
mount --make-rprivate /
mount -t tmpfs -o mode=755 host "$scratch"
cd "$scratch" || exit
mkdir root
umask 022

debian() {
	mkdir changes work
	mount -t overlay -o lowerdir=/,upperdir=changes,workdir=work host root
	for fresh in root:700 run:755 tmp:1777; do
		mount -t tmpfs -o "mode=${fresh#*:}" fresh "root/${fresh%:*}"
	done
	mkdir -p root/run/sshd root/run/lock
	sed -i '/^root:/s/:[^:]*/:*/' root/etc/shadow
	printf '%s: files\n' passwd group shadow hosts >root/etc/nsswitch.conf
	cp "$lab/host_key" root/run/host_key
	# The first value of a keyword wins, and a Match line may start a block.
	printf '%s\n' "ListenAddress $listen" 'HostKey /run/host_key' 'PidFile none' 'PasswordAuthentication no' \
		'AuthorizedKeysFile .ssh/authorized_keys /run/authorized_keys' "$sftp" "$sshd" >root/run/sshd_config
	daemon='/usr/sbin/sshd -f /run/sshd_config'
}

busybox_only() {
	mount --bind root root
	mkdir root/bin root/etc root/home root/run root/var
	mkdir -m 700 root/root
	mkdir -m 1777 root/tmp
	cp "$(command -v busybox)" "$(command -v dropbear)" root/bin
	ldd root/bin/dropbear root/bin/busybox 2>/dev/null | awk '{ for (i = 1; i < NF; i++) if ($i ~ /^\//) print $i }' |
		xargs -r cp -n -L --parents -t root
	chroot root /bin/busybox --install -s /bin
	for applet in $without; do
		rm "root/bin/$applet"
		# Some builds run applets without looking at PATH, so the entry in the
		# sorted table of names is misspelt too, by the least that is possible.
		next=$(root/bin/busybox --list | grep -A1 -xF "$applet" | tail -n +2)
		grep -obUaP "\\x00\\K$applet(?=\\x00\\Q$next\\E\\x00)" root/bin/busybox | while IFS=: read -r offset _; do
			printf %s "$applet" | tail -c 1 | tr b-z1-9 a-y0-8 |
				dd of=root/bin/busybox bs=1 seek=$((offset + ${#applet} - 1)) conv=notrunc status=none
		done
	done
	echo 'root:x:0:0::/root:/bin/sh' >root/etc/passwd
	echo 'root:x:0:' >root/etc/group
	(umask 077 && echo 'root:*:::::::' >root/etc/shadow)
	dropbearconvert openssh dropbear "$lab/host_key" root/run/host_key >/dev/null 2>&1
	daemon="/bin/dropbear -s -r /run/host_key -p $listen"
}

"$kind"
mkdir -p root/dev root/proc
mount -t proc proc root/proc
mount --bind -o ro root/proc/sys root/proc/sys # the kernel is the real machine's
mount -t tmpfs -o mode=755 dev root/dev
(cd /dev && cp -a null zero full random urandom tty "$scratch/root/dev")
mkdir -m 1777 root/dev/pts root/dev/shm
mount -t devpts -o newinstance,ptmxmode=666 pts root/dev/pts
ln -s pts/ptmx /proc/self/fd root/dev
ln -s fd/0 root/dev/stdin
ln -s fd/1 root/dev/stdout
ln -s fd/2 root/dev/stderr

mkdir -m 700 root/root/.ssh
cat "$lab/home/.ssh/id_ed25519.pub" >root/run/authorized_keys
cp root/run/authorized_keys root/root/.ssh
rm -f root/etc/hostname root/etc/hosts
echo "$name" | tee root/etc/hostname >/proc/sys/kernel/hostname || hostname "$name"
printf '%s\n' '127.0.0.1 localhost' "127.0.1.1 $name" >root/etc/hosts

# While it waits for cat, the shell also reaps the host's orphans.
exec env -i "PATH=$PATH" chroot root /bin/sh -ec "$daemon; echo ready; cat; exit"
