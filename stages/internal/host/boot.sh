# shellcheck shell=sh
# Prints what tells this boot from any other, and then how far systemd has come.
if [ -r /proc/sys/kernel/random/boot_id ]; then
	cat /proc/sys/kernel/random/boot_id
else
	sysctl -n kern.boottime
fi || exit
[ ! -d /run/systemd/system ] || systemctl is-system-running || :
