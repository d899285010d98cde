# shellcheck shell=sh disable=SC2034,SC2154
# What the scripts of all providers share. A provider's verbs.sh defines
# "control VERB", which prints the code for start, stop, enable, disable or any
# other command, and "is_running", which prints a test, or else its own "refresh".

# shellcheck source=conf/builtin/library.sh
. "$__cdist_library"

# changed NAME: like given, for a property that differs.
changed() {
	for property in $__changed; do
		[ "$property" != "$1" ] || { given "$1" && return; }
	done
	return 1
}

perform() {
	control "$1"
	printf '%s\n' "$1" >>"$__messages_out"
}

# validate: print code that ends with the status of the role "validate" if the check fails.
validate() {
	if filled validate; then printf '%s || exit 78\n' "$(emit /bin/sh -ec "$value")"; fi
}

# plan: set $verb and $action to what --state and --action ask for in this run.
plan() {
	found=stopped wanted='' verb='' action=''
	[ ! -s "$__object/explorer/state" ] || read -r found <"$__object/explorer/state"
	if given state; then wanted=$value; fi
	if given action; then action=$value; fi
	case $wanted:$action in
	running:stop | stopped:start | stopped:restart)
		echo "--state $wanted and --action $action contradict each other" >&2
		exit 1
		;;
	*:start) wanted=running action= ;;
	*:stop) wanted=stopped action= ;;
	esac
	case $found:$wanted in
	running:running | stopped:stopped) ;;
	*:running) verb=start ;;
	*:stopped) verb=stop ;;
	esac
	# A service that this run starts reads its configuration, unless it was on its way up.
	fresh=
	if [ "$verb" = start ] && [ "$found" != starting ]; then fresh=yes; fi
	case $fresh:$action in yes:restart | yes:reload) action= ;; esac
}

# converge: print the code for all that differs. A service that was not found
# may come with a package of this run, so only the target can tell that it is missing.
converge() {
	plan
	read -r change <"$__object/change/action"
	# Only --state running says that the service must outlast its start.
	if [ "$provider" = systemd ] && given action && ! given state; then
		case $verb:$action in start:* | *:restart) echo may_end=yes ;; esac
	fi
	case $verb:$action in start:* | *:*start* | *:*reload*) validate ;; esac
	if changed enable || { [ "$change" = create ] && given enable; }; then perform enable; fi
	[ -z "$verb" ] || perform "$verb"
	if changed disable; then perform disable; fi
	[ -z "$action" ] || perform "$action"
}

# refresh VERB: print code that passes the command to the service if it is running.
refresh() {
	printf 'if %s >/dev/null 2>&1; then\n' "$(is_running)"
	control "$1"
	read -r change <"$__object/change/action" || :
	if [ "$found" = running ]; then
		# The run that an undo takes back may have killed it.
		# shellcheck disable=SC2016
		echo 'elif [ -n "${__undo_later-}" ]; then'
		control start
	elif [ "$change" = create ]; then
		echo else
		printf '%s >&2; exit 1\n' "$(emit echo "the host has no service $name; check the name, and declare its package above it")"
	fi
	echo "fi"
}

IFS= read -r name <"$__object/change/identity"
read -r provider <"$__object/explorer/provider"
# shellcheck source=/dev/null
. "$__type/provider/$provider/verbs.sh"
