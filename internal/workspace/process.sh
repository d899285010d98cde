# shellcheck shell=sh

# Sets cdist_birth to what tells a process from a later one with its number.
cdist_birth_of() {
	cdist_birth=
	# Without /proc it is only the name, since a start time moves with the clock.
	if [ ! -r /proc/self/stat ]; then
		cdist_birth=$(ps -o comm= -p "$1" 2>/dev/null)
		cdist_birth=${cdist_birth##*/}
		return 0
	fi
	[ -r "/proc/$1/stat" ] && read -r cdist_stat <"/proc/$1/stat" || return 0
	# shellcheck disable=SC2086 # the fields after the name are words
	set -- ${cdist_stat##*") "}
	if [ "$1" = Z ]; then cdist_birth=dead; else cdist_birth=${20-}; fi
}

# cdist_alive PID BIRTH
cdist_alive() {
	cdist_birth_of "$1" 2>/dev/null
	if [ -n "$cdist_birth" ]; then
		[ "$cdist_birth" != dead ] && [ "$cdist_birth" = "${2:-$cdist_birth}" ]
	else
		kill -0 "$1" 2>/dev/null
	fi
}
