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
