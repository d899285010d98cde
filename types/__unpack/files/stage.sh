# shellcheck shell=sh disable=SC2034,SC2154
refuse() {
	printf '%s\n' "$1; $destination is unchanged" >&2
	exit 1
}

exists() { [ -e "$1" ] || [ -h "$1" ]; }

remove() { (cdist_enter "$1" && rm -f "$cdist_here") || exit; }

# work_beside -d|-f: sets the $place that replace_destination fills. A link to
# something of the archive's kind stays, and what it leads to is replaced.
work_beside() {
	if test "$1" "$destination"; then cdist_resolve "$destination"; else cdist_locate "$destination"; fi
	place=$cdist_real
	if [ -n "$backup" ] && [ -e "$place" ] && [ ! -h "$place" ]; then
		mounts=$(cdist_mounts "$place")
		mounts=${mounts%%
*}
		[ -z "$mounts" ] ||
			refuse "a file system is mounted at $place${mounts#.}, which cannot be part of a backup: unmount it, or leave out --backup-destination"
	fi
	cdist_work_aside "${place%/*}/.cdist-unpack"
}

# replace_destination: put $new in its place. A backup lends its owner and mode.
replace_destination() {
	(
		cdist_enter "$place"
		if [ -d "$new" ] && [ -d "$cdist_here" ] || { [ -f "$new" ] && [ -f "$cdist_here" ]; }; then
			cdist_inspect "$cdist_here"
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
