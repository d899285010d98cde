# shellcheck shell=sh disable=SC2154
# With -f, rcctl also starts a daemon that is not enabled.
control() {
	case $1 in
	start | restart) emit rcctl -f "$1" "$name" ;;
	*) emit rcctl "$1" "$name" ;;
	esac
}

is_running() { emit rcctl check "$name"; }
