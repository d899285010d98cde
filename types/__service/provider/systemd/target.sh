# shellcheck shell=sh disable=SC2154
# For the target. Each unit_ function acts on $unit, and fails unless that has worked.

since=$(date +%s)

property() { systemctl show -p "$1" -- "$2" | sed 's/^[^=]*=//'; }

give_up() {
	printf '%s\n' "$*" >&2
	exit 1
}

# follow NAME: set $real to the unit behind an alias, and $boot to its enablement.
follow() {
	real=$1
	boot=$(systemctl is-enabled -- "$real" 2>/dev/null </dev/null) || :
	if [ "$boot" = alias ]; then
		for dir in /etc /run /usr/local/lib /usr/lib /lib; do
			for link in "$dir/systemd/system/$1" "$dir/systemd/system/$1.service"; do
				if [ "$real" = "$1" ] && [ -h "$link" ]; then real=$(basename "$(readlink -f "$link")"); fi
			done
		done
		boot=$(systemctl is-enabled -- "$real" 2>/dev/null </dev/null) || :
	fi
	case $boot:$real in
	indirect:*@ | indirect:*@.*) boot=instances ;;
	indirect:*)
		# Either it merely has a further name, or it stands for the units in Also=.
		case $(systemctl cat -- "$real" 2>/dev/null | sed -nE 's/^ *(Wanted|Required)By *= *[^ ].*/disabled/p; s/^ *Also *=//p' |
			while read -r also; do
				# shellcheck disable=SC2086
				if [ "$also" = disabled ]; then echo disabled; else systemctl is-enabled -- $also </dev/null || :; fi
			done) in
		*disabled*enabled* | *enabled*disabled*) boot=partly ;;
		*disabled*) boot=disabled ;;
		*enabled*) boot=enabled ;;
		esac
		;;
	esac
}

# systemd's own NeedDaemonReload misses a unit's first drop-in, so it is not asked.
unit_load() { [ ! -d /run/systemd/system ] || systemctl daemon-reload; }

unit_exists() {
	follow "$unit"
	case $boot:$unit in
	*:*[*?[]*) ;;
	:* | not-found:*)
		# Slices, mounts and their kin need no file.
		case $(property LoadState "$unit" 2>/dev/null):$(property ActiveState "$unit" 2>/dev/null) in
		loaded:* | *:active) ;;
		*) give_up "systemd has no unit $unit; check the name, and declare its package or file above it" ;;
		esac
		;;
	esac
}

# Prints those that are up or trying to be: the unit, or a template's instances.
units_up() {
	case $unit in
	*@) set -- "$unit*.service" ;;
	*@.*) set -- "${unit%@*}@*.${unit##*.}" ;;
	*[*?[]*) set -- "$unit" ;;
	*)
		case $(property ActiveState "$unit") in inactive | failed) ;; *) printf '%s\n' "$unit" ;; esac
		return
		;;
	esac
	systemctl list-units --plain --full --no-legend --state=active,activating,reloading -- "$1" | awk '{ print $1 }'
}

show_failure() {
	journalctl --sync 2>/dev/null || :
	systemctl status --no-pager --full --lines=0 -- "$1" >&2 || :
	journalctl --no-pager --quiet --lines=20 --since="@$since" --unit="$(property Id "$1")" >&2 || :
	give_up "$1 $2"
}

unit_accepted() {
	[ -d /run/systemd/system ] || return 0
	case $(property LoadState "$unit") in
	bad-setting | error) show_failure "$unit" 'cannot be loaded by systemd; correct its file' ;;
	esac
}

# holders VERB NAME: print the running services for which systemd would refuse that to a socket.
holders() {
	case $1:$2 in
	restart:*.socket) ;;
	start:*.socket) [ "$(property ActiveState "$2")" != active ] || return 0 ;;
	*) return 0 ;;
	esac
	[ "$(property Accept "$2")" != yes ] || return 0
	for service in $(property Triggers "$2"); do
		case $(property ActiveState "$service") in inactive | failed) ;; *) printf '%s\n' "$service" ;; esac
	done
}

# control VERB NAME...: systemctl reports success as soon as a simple service is
# forked, so they are watched for $watch seconds. With $may_end, a clean end is fine.
control() {
	verb=$1
	shift
	for one; do
		# This clears the limit on starts, and the count of restarts.
		systemctl reset-failed -- "$one" 2>/dev/null || :
		holding=$(holders "$verb" "$one")
		# The socket stops too, or a client could start the service again.
		for service in $holding; do systemctl stop -- "$one" "$service" || show_failure "$service" 'could not stop'; done
		systemctl "$verb" -- "$one" || show_failure "$one" "could not $verb"
		for service in $holding; do systemctl start -- "$service" || show_failure "$service" 'could not start'; done
	done
	left=0
	case $(property Id "$1") in *.service) left=${watch:-1} ;; esac
	while :; do
		[ "$left" -eq 0 ] || sleep 1
		for one; do
			case $(property ActiveState "$one"):${may_end-} in
			active:* | reloading:* | refreshing:* | inactive:yes) ;;
			inactive:*) show_failure "$one" "does not stay active: it has ended, or a condition is not met; one that is meant to end needs RemainAfterExit=yes" ;;
			*) show_failure "$one" "has failed after the $verb" ;;
			esac
			count=$(property NRestarts "$one")
			[ "${count:-0}" -eq 0 ] || show_failure "$one" "has crashed after the $verb"
		done
		[ $((left -= 1)) -gt 0 ] || break
	done
}

# unit_start VERB: start or restart it, whether it is up or not.
unit_start() {
	unit_exists
	case $unit in
	*@ | *@.* | *[*?[]*)
		[ -n "$(units_up)" ] || give_up "$unit is a template or a pattern, and cannot be started; name an instance"
		unit_refresh "$1"
		;;
	*) control "$1" "$unit" ;;
	esac
}

# unit_refresh VERB: restart or reload what is up. What is crashing cannot reload.
# An undo also starts what $was_up before the run, whose refresh may have killed it.
unit_refresh() {
	unit_exists
	[ -d /run/systemd/system ] || return 0
	set -f
	# shellcheck disable=SC2046
	set -- "$1" $(units_up)
	set +f
	if [ $# -eq 1 ]; then
		[ -n "${was_up-}" ] && [ -n "${__undo_later-}" ] || return 0
		set -- start "$unit"
	fi
	if [ "$1" = reload ] && [ "$(property SubState "$2")" = auto-restart ]; then shift && set -- restart "$@"; fi
	may_end=${may_end-$(systemctl show -p Type -- "$2" | sed -n 's/^Type=oneshot$/yes/p')}
	control "$@"
}

unit_reload() {
	[ -n "$(units_up)" ] || { unit_exists && give_up "$unit is not running, so it cannot reload"; }
	unit_refresh reload
}

unit_stop() {
	for one in $(units_up); do
		systemctl stop -- "$one" || show_failure "$one" 'could not stop'
	done
}

unit_enable() {
	unit_exists
	systemctl --quiet enable -- "$real"
	follow "$real"
	case $boot in
	enabled | instances | static | indirect | generated | transient) ;;
	*) give_up "$unit is still $boot after systemctl enable; see its [Install] section, and name an instance of a template" ;;
	esac
}

unit_disable() {
	follow "$unit"
	case $boot in enabled | instances | partly) systemctl --quiet disable -- "$real" ;; *) return 0 ;; esac
	follow "$real"
	case $boot in
	enabled | instances | partly) give_up "$unit is still enabled after systemctl disable; mask it, or remove its links in /etc/systemd/system" ;;
	esac
}
