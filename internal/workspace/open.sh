# shellcheck shell=sh disable=SC2154,SC2317,SC2329
# Prepares the work directory on the target and takes the lock. It runs in the
# resident shell, so the lock ends with that shell. The caller has set
# cdist_root (empty for the default), cdist_dry, cdist_holder,
# cdist_locked_status and cdist_unsafe_status.

# Each run announces itself and then looks for others, so two that start at
# once cannot both miss the other, and a dead run's file is safe to remove. Its
# name alone says whose it is, since a power cut may leave it empty.
cdist_try_lock() {
	if ! printf '%s\n' "$cdist_holder" >"$cdist_lock"; then
		# Shells do not say why a builtin could not write, but dd does.
		dd if=/dev/zero of="$cdist_lock" count=1 2>&1 | sed '/^dd:/!d' >&2
		rm -f "$cdist_lock"
		return 2
	fi
	for cdist_other in "$cdist_state"/lock.*; do
		[ "$cdist_other" != "$cdist_lock" ] || continue
		cdist_other_birth=${cdist_other##*/lock.} cdist_other_holder=''
		if cdist_alive "${cdist_other##*.}" "${cdist_other_birth%.*}"; then
			read -r cdist_other_holder 2>/dev/null <"$cdist_other" || :
			rm -f "$cdist_lock"
			return 1
		fi
		rm -f "$cdist_other"
	done
}

# The wait covers a run that has reported and is still cleaning up.
cdist_take_lock() {
	cdist_birth_of $$
	cdist_lock=$cdist_state/lock.$cdist_birth.$$
	cdist_waited=0
	while :; do
		cdist_try_lock && return
		[ $? -eq 1 ] || return 1
		if [ "$cdist_waited" -ge 60 ]; then
			echo "$cdist_other_holder; shell process ${cdist_other##*.} on the target" >&2
			return "$cdist_locked_status"
		fi
		cdist_waited=$((cdist_waited + 1))
		sleep "0.0$(($$ % 5 + 2))" 2>/dev/null || { sleep 1 && cdist_waited=$((cdist_waited + 19)); }
	done
}

cdist_make() {
	cdist_umask=$(umask)
	umask 022
	# shellcheck disable=SC2174 # only the last component is private
	mkdir -p -m 700 "$@"
	set -- $?
	umask "$cdist_umask"
	return "$1"
}

# cdist_check_private DIRECTORY...: whoever could change or swap one of these
# could have us run their code. In the one call of ls, the end of a name says
# whether it is one of them (/.), or above them and not ours (/).
cdist_check_private() (
	for cdist_other; do
		shift
		cdist_resolve "$cdist_other"
		# shellcheck disable=SC3067 # every shell has -O
		while [ -n "$cdist_real" ]; do
			if [ ! -d "$cdist_real" ]; then :
			elif [ -n "$cdist_other" ]; then
				set -- "$@" "$cdist_real/."
				[ -O "$cdist_real" ] || set -- "$@" "$cdist_real/"
			elif [ -O "$cdist_real" ]; then set -- "$@" "$cdist_real"
			else set -- "$@" "$cdist_real/"
			fi
			cdist_real=${cdist_real%/*} cdist_other=
		done
	done
	set -f
	cdist_text=$(LC_ALL=C QUOTING_STYLE=literal ls -dn / "$@") || exit
	cdist_top='' IFS='
'
	for cdist_text in $cdist_text; do
		IFS=' '
		# shellcheck disable=SC2086 # the fields are words
		set -- $cdist_text
		# In a user namespace, root's files show another number.
		cdist_top=${cdist_top:-$3} cdist_name=/${cdist_text#* /}
		case $1:$cdist_name in
		d????w*:*/. | d???????w*:*/. | d???????w[!tT]*:/?*) cdist_fail "other users can write to ${cdist_name%/.}" ;;
		d*:*/) [ "$3" = 0 ] || [ "$3" = "$cdist_top" ] || cdist_fail "${cdist_name%/} belongs to another user" ;;
		esac
	done
)

