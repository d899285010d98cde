# shellcheck shell=sh disable=SC2034,SC2154

# shellcheck source=conf/builtin/library.sh
. "$__cdist_library"

# fact NAME: set $value to a flat fact, or to nothing if the host lacks it.
fact() {
	value=
	[ ! -f "$__global/explorer/$1" ] || read -r value <"$__global/explorer/$1" || :
}

# heard OBJECT: succeed if that object has left a message, and so has changed.
heard() { [ -s "$__messages_in" ] && prefix=$1: awk 'index($0, ENVIRON["prefix"]) == 1 { found = 1 } END { exit !found }' "$__messages_in"; }
