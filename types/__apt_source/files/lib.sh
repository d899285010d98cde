# shellcheck shell=sh disable=SC2034,SC2154

# given NAME: succeed if the object has the parameter, and set $value to it.
given() {
	value=
	[ -f "$__object/parameter/$1" ] || return 1
	IFS= read -r value <"$__object/parameter/$1" || :
}

# filled NAME: like given, but an empty value counts as none.
filled() { given "$1" && [ -n "$value" ]; }

fail() {
	printf '%s\n' "$*" >&2
	exit 1
}

# fact NAME: set $value to a flat fact, or to nothing if the host lacks it.
fact() {
	value=
	[ ! -f "$__global/explorer/$1" ] || read -r value <"$__global/explorer/$1" || :
}

# heard OBJECT: succeed if that object has left a message, and so has changed.
heard() { [ -s "$__messages_in" ] && prefix=$1: awk 'index($0, ENVIRON["prefix"]) == 1 { found = 1 } END { exit !found }' "$__messages_in"; }

# quote WORD...: set $quoted to the words as shell code.
quote() {
	quoted=
	for rest; do
		quoted="$quoted${quoted:+ }'"
		while [ "$rest" != "${rest#*\'}" ]; do
			quoted="$quoted${rest%%\'*}'\\''"
			rest=${rest#*\'}
		done
		quoted="$quoted$rest'"
	done
}
