# shellcheck shell=sh disable=SC2154
# Tries to make $wanted the decision. Prints the one that stands; then, unless that
# is "confirmed", how far the undo got and what it printed.
if [ -n "$needs_new_connection" ] && [ -n "${SSH_CONNECTION-}" ] && [ "$SSH_CONNECTION" = "$(cat "$dir/connection")" ]; then
	echo '--remote-exec has used the old connection again, which proves nothing; turn off its ControlMaster' >&2
	exit 1
fi
read -r pid birth <"$dir/process" || exit
mv "$dir/armed" "$dir/$wanted" 2>/dev/null

for decision in confirmed failed expired ''; do
	[ ! -e "$dir/$decision" ] || break
done
if [ -z "$decision" ]; then
	echo "cannot rename $dir/armed" >&2
	exit 1
fi
echo "$decision"
if [ "$decision" = confirmed ]; then
	rm -f "$state/lock.$birth.$pid"
	exit 0
fi

while [ -e "$dir/watchdog" ] && cdist_alive "$pid" "$birth"; do pause; done
if [ -e "$dir/whole" ]; then echo whole; elif [ -e "$dir/part" ]; then echo part; else echo dead; fi
# What is still there matters most, should the answer be cut short.
grep -v '^done' "$dir/output"
grep '^done' "$dir/output" | head -n 100
