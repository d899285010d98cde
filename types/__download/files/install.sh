# shellcheck shell=sh disable=SC2154
if [ -f "$destination" ] && [ ! -L "$destination" ]; then
	# A copy of the old file lends its owner and mode.
	cp -p "$destination" "$stage/old"
	if [ -w "$stage/old" ]; then
		cat "$file" >"$stage/old"
	else
		chmod u+w "$stage/old"
		cat "$file" >"$stage/old"
		chmod u-w "$stage/old"
	fi
	file=$stage/old
else
	chmod 600 "$file"
fi
mv -f "$file" "$destination"
rm -rf "$stage"
trap - EXIT
