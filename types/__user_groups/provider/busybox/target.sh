# shellcheck shell=sh disable=SC2016,SC2034,SC2154
# Functions for the target.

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
