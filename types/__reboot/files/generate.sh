# shellcheck shell=sh disable=SC1090,SC2016,SC2154
. "$__cdist_library"

if given command; then
	printf '%s\n' "$value"
else
	# The shutdown may take away the bus before systemctl has its answer.
	echo 'reboot || [ "$(systemctl is-system-running 2>/dev/null)" = stopping ]'
fi
echo rebooted >>"$__messages_out"
