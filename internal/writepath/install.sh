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
