# shellcheck shell=sh disable=SC2034,SC2154
# What __user and __group share.

# shellcheck source=conf/builtin/library.sh
. "$__cdist_library"

# changed NAME: like given, for a property that differs.
changed() {
	for property in $__changed; do
		[ "$property" != "$1" ] || { given "$1" && return; }
	done
	return 1
}

# emit_secret LINE WORD...: print a command that reads the line, which so stays
# out of the target's process list.
emit_secret() {
	line=$1
	shift
	quote "$@"
	printf '%s\n' "$quoted <<':END'" "$line" ':END'
}

# emit_export NAME VALUE: print the code that exports a variable.
emit_export() {
	quote "$2"
	printf 'export %s=%s\n' "$1" "$quoted"
}

name=$__identity
case $name in
-* | *:* | *,*)
	printf '%s\n' "$name is no valid name: it starts with a dash, or holds a colon or a comma" >&2
	exit 1
	;;
esac
