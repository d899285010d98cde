# shellcheck shell=sh disable=SC2016,SC2154
control() {
	case $1 in
	start | restart | reload)
		printf '[ "$(%s)" != NeedDaemonReload=yes ] || systemctl daemon-reload\n' "$(emit systemctl show -p NeedDaemonReload "$name")"
		;;
	esac
	emit systemctl --quiet "$1" "$name"
}

is_running() { emit systemctl --quiet is-active "$name"; }
