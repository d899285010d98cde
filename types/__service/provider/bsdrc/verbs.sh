# shellcheck shell=sh disable=SC2154
# With "one", a command also works on a service that is not enabled.
control() {
	case $1 in
	start | stop | restart | reload) emit service "$name" "one$1" ;;
	*) emit service "$name" "$1" ;;
	esac
}

is_running() { emit service "$name" onestatus; }