# cdist_sweep DIRECTORY...: removes those of dry runs that have died.
cdist_sweep() {
	for cdist_other; do
		# shellcheck disable=SC3067 # every shell has -O
		if [ ! -d "$cdist_other" ] || [ -h "$cdist_other" ] || [ ! -O "$cdist_other" ]; then continue; fi
		cdist_other_birth=
		read -r cdist_other_birth 2>/dev/null <"$cdist_other/birth" || :
		if [ "${cdist_other##*.}" = $$ ] || ! cdist_alive "${cdist_other##*.}" "$cdist_other_birth"; then
			rm -rf "$cdist_other"
		fi
	done
}

# cdist_open_dry DIRECTORY
cdist_open_dry() {
	cdist_work=$1
	mkdir -m 700 "$1" || return
	cdist_clean_up() { rm -rf "$cdist_work"; }
	cdist_birth_of $$
	printf '%s\n' "$cdist_birth" >"$1/birth" || { rm -rf "$1" && false; }
}

# The root may be a directory of the user's, so only our own names are removed.
cdist_open() {
	# Under a umask that shuts out the owner, nothing could be written twice.
	umask u=rwx
	if [ -z "$cdist_root" ]; then
		# shellcheck disable=SC3067 # every shell has -O, and id would cost a process
		if [ -O / ]; then cdist_root=/var/lib/cdist; else cdist_root=${HOME:-$PWD}/.cdist/target; fi
	fi
	case $cdist_root in /*) ;; *) cdist_root=$PWD/$cdist_root ;; esac
	# A login may lack the directories of administrators' programs.
	for cdist_other in /usr/local/sbin /usr/local/bin /usr/sbin /sbin; do
		case :$PATH: in *:"$cdist_other":*) ;; *) export PATH="$PATH:$cdist_other" ;; esac
	done
	cdist_state=$cdist_root.state cdist_work=$cdist_root

	if [ ! -d "$cdist_root" ] || { [ ! -d "$cdist_state" ] && [ -z "$cdist_dry" ]; }; then
		cdist_check_private "$cdist_root" "$cdist_state" || return "$cdist_unsafe_status"
		if [ -n "$cdist_dry" ]; then cdist_make "$cdist_root" 2>/dev/null || :; else cdist_make "$cdist_root" "$cdist_state" || return; fi
	fi
	# Someone may have been quicker than mkdir.
	cdist_check_private "$cdist_root" "$cdist_state" || return "$cdist_unsafe_status"

	cdist_sweep "$cdist_root"/dry-run.* "${TMPDIR:-/tmp}"/cdist-dry-run.*
	if [ -n "$cdist_dry" ]; then
		cdist_open_dry "$cdist_root/dry-run.$$" 2>/dev/null ||
			cdist_open_dry "${TMPDIR:-/tmp}/cdist-dry-run.$$" || return
	else
		cdist_take_lock || return
		set -- "$cdist_work/conf" "$cdist_work/object" "$cdist_work/payload"
		cdist_clean_up() { rm -rf "$cdist_work/conf" "$cdist_work/object" "$cdist_work/payload" "$cdist_lock"; }
		if [ -e "$1" ] || [ -e "$2" ] || [ -e "$3" ]; then rm -rf "$@" || return; fi
	fi
	cdist_make "$cdist_work/conf" "$cdist_work/conf/explorer" "$cdist_work/conf/type" \
		"$cdist_work/object" "$cdist_work/payload" || return

	printf '%s\n' "$cdist_work" "$cdist_state"
	for cdist_other in "$cdist_state"/refresh.*; do
		[ -e "$cdist_other" ] || continue
		printf '\n/note %s\n' "${cdist_other##*/}"
		cat "$cdist_other" || return
	done
}

cdist_open
