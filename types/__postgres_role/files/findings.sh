# shellcheck shell=sh disable=SC2016,SC2034,SC2154
# For the gencode of the PostgreSQL and MariaDB types. Their explorer "state"
# prints a word, which goes to $found, and then details.

# shellcheck source=conf/builtin/library.sh
. "$__cdist_library"

given state && state=$value
details=
{
	read -r found || :
	while IFS= read -r rest; do details=$details${details:+$newline}$rest; done
} <"$__object/explorer/state"

# lacks TEXT: fail, except in a dry run, where earlier objects may be about to bring the thing.
lacks() { [ -n "${__cdist_dry_run-}" ] || fail "$@"; }

# emit_client: print the functions that the code shares with the explorer.
emit_client() {
	sed '/^#/d' "$__type/explorer/client"
	[ ! -f "$__type/explorer/shared" ] || sed '/^#/d' "$__type/explorer/shared"
}

# need_server NAME PACKAGE: go on only if there is a server to change.
need_server() {
	case $found/$state in
	uninstalled/absent) exit 0 ;;
	uninstalled/*) lacks "$1 is not installed; declare __package $2 before this object" ;;
	unanswered/*)
		# The findings of an object with a password are masked, so the code gives the reason.
		emit_client
		emit_explorer
		assign problem "$1 does not answer; start it before this object, and connect as root"
		printf '%s\n' 'echo "$problem" >&2' 'exit 1'
		exit 0
		;;
	esac
}

# lists WORD: succeed if the details have this line.
lists() {
	case $newline$details$newline in *"$newline$1$newline"*) return 0 ;; esac
	return 1
}

# emit_explorer: print code that explores again, and sets $found to all of the answer.
emit_explorer() {
	echo 'explore() {'
	sed '/^#/d; /^\. /d' "$__type/explorer/state"
	printf '%s\n' '}' 'found=$(explore)'
}
