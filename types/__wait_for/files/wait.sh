# shellcheck shell=sh disable=SC2154
# Runs $__object/try until that succeeds. A try that leaves "hopeless" is the last.

# The time of day may jump, above all after a boot.
clock() {
	if [ -r /proc/uptime ]; then IFS=. read -r now _ </proc/uptime; else now=$(date +%s); fi
}

# try SECONDS: in a process group of its own, so that nothing of a failed try stays.
try() {
	if command -v timeout >/dev/null; then set -- timeout -s KILL "$1"; else set --; fi
	if command -v setsid >/dev/null; then set -- setsid "$@"; fi
	"$@" /bin/sh -e "$__object/try" >"$__object/said" 2>&1 </dev/null &
	wait $! 2>/dev/null && return
	status=$?
	kill -KILL -$! 2>/dev/null || :
	return 1
}

shortest_try=5 longest_try=30
read -r timeout <"$__object/parameter/timeout"
clock
start=$now
while :; do
	limit=$((start + timeout - now))
	if [ -n "$dry" ] || [ ! -f "$__object/parameter/command" ]; then limit=$((limit < longest_try ? limit : longest_try)); fi
	if try $((limit > shortest_try ? limit : shortest_try)); then exit 0; fi
	clock
	if [ -e "$__object/hopeless" ]; then
		break
	elif [ -n "$dry" ] || [ "$timeout" -eq 0 ]; then
		echo 'not ready at the only try:' >&2
		break
	elif [ $((now - start)) -gt "$timeout" ]; then
		echo "timed out: still not ready after $timeout s:" >&2
		break
	fi
	sleep 1
	clock
done
tail -n 20 "$__object/said" >&2
if [ "$status" -eq 137 ]; then
	echo 'the last try hung, and was cut off' >&2
elif [ -f "$__object/parameter/command" ]; then
	echo "the command exited with status $status" >&2
fi
exit 1
