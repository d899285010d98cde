# shellcheck shell=sh disable=SC2154
# Work on whole trees, which must not reach into another mount.

# cdist_mounts PATH: prints the mount points at and below a path without links,
# as patterns for find that start there. Only a table shows bind mounts.
cdist_mounts() {
	if [ -r /proc/self/mountinfo ]; then
		set -- "$1" /proc/self/mountinfo ''
	else
		set -- "$1" - "$(mount 2>/dev/null || find "$1" -xdev -type d -exec df -P {} + 2>/dev/null)"
		[ -n "$3" ] || cdist_fail "cannot tell what is mounted below $1; mount /proc"
	fi
	printf %s "$3" | cdist_top=${1%/} LC_ALL=C awk -v table="$2" '{
		point = table == "-" ? $0 : $5
		if (table == "-" && !sub(/^.*% +\//, "/", point) && sub(/^.* on \//, "/", point)) sub(/ (type [^ ]* )?\(.*$/, "", point)
		for (plain = ""; match(point, /\\[0-7][0-7][0-7]/); point = substr(point, RSTART + 4)) {
			code = substr(point, RSTART + 1, 1) * 64 + substr(point, RSTART + 2, 1) * 8 + substr(point, RSTART + 3, 1)
			plain = plain substr(point, 1, RSTART - 1) sprintf("%c", code)
		}
		point = plain point
		if (point == "/" || index(point "/", ENVIRON["cdist_top"] "/") != 1) next
		pattern = "."
		for (i = length(ENVIRON["cdist_top"]) + 1; i <= length(point); i++) {
			c = substr(point, i, 1)
			pattern = pattern (c == "\n" ? "?" : index("*?[\\", c) ? "\\" c : c)
		}
		print pattern
	}' "$2"
}

# cdist_refuse_mounts PATH: fails if anything is mounted at or below a path without links.
cdist_refuse_mounts() {
	cdist_text=$(cdist_mounts "$1") || exit
	cdist_text=${cdist_text%%
*}
	[ -z "$cdist_text" ] || cdist_fail "refusing to remove $1: a file system is mounted at $1${cdist_text#.}; unmount it first, or declare that with __mount --state absent"
}

# cdist_remove_tree PATH: removes whatever is there, unless that holds a mount.
cdist_remove_tree() {
	(
		cdist_enter "$1"
		[ "$cdist_path" != / ] || cdist_fail "refusing to remove $1, which is the root directory"
		[ ! -d "$cdist_here" ] || [ -h "$cdist_here" ] || cdist_refuse_mounts "$cdist_path"
		rm -rf "$cdist_here"
	) || exit
}

# cdist_find DIRECTORY EXPRESSION...: runs "find ." there, without what is
# mounted below it. The expression needs an action, such as -print.
cdist_find() {
	(
		cdist_resolve "$1"
		cdist_cd "$cdist_real" || cdist_fail "the way to $1 is closed, or changed just now"
		cdist_text=$(cdist_mounts "$cdist_real") || exit
		shift
		set -f
		IFS='
'
		for cdist_name in $cdist_text; do
			[ "$cdist_name" = . ] || set -- -path "$cdist_name" -prune -o "$@"
		done
		exec find . "$@"
	) || exit
}

# cdist_change_found DIRECTORY chown|chgrp|chmod VALUE EXPRESSION...: -execdir
# holds against a directory that becomes a link meanwhile. BusyBox lacks it, and
# GNU find refuses it with a relative entry in PATH.
cdist_change_found() {
	cdist_top=$1 cdist_program=$2 cdist_value=$3 cdist_action=-exec
	shift 3
	case $cdist_flavor:$PATH in *:[!/]* | *:) ;; gnu:* | bsd:*) cdist_action=-execdir ;; esac
	set -- "$@" "$cdist_action" "$cdist_program"
	[ "$cdist_program" = chmod ] || set -- "$@" -h
	cdist_find "$cdist_top" "$@" -- "$cdist_value" {} +
}
