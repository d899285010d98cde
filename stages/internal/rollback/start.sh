# shellcheck shell=sh disable=SC2154
# Starts the watchdog, whose text is in $watchdog, and returns once it runs. With
# $fresh it makes the directory first; without, the host has been rebooted.
set -e
if [ -n "$fresh" ]; then
	rm -rf "${dir%.*}".*
	mkdir -m 700 "$dir"
	: >"$dir/armed"
	printf '%s\n' "${SSH_CONNECTION-}" >"$dir/connection"
fi
rm -f "$dir/process" "$dir/script"
# A service manager passes nothing on.
printf '%s\n' "$PATH" "${HOME-}" "$(umask)" >"$dir/environment"
printf '%s\n' "$watchdog" >"$dir/watchdog"

# systemd may end all processes of a login with it, detached or not.
cd /
# shellcheck disable=SC3067 # every shell has -O
if [ -d /run/systemd/system ] && [ -O / ] &&
	systemd-run --quiet --collect --description='cdist rollback watchdog' -p KillMode=process "$shell" "$dir/watchdog"; then
	:
elif command -v setsid >/dev/null; then
	setsid "$shell" "$dir/watchdog" </dev/null >"$dir/output" 2>&1 &
else
	nohup "$shell" "$dir/watchdog" </dev/null >"$dir/output" 2>&1 &
fi

tenths=0
until [ -s "$dir/process" ]; do
	if [ "$tenths" -ge 300 ]; then
		rm -f "$dir/armed"
		cat "$dir/output" >&2
		exit 1
	fi
	pause
	tenths=$((tenths + paused))
done
