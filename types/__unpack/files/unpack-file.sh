# shellcheck shell=sh disable=SC2154
if [ -z "$backup" ]; then
	[ ! -d "$destination" ] || refuse "$archive holds a single file, but the destination is a directory"
	cdist_resolve "$destination"
	target=$cdist_real
fi
work_beside -f
new=$cdist_aside/new
extract >"$new" || refuse "$archive could not be unpacked"
printf '%s\n' "$destination" >"$names"
begin
if [ -n "$backup" ] || ! exists "$destination"; then
	replace_destination
else
	cdist_install "$new" "$target"
fi
