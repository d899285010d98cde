# shellcheck shell=sh disable=SC2154
# Runs fact programs with a time limit, and reports on them. Needs $cdist_work,
# and $cdist_marker for reports.

# cdist_parents prints "PID PARENT" for every process.
cdist_parents() {
	if [ -r /proc/self/stat ]; then
		for stat in /proc/[0-9]*/stat; do
			read -r fields <"$stat" || continue
			parent=${fields##*) ? }
			echo "${fields%% *} ${parent%% *}"
		done
	else
		ps -A -o pid= -o ppid=
	fi
}

# cdist_kill PID ends a process and its descendants. Each is stopped before its
# children are looked for, so that none can start another meanwhile.
cdist_kill() {
	family=' ' found=$1
	# shellcheck disable=SC2086 # lists of numbers
	while [ -n "$found" ]; do
		kill -s STOP $found
		for pid in $found; do family="$family$pid "; done
		found=$(cdist_parents | while read -r pid parent; do
			case $family in
			(*" $pid "*) ;;
			(*" $parent "*) echo "$pid" ;;
			esac
		done)
	done
	# shellcheck disable=SC2086
	kill -s KILL $family
}

# cdist_run ID SECONDS COMMAND... sets $status, and leaves the output in
# $result.out and $result.err. Files rather than pipes take the output, so a
# process that outlives the command holds nothing up.
cdist_run() {
	result=$cdist_work/conf/facts/$1.$$ seconds=$2 timer=
	shift 2
	if [ "$seconds" -gt 0 ]; then
		sleep "$seconds" >/dev/null &
		timer=$!
	fi
	(
		# Endless output must not fill the disk.
		# shellcheck disable=SC3045 # every shell has -c, and POSIX since 2024
		ulimit -c 0
		ulimit -f 131072
		"$@" <"${input:-/dev/null}" >"$result.out" 2>"$result.err"
		echo $? >"$result.status"
		[ -z "$timer" ] || kill -s KILL "$timer"
	) >/dev/null &
	runner=$!
	wait "${timer:-$runner}"
	read -r status <"$result.status" || {
		status=timeout
		cdist_kill "$runner"
	}
	wait "$runner"
	return 0
} 2>/dev/null

# cdist_report STATUS ID [FILE [BYTES]] prints one part of a report.
cdist_report() {
	printf '\n%s %s %s\n' "$cdist_marker" "$1" "$2"
	[ ! -s "${3-}" ] || dd if="$3" bs="${4:-1048577}" count=1 2>/dev/null
}

# cdist_report_result ID reports on $status and $result.
cdist_report_result() {
	cdist_report "$status" "$1" "$result.out"
	[ "$status" = 0 ] || cdist_report stderr "$1" "$result.err" 2000
}

# cdist_check_room ends the shell if the disk is full. Results may then be cut
# short or missing, and a host must not be configured from those.
cdist_check_room() {
	[ -d "$cdist_work/conf/facts" ] || return 0
	echo . 2>/dev/null >"$cdist_work/conf/facts/room.$$" && return
	dd if=/dev/zero of="$cdist_work/conf/facts/room.$$" count=1 2>&1 | sed '/^dd:/!d' >&2
	exit 1
}

# cdist_external DIRECTORY SECONDS reports on the target's own external facts.
cdist_external() {
	count=0
	for file in "$1"/*; do
		[ -f "$file" ] || continue
		case ${file##*/} in
		README* | '#'* | *'~' | *.dpkg-* | *.rpm* | *.md | *.bak | *.orig | *.rej | *.swp) ;;
		*.[Yy][Aa][Mm][Ll] | *.[Yy][Mm][Ll] | *.[Jj][Ss][Oo][Nn] | *.[Tt][Xx][Tt])
			if [ -r "$file" ]; then cdist_report 0 "$file" "$file"; else cdist_report unreadable "$file"; fi
			;;
		*)
			if [ -x "$file" ]; then
				[ -d "$cdist_work/conf/facts" ] || mkdir -p "$cdist_work/conf/facts"
				count=$((count + 1))
				cdist_run "target$count" "$2" "$file"
				cdist_report_result "$file"
			else
				cdist_report ignored "$file"
			fi
			;;
		esac
	done
	cdist_check_room
}
