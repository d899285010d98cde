# shellcheck shell=sh disable=SC2154
# Prints code for the unit $name. __start_on_boot and the __systemd_ types use it too.

# begin: print the functions, once. A dry run only shows its code, so it is spared them.
begin() {
	[ -z "$begun" ] || return 0
	begun=yes
	[ -n "${__cdist_dry_run-}" ] || cat "$__type/../__service/provider/systemd/target.sh"
	assign unit "$name"
}

load() {
	begin
	[ -n "$loaded" ] || echo unit_load
	loaded=yes
}

control() {
	begin
	case $1 in
	enable | disable | stop) echo "unit_$1" ;;
	start | restart)
		load
		# A start would only wait for the next attempt of a crash loop.
		if [ "${found-}" = crashing ]; then echo 'watch=5; unit_start restart'; else echo "unit_start $1"; fi
		;;
	reload) load && echo unit_reload ;;
	*) load && emit systemctl --quiet "$1" -- "$name" ;;
	esac
}

# refresh VERB: the same for a unit that may not be running, and then is left alone.
refresh() {
	load
	[ "${found-}" != running ] || echo was_up=yes
	echo "unit_refresh $1"
}

begun='' loaded=''
