# shellcheck shell=sh disable=SC2154
if [ -z "$backup" ] && [ -d "$destination" ]; then
	refuse "$archive holds a single file, but the destination is a directory"
fi
stage_in "${destination%/*}/"
# A copy of the old file lends its owner and mode.
if [ -z "$backup" ] && [ -f "$destination" ]; then cp -p "$destination" "$stage/new"; fi
extract >"$stage/new" || refuse "$archive could not be unpacked"
if [ -z "$backup" ] && [ -L "$destination" ]; then
	cat "$stage/new" >"$destination"
else
	replace_destination
fi
