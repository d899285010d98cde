# shellcheck shell=sh disable=SC2154
# Installs what the arguments name, within the $constraints that other objects declare.
if [ -n "$constraints" ]; then
	file=$(mktemp)
	trap 'rm -f "$file"' EXIT
	printf '%s\n' "$constraints" >"$file"
	[ -z "$user" ] || chown "$user" "$file"
	set -- --constraint "$file" "$@"
fi
run_pip install --quiet "$@" && exit
[ -z "$constraints" ] || printf '%s\n' 'other objects demand this, where <0.dev0 stands for absent:' "$constraints" >&2
exit 1
