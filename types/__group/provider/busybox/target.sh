# shellcheck shell=sh disable=SC2016,SC2034,SC2154
# Functions for the target. They take the group from exported variables.

check_gid() {
	owner=$(lookup /etc/group 3 "$gid" 1)
	[ "${owner:-$name}" = "$name" ] || fail "the group id $gid belongs to $owner"
}

add_group() {
	export gid="${gid:-$(free_id /etc/group)}"
	check_gid
	rewrite /etc/gshadow '$1 != ENVIRON["name"] ""; END { print ENVIRON["name"], "!", "", "" }'
	rewrite /etc/group '1; END { print ENVIRON["name"], "x", ENVIRON["gid"], "" }'
}

set_gid() {
	check_gid
	old_gid=$(lookup /etc/group 1 "$name" 3)
	export old_gid
	rewrite /etc/passwd '$4 == ENVIRON["old_gid"] "" { $4 = ENVIRON["gid"] } 1'
	rewrite /etc/group '$1 == ENVIRON["name"] "" { $3 = ENVIRON["gid"] } 1'
}

set_password() {
	file=/etc/group
	if [ -f /etc/gshadow ] && [ -n "$(lookup /etc/gshadow 1 "$name" 1)" ]; then file=/etc/gshadow; fi
	rewrite "$file" '$1 == ENVIRON["name"] "" { $2 = ENVIRON["password"] } 1'
}

remove_group() {
	user=$(lookup /etc/passwd 4 "$(lookup /etc/group 1 "$name" 3)" 1)
	[ -z "$user" ] || fail "$name is the primary group of $user"
	for file in /etc/group /etc/gshadow; do
		rewrite "$file" '$1 != ENVIRON["name"] ""'
	done
}
