# shellcheck shell=sh disable=SC2016,SC2034,SC2154
# What the scripts of all providers share.

# shellcheck source=types/__user/files/account.sh
. "$__type/files/account.sh"

# options TEST: set $options to the flags that useradd and pw have in common, as
# shell code, for the parameters that pass the test "given" or "changed".
options() {
	options=
	for pair in uid:u gid:g comment:c home:d shell:s; do
		"$1" "${pair%:*}" || continue
		quote "$value"
		options="$options -${pair#*:} $quoted"
	done
}

# own_group: add the user's own group to $options if it exists by then, which
# useradd would otherwise refuse.
own_group() {
	given gid && return
	quote "$name"
	printf '%s\n' "own_group=; if getent group $quoted >/dev/null 2>&1; then own_group=$quoted; fi"
	options=$options' ${own_group:+-g} ${own_group:+"$own_group"}'
}

# check_home create|chown|remove: print the code that refuses what files/home.sh does.
check_home() {
	emit_write_path
	cat "$__type/files/home.sh"
	if [ "$1" = remove ] || ! given home; then value=; fi
	emit check_home "$1" "$name" "$value"
}

message() { echo "$1" >>"$__messages_out"; }

# removal: set $remove_home to -r if the home is to go too, and leave the message.
removal() {
	remove_home=
	if given remove-home; then remove_home=-r; fi
	[ -z "$remove_home" ] || check_home remove
	message "userdel${remove_home:+ -r}"
}
