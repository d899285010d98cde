# shellcheck shell=sh disable=SC2016,SC2154
control() {
	case $1 in
	enable) emit rc-update add "$name" default ;;
	disable)
		quote "$name"
		printf 'name=%s\n' "$quoted"
		echo 'for level in /etc/runlevels/*; do [ ! -L "$level/$name" ] || rc-update delete "$name" "${level##*/}"; done'
		;;
	start)
		# OpenRC takes a crashed service for started, and would leave it.
		printf '%s || :\n' "$(emit rc-service --ifcrashed "$name" zap)"
		emit rc-service "$name" start
		;;
	*) emit rc-service "$name" "$1" ;;
	esac
}

is_running() { emit rc-service "$name" status; }
