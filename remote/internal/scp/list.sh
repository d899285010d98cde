# shellcheck shell=sh disable=SC2154
# Lists $source, a path or a glob, and with $recursive all below it. A record is
# "top" or "below", the line of ls -l, and the path, each ending in NUL.
list() {
	printf '%s\000%s\000%s\000' "$1" "$(ls -dlL "$2")" "$2"
	[ -d "$2" ] && [ "$recursive" ] || return 0
	for entry in "$2"/* "$2"/.[!.]* "$2"/..?*; do
		[ ! -e "$entry" ] || list below "$entry"
	done
}
IFS=
# shellcheck disable=SC2086
if [ -e "$source" ]; then set -- "$source"; else set -- $source; fi
for top; do
	[ -e "$top" ] || { printf '%s: no such file or directory\n' "$top" >&2; exit 1; }
	list top "$top"
done
