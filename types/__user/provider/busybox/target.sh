# shellcheck shell=sh disable=SC2016,SC2034,SC2154
# Functions for the target. They take the account from exported variables.

check_ids() {
	if [ -n "${uid-}" ]; then
		owner=$(lookup /etc/passwd 3 "$uid" 1)
		[ "${owner:-$name}" = "$name" ] || fail "the user id $uid belongs to $owner"
	fi
	if [ -n "${gid-}" ]; then
		number=$(lookup /etc/group 1 "$gid" 3)
		number=${number:-$(lookup /etc/group 3 "$gid" 3)}
		[ -n "$number" ] || fail "the group $gid does not exist"
		gid=$number
	fi
}

set_expiry_and_lock() {
	[ -n "${expires+set}${locked-}" ] || return 0
	[ -n "$(lookup /etc/shadow 1 "$name" 1)" ] || fail "$name is not in /etc/shadow, which holds expiry and lock"
	rewrite /etc/shadow '$1 == ENVIRON["name"] "" {
		if ("expires" in ENVIRON) $8 = ENVIRON["expires"]
		if (ENVIRON["locked"] == "true" && $2 !~ /^!/) $2 = "!" $2
		if (ENVIRON["locked"] == "false" && sub(/^!+/, "", $2) && $2 == "") $2 = "*"
	} 1'
}

add_user() {
	check_ids
	[ -z "$create_home" ] || cdist_resolve "${home-/home/$name}"
	export uid="${uid:-$(free_id /etc/passwd /etc/group)}" home="${home-/home/$name}" shell="${shell-/bin/sh}"
	export gid="${gid:-$(lookup /etc/group 1 "$name" 3)}"
	if [ -z "$gid" ]; then
		gid=$uid
		[ -z "$(lookup /etc/group 3 "$gid" 1)" ] || gid=$(free_id /etc/group)
		rewrite /etc/group '1; END { print ENVIRON["name"], "x", ENVIRON["gid"], "" }'
		rewrite /etc/gshadow '1; END { print ENVIRON["name"], "!", "", "" }'
	fi
	export password="${password-!}" today=$(($(date +%s) / 86400))
	rewrite /etc/shadow '$1 != ENVIRON["name"] ""; END { print ENVIRON["name"], ENVIRON["password"], ENVIRON["today"], "0:99999:7:::" }'
	set_expiry_and_lock
	[ ! -f /etc/shadow ] || password=x
	rewrite /etc/passwd '1; END {
		print ENVIRON["name"], ENVIRON["password"], ENVIRON["uid"], ENVIRON["gid"], ENVIRON["comment"], ENVIRON["home"], ENVIRON["shell"]
	}'
	if [ -n "$create_home" ] && [ ! -e "$home" ]; then
		cdist_enter "$home"
		(umask 022 && mkdir -p "$cdist_here")
		cdist_cd "$cdist_path" || fail "the way to $home changed just now"
		[ ! -d /etc/skel ] || cp -a /etc/skel/. .
		chmod 755 .
		chown -hR "$uid:$gid" .
	fi
}

change_user() {
	check_ids
	old_uid=$(lookup /etc/passwd 1 "$name" 3)
	[ -n "$old_uid" ] || fail "$name is not in /etc/passwd"
	if [ -n "${password+set}" ] && [ -f /etc/shadow ] && [ -n "$(lookup /etc/shadow 1 "$name" 1)" ]; then
		rewrite /etc/shadow '$1 == ENVIRON["name"] "" { $2 = ENVIRON["password"] } 1'
		password=x
	fi
	set_expiry_and_lock
	rewrite /etc/passwd '$1 == ENVIRON["name"] "" {
		split("name password uid gid comment home shell", field, " ")
		for (i = 2; i <= 7; i++) if (field[i] in ENVIRON) $i = ENVIRON[field[i]]
	} 1'
	# As usermod does, hand the user's files in the home to the new id.
	if [ -n "${uid-}" ] && owns_home "$old_uid"; then
		cdist_find "$home" -user "$old_uid" -exec chown -h "$uid" {} +
	fi
}

# owns_home UID: set $home, and succeed if that is a directory of this user alone.
owns_home() {
	home=$(lookup /etc/passwd 1 "$name" 6)
	[ "$home" != / ] && [ -d "$home" ] && [ -n "$(find "$home" -maxdepth 0 -user "$1")" ] &&
		home=$home awk -F : '$1 != ENVIRON["name"] "" && index($6 "/", ENVIRON["home"] "/") == 1 { exit 1 }' /etc/passwd
}

remove_user() {
	gid=$(lookup /etc/passwd 1 "$name" 4)
	if [ -n "$remove_home" ] && owns_home "$(lookup /etc/passwd 1 "$name" 3)"; then cdist_remove_tree "$home"; fi
	for file in /etc/passwd /etc/shadow; do
		rewrite "$file" '$1 != ENVIRON["name"] ""'
	done
	# The user's own group goes too, unless others use it.
	export drop=
	if [ "$(lookup /etc/group 1 "$name" 3)" = "$gid" ] && [ -z "$(lookup /etc/passwd 4 "$gid" 1)" ]; then drop=$name; fi
	for file in /etc/group /etc/gshadow; do
		rewrite "$file" '{
			members = "," $4 ","
			if (at = index(members, "," ENVIRON["name"] ",")) {
				members = substr(members, 1, at) substr(members, at + length(ENVIRON["name"]) + 2)
				$4 = substr(members, 2, length(members) - 2)
			}
		} NF == 0 || $1 != ENVIRON["drop"] "" || $4 != ""'
	done
}
