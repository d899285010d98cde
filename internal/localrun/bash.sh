# shellcheck shell=bash
# bash reads this through BASH_ENV before it runs a manifest's own file. It knows
# where each command stands, so it needs no annotated copy.
unset BASH_ENV

# Prepares a subshell of a function that stands in for a command: clears what the
# manifest may have put in the way, and exports that function's caller's position.
# The manifest itself has an empty file name.
__cdist_locate() {
	unset -f set trap export command local return
	set +aeux
	trap - ERR DEBUG RETURN
	case ${BASH_SOURCE[2]} in
	"$0") __cdist_at= ;;
	/*) __cdist_at=${BASH_SOURCE[2]} ;;
	*) __cdist_at=$PWD/${BASH_SOURCE[2]#./} ;;
	esac
	export __cdist_at=$__cdist_at:${BASH_LINENO[1]}
} 2>/dev/null

# bash calls this in a subshell.
command_not_found_handle() {
	__cdist_locate
	command printf '%s: line %s: %s: command not found\n' "${BASH_SOURCE[1]}" "${BASH_LINENO[0]}" "$1" >&2
	__cdist_tool unknown-type "$1" "$__cdist_at"
	return 127
}
