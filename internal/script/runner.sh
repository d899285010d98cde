# shellcheck shell=sh disable=SC2154
# Every part stands between cdist_begin and cdist_end, which tell the controller
# where the script is. A part that fails ends the script.

cdist_begin() {
	[ ! -e "$cdist_work/payload/stop" ] || exit 0
	cdist_part=$1
	cdist_out=$cdist_work/payload/$cdist_script.$1.out cdist_err=$cdist_work/payload/$cdist_script.$1.err
	printf '\n%s begin %s\n' "$cdist_tag" "$1" || exit
}

# Code that may start a daemon writes to files, so that the daemon can neither
# hold the connection open nor write into later answers.
cdist_end() {
	if [ -s "$cdist_out" ]; then
		printf '\n%s stdout %s\n' "$cdist_tag" "$cdist_part"
		tail -c 65536 "$cdist_out"
	fi
	if [ -s "$cdist_err" ]; then
		printf '\n%s stderr %s\n' "$cdist_tag" "$cdist_part"
		tail -c 65536 "$cdist_err"
	fi
	printf '\n%s end %s %s\n' "$cdist_tag" "$cdist_part" "$1"
	[ "$1" -eq 0 ] || exit 0
}
