# shellcheck shell=sh disable=SC2034,SC2154
refuse() {
	printf '%s\n' "$1; $destination is unchanged" >&2
	exit 1
}

exists() { [ -e "$1" ] || [ -h "$1" ]; }

remove() { (cdist_enter "$1" && rm -f "$cdist_here") || exit; }

# replace_destination: put $new in its place. A backup lends its owner and mode.
replace_destination() {
	(
		cdist_enter "$destination"
		if [ -d "$new" ] && [ -d "$cdist_here" ] || { [ -f "$new" ] && [ -f "$cdist_here" ]; }; then
			cdist_resolve "$destination"
			cdist_inspect "$cdist_real"
			cdist_set "$new" "$cdist_owner" "$cdist_mode"
		fi
		if exists "$cdist_here"; then
			time=$(date +%s)
			while exists "$cdist_here.cdist__unpack_backup_$time"; do time=$((time + 1)); done
			mv "$cdist_here" "$cdist_here.cdist__unpack_backup_$time"
		fi
		mv -f "$new" "$cdist_here"
	)
}

case $sum_file in
*/*) [ -d "${sum_file%/*}/" ] || refuse "the directory of --sum-file $sum_file does not exist" ;;
esac
# A link that is refused should be so before anything changes.
cdist_locate "$sum_file"
[ -n "$preserve" ] || cdist_locate "$archive"
sum=$(/bin/sh -e "$__type/explorer/state" sum)
