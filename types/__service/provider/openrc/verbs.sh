# shellcheck shell=sh disable=SC2154
control() {
	case $1 in
	enable) emit rc-update add "$name" default ;;
	disable) emit rc-update --all delete "$name" ;;
	start)
		# OpenRC takes a crashed service for started, and would leave it.
		printf '%s || :\n' "$(emit rc-service --ifcrashed "$name" zap)"
		emit rc-service "$name" start
		;;
	*) emit rc-service "$name" "$1" ;;
	esac
}

is_running() { emit rc-service "$name" status; }
