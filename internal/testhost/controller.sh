# shellcheck shell=sh disable=SC2154
# The controller's view: the lab's host names, and root's home in the lab, which
# is where OpenSSH looks whatever $HOME says. $lab is the lab's directory.
mount --make-rprivate /
ip link set lo up
awk -F: -v OFS=: -v home="$lab/home" '$3 == 0 { $6 = home } 1' /etc/passwd >"$lab/passwd"
printf '%s: files\n' passwd group shadow hosts >"$lab/nsswitch.conf"
for file in hosts passwd nsswitch.conf; do
	[ ! -e "/etc/$file" ] || mount --bind "$lab/$file" "/etc/$file"
done
echo ready
read -r _
