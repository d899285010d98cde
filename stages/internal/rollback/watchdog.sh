# shellcheck shell=sh disable=SC2154
# Undoes the run in $journal unless that is confirmed. Whoever renames the file
# "armed" decides: to "confirmed" or "failed" for the controller, to "expired" for
# this script. It holds the host's lock beside the run, and outlasts it.
{ read -r PATH && read -r HOME && read -r mask; } <"$dir/environment" || exit
export PATH HOME
umask "$mask"
exec >"$dir/output" 2>&1

cdist_birth_of $$
lock=$state/lock.$cdist_birth.$$
printf '%s\n' "$holder" >"$lock" && echo "$$ $cdist_birth" >"$dir/process" || exit

script_runs() { [ -s "$dir/script" ] && read -r script <"$dir/script" && cdist_alive "$script"; }

# Counts the time without contact, and that in which no code has run either.
silent=0 idle=0
tick() {
	pause
	silent=$((silent + paused)) idle=$((idle + paused))
	if script_runs; then idle=0; fi
}

while [ -e "$dir/armed" ]; do
	tick
	if [ -e "$dir/contact" ]; then
		rm -f "$dir/contact"
		silent=0 idle=0
	elif [ "$idle" -ge "$idle_limit" ] || [ "$silent" -ge "$silent_limit" ]; then
		mv "$dir/armed" "$dir/expired" 2>/dev/null
	fi
done

if [ -e "$dir/failed" ] || [ -e "$dir/expired" ]; then
	# A script that starts from now on finds "armed" gone.
	if script_runs; then "$shell" "$dir/stop" 2>/dev/null; fi
	while script_runs && [ "$silent" -lt "$silent_limit" ]; do tick; done
	outcome=whole
	if [ -e "$journal/undo" ]; then /bin/sh "$journal/undo" </dev/null || outcome=part; fi
	rm -f "$lock"
	# A new name needs no room on a full disk.
	mv "$dir/watchdog" "$dir/$outcome"
fi
rm -f "$lock"
