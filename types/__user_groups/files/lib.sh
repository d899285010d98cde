# shellcheck shell=sh disable=SC2034,SC2154
# What the scripts of all providers share.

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

# each_group FUNCTION: call it with $group set to each group to join or leave.
each_group() {
	while IFS= read -r group; do
		"$1"
	done <"$__object/change/members"
}

user=$__identity
