# shellcheck shell=sh disable=SC2016,SC2034,SC2154
# Functions for the target.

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

# join USER GROUP
join() {
	export user="$1" group="$2"
	id "$user" >/dev/null
	[ -n "$(lookup /etc/group 1 "$group" 1)" ] || fail "the group $group does not exist"
	for file in /etc/gshadow /etc/group; do
		rewrite "$file" '$1 == ENVIRON["group"] "" && !index("," $4 ",", "," ENVIRON["user"] ",") {
			$4 = $4 ($4 == "" ? "" : ",") ENVIRON["user"]
		} 1'
	done
}

# leave USER GROUP
leave() {
	export user="$1" group="$2"
	[ "$(lookup /etc/passwd 1 "$user" 4)" != "$(lookup /etc/group 1 "$group" 3)" ] || fail "$group is the primary group of $user"
	for file in /etc/gshadow /etc/group; do
		rewrite "$file" '$1 == ENVIRON["group"] "" && (at = index("," $4 ",", "," ENVIRON["user"] ",")) {
			members = substr("," $4 ",", 1, at) substr("," $4 ",", at + length(ENVIRON["user"]) + 2)
			$4 = substr(members, 2, length(members) - 2)
		} 1'
	done
}
