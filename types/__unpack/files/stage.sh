# shellcheck shell=sh disable=SC2154
refuse() {
	printf '%s\n' "$1; $destination is unchanged" >&2
	exit 1
}

# An archive may hold directories that even their owner cannot write to.
discard_stage() {
	rm -rf "$stage" 2>/dev/null || { chmod -R u+rwx "$stage" && rm -rf "$stage"; }
}

# stage_in DIRECTORY: make the private directory $stage there.
stage_in() {
	mkdir -p "$1"
	stage=${1%/}/.cdist-unpack
	discard_stage
	(umask 077 && mkdir "$stage")
	trap discard_stage EXIT
	trap 'exit 1' HUP INT TERM
}

# replace_destination: put $stage/new in its place.
replace_destination() {
	if [ -n "$backup" ] && { [ -e "$destination" ] || [ -L "$destination" ]; }; then
		time=$(date +%s)
		while [ -e "$destination.cdist__unpack_backup_$time" ]; do time=$((time + 1)); done
		mv "$destination" "$destination.cdist__unpack_backup_$time"
	fi
	mv -f "$stage/new" "$destination"
}

finish() {
	discard_stage
	trap - EXIT
	echo "$sum" >"$sum_file"
}

case $sum_file in
*/*) [ -d "${sum_file%/*}/" ] || refuse "the directory of --sum-file $sum_file does not exist" ;;
esac
sum=$(/bin/sh -e "$__type/explorer/state" sum)
