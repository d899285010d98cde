# shellcheck shell=sh disable=SC2154
if [ -n "$backup" ] || { [ ! -e "$destination" ] && [ ! -L "$destination" ]; }; then
	stage_in "${destination%/*}/"
	mkdir "$stage/new"
	extract "$stage/new" || refuse "$archive could not be unpacked"
	replace_destination
else
	[ -d "$destination" ] || refuse 'the destination is no directory'
	# A trial comes first. The real run is not a move of its result, since options
	# such as --skip-old-files must see the files that are there.
	stage_in "$destination"
	mkdir "$stage/new"
	extract "$stage/new" >/dev/null || refuse "$archive could not be unpacked"
	clash=$(cd "$stage/new" && find . | while IFS= read -r name; do
		old=$destination/${name#./}
		case $old in (/*) ;; (*) old=$OLDPWD/$old ;; esac
		if [ -L "$old" ] || [ ! -e "$old" ]; then
			continue
		elif [ -d "$name" ] && [ ! -L "$name" ]; then
			[ -d "$old" ] || printf '%s\n' "$old"
		elif [ -d "$old" ]; then
			printf '%s\n' "$old"
		fi
	done | head -n 1)
	[ -z "$clash" ] || refuse "$clash is a directory on one side and a file on the other: remove it, or use --backup-destination"
	discard_stage
	extract "$destination"
fi
