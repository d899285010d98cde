# shellcheck shell=sh disable=SC2154
# Every part stands between part_begin and part_end, which tell the controller
# where the script is. A part that fails ends the script.

part_begin() {
	[ ! -e "$cdist_work/payload/$script_number.stop" ] || exit 0
	part_number=$1
	part_out=$cdist_work/payload/$script_number.$1.out part_err=$cdist_work/payload/$script_number.$1.err
	printf '\n%s begin %s %s\n' "$script_tag" "$1" $$ || exit
}

# Code that may start a daemon writes to files, so that the daemon can neither
# hold the connection open nor write into later answers.
part_end() {
	if [ -s "$part_out" ]; then
		printf '\n%s stdout %s\n' "$script_tag" "$part_number"
		tail -c 65536 "$part_out"
	fi
	if [ -s "$part_err" ]; then
		printf '\n%s stderr %s\n' "$script_tag" "$part_number"
		tail -c 65536 "$part_err"
	fi
	if [ "$1" -ne 0 ] && ! part_problem=$(dd if=/dev/zero of="$cdist_work/payload/probe" bs=65536 count=1 2>&1); then
		printf '\n%s stderr %s\n' "$script_tag" "$part_number"
		printf '%s\n' 'The work directory cannot be written, so output may be missing:' "$part_problem" | head -n 2
	fi
	printf '\n%s end %s %s\n' "$script_tag" "$part_number" "$1"
	[ "$1" -ne 0 ] || return 0
	true >"$cdist_work/payload/$script_number.stop"
	exit 0
}
