# shellcheck shell=sh disable=SC2034,SC2154
# What the scripts of all providers share.

# shellcheck source=conf/builtin/library.sh
. "$__cdist_library"

name=$__identity
case $name in
-* | */*)
	printf '%s\n' "$name is no name of a service: it starts with a dash or holds a slash" >&2
	exit 1
	;;
esac
