# shellcheck shell=sh disable=SC2154,SC2034
# The write path for a type's own code, which the controller has not planned.
cdist_work=${__type%/conf/type/*}
cdist_state=$cdist_work.state cdist_home=$PWD

# cdist_install SOURCE PATH [OWNER [MODE]]: gives the path the source's content.
# An empty owner or mode is the old file's; a new file has mode 0600.
cdist_install() {
	[ -n "${cdist_flavor-}" ] || cdist_detect
	(
		cdist_enter "$2"
		[ "${cdist_here%/*}" = . ] || cdist_fail "the directory ${cdist_path%/*} does not exist"
		[ ! -d "$cdist_here" ] || [ -h "$cdist_here" ] || cdist_fail "$2 is a directory, not a file"
		cdist_stage_privately "${cdist_path%/*}/.cdist-staged-$(printf %08d $$)"
		cat >"$cdist_new" || cdist_fail "cannot write $cdist_path"
		if [ -f "$cdist_here" ] && [ ! -h "$cdist_here" ]; then
			cdist_text=$(printf %s "$cdist_path" | cdist_sum) || exit
			cdist_backup "$cdist_here" file "$(printf %.32s "${cdist_text%% *}")" "$(date +%s)"
			cdist_replace "${3-}" "${4-}"
		else
			cdist_create "${3-}" "${4:-0600}"
		fi
	) <"$1" || exit
}

# cdist_work_aside PATH: makes a private directory there, with its parents, that
# goes when the code ends. On Linux its name in $cdist_aside is that of an open
# file, so the owner of the directory above cannot put another in its place.
cdist_work_aside() {
	cdist_enter "$1"
	cdist_aside_path=$cdist_path cdist_aside=$cdist_path
	cdist_discard_aside
	mkdir -p "${cdist_here%/*}" && (umask 077 && mkdir "$cdist_here") || exit
	trap cdist_discard_aside EXIT
	trap 'exit 1' HUP INT TERM
	# shellcheck disable=SC3067,SC2015
	cdist_cd "$cdist_path" && [ -O . ] || cdist_fail "the way to $1 is closed, or changed just now"
	if [ -h /proc/self/fd/0 ]; then
		exec 8<.
		cdist_aside=/proc/self/fd/8
	fi
	cd "$cdist_home" || exit
}

# It may hold directories that even their owner cannot write to.
cdist_discard_aside() {
	[ -e "$cdist_aside_path" ] || [ -h "$cdist_aside_path" ] || return 0
	# shellcheck disable=SC3067
	[ -O / ] || find "$cdist_aside_path" -xdev -type d ! -perm -700 -exec chmod u+rwx {} \;
	cdist_remove_tree "$cdist_aside_path"
}
