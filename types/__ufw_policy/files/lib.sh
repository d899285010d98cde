# shellcheck shell=sh disable=SC2016,SC2034,SC2154

# shellcheck source=conf/builtin/library.sh
. "$__cdist_library"

# found NAME: succeed if the explorer has found this, and put it in $old.
found() {
	old=
	while read -r key rest; do
		[ "$key" != "$1" ] || old=$rest
	done <"$__object/explorer/state"
	[ -n "$old" ]
}

# changes NAME: succeed if the parameter, in $value, differs from what was found, in $old.
changes() {
	given "$1" || return 1
	if found "$1_loaded"; then
		found "$1"
	else
		! found "$1" || [ "$old" != "$value" ]
	fi
}

# switches: succeed if the firewall is not as wanted, now or for the next boot.
switches() {
	changes state || { found at_boot && [ "$value/$old" != active/yes ] && [ "$value/$old" != inactive/no ]; }
}

# emit_ufw WORD...: print code that runs ufw.
emit_ufw() {
	quote "$@"
	printf '%s\n' "PATH=\$PATH:/usr/sbin:/sbin ufw $quoted"
}

# emit_setting NAME VALUE: the same for a policy or the log level.
emit_setting() {
	if [ "$1" = logging ]; then emit_ufw logging "$2"; else emit_ufw default "$2" "${1#default_}"; fi
}

given state && state=$value
