# shellcheck shell=sh disable=SC2034,SC2154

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

# emit WORD...: print one command for the target.
emit() {
	quote "$@"
	printf '%s\n' "$quoted"
}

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
