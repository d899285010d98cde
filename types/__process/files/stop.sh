# shellcheck shell=sh disable=SC2154
# Ids from the explorer's run may belong to other processes by now.
running() { /bin/sh -e "$__type/explorer/runs"; }
pids=$(running)
# A process may end by itself before the signal reaches it.
for pid in $pids; do kill "$pid" || :; done
tenths=0
while pids=$(running) && [ -n "$pids" ]; do
	if [ "$tenths" -ge 100 ]; then
		# shellcheck disable=SC2086
		echo 'still running ten seconds after SIGTERM; give a --stop that ends these processes:' $pids >&2
		exit 1
	elif sleep 0.1 2>/dev/null; then
		tenths=$((tenths + 1))
	else
		sleep 1
		tenths=$((tenths + 10))
	fi
done
