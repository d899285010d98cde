# shellcheck shell=sh disable=SC2034,SC2154
# The locale types share this file.

# shellcheck source=conf/builtin/library.sh
. "$__cdist_library"

# fact NAME: set $value to a flat fact, or to nothing if the host lacks it.
fact() {
	value=
	[ ! -f "$__global/explorer/$1" ] || read -r value <"$__global/explorer/$1" || :
}
