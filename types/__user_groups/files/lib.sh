# shellcheck shell=sh disable=SC2034,SC2154
# What the scripts of all providers share.

# shellcheck source=conf/builtin/library.sh
. "$__cdist_library"

# each_group FUNCTION: call it with $group set to each group to join or leave.
each_group() {
	while IFS= read -r group; do
		"$1"
	done <"$__object/change/members"
}

user=$__identity
