# shellcheck shell=sh disable=SC2016,SC2154
# service(8), where there is one, gives the daemon a clean environment.
control() {
	quote "$name" "$1"
	printf 'set -- %s\n' "$quoted"
	case $1 in
	enable | disable)
		cat <<-'END'
			if command -v update-rc.d >/dev/null; then
				update-rc.d "$1" defaults
				update-rc.d "$1" "$2"
			elif command -v chkconfig >/dev/null; then
				if [ "$2" = enable ]; then chkconfig "$1" on; else chkconfig "$1" off; fi
			else
				"/etc/init.d/$1" "$2"
			fi
		END
		;;
	*) echo 'if command -v service >/dev/null; then service "$1" "$2"; else "/etc/init.d/$1" "$2"; fi' ;;
	esac
}

# A script that lacks the command "status" ends with 1 or 2.
is_running() { printf '{ %s || { [ $? -lt 3 ] && %s; }; }' "$(emit "/etc/init.d/$name" status)" "$(emit pidof "$name")"; }
