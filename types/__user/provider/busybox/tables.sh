# shellcheck shell=sh disable=SC2016,SC2154
# Functions for the target that read and edit /etc/passwd and its kin.

# rewrite FILE PROGRAM: filter an account file, if it exists, through awk. The
# new file, FILE+, is also the lock that BusyBox's own tools respect.
rewrite() {
	[ -f "$1" ] || return 0
	if ! (set -C && umask 077 && : >"$1+") 2>/dev/null; then
		echo "cannot create $1+; if no program is editing $1, remove that file" >&2
		exit 1
	fi
	if ! { cp -p "$1" "$1+" && awk -F : -v OFS=: "$2" "$1" >"$1+" && cp -p "$1" "$1-" && mv "$1+" "$1"; }; then
		rm -f "$1+"
		exit 1
	fi
}

fail() {
	printf '%s\n' "$1" >&2
	exit 1
}

# lookup FILE FIELD VALUE RESULT: print field RESULT of the first line that has the value.
lookup() {
	key=$3 awk -F : -v field="$2" -v result="$4" '$field == ENVIRON["key"] "" { print $result; exit }' "$1"
}

# free_id FILE...: print a number that is unused; a system account counts down from 999.
free_id() {
	awk -F : -v down="$system" '
		{ used[$3] }
		END {
			for (id = down ? 999 : 1000; id in used; id += down ? -1 : 1) continue
			print id
		}
	' "$@"
}
