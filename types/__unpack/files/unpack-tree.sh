# shellcheck shell=sh disable=SC2154
# The staged files are moved into place, since the unpacking programs would
# replace links to directories, and reset the owner and mode of directories.

# merge check|move DIRECTORY: works on a directory that both sides have.
merge() (
	action=$1 below=$2
	cdist_resolve "$destination$below/"
	cdist_cd "$cdist_real" || cdist_fail "the way to $destination$below is closed, or changed just now"
	[ -w "$new$below" ] || chmod u+w "$new$below"
	set --
	for entry in "$new$below"/* "$new$below"/.[!.]* "$new$below"/..?*; do
		name=${entry##*/}
		if ! exists "$entry"; then
			continue
		elif [ -d "$entry" ] && [ ! -h "$entry" ] && [ -d "./$name" ]; then
			merge "$action" "$below/$name"
			continue
		elif exists "./$name"; then
			[ -z "$repair" ] || continue
			can_replace "$entry" "./$name" ||
				refuse "$destination$below/$name is a directory on one side and a file or link on the other: remove it, or use --backup-destination"
		fi
		[ "$action" = move ] || continue
		if [ -d "$entry" ] && [ ! -h "$entry" ] && [ ! -w "$entry" ]; then
			chmod u+w "$entry"
			mv "$entry" .
			chmod u-w "./$name"
			continue
		fi
		# Some mv would move the entry into the directory that the old link leads to.
		[ ! -d "./$name" ] || rm -f "./$name"
		set -- "$@" "$entry"
		if [ $# -eq 200 ]; then
			mv -f "$@" .
			set --
		fi
	done
	[ $# -eq 0 ] || mv -f "$@" .
)

# can_replace NEW OLD: only a link may take the place of a link to a directory.
can_replace() {
	if [ -h "$1" ]; then [ -h "$2" ] || [ ! -d "$2" ]; else [ ! -d "$1" ] && [ ! -d "$2" ]; fi
}

if [ -n "$backup" ] && [ -z "$repair" ] || ! exists "$destination"; then
	whole=yes
	work_beside -d
else
	whole=
	[ -d "$destination" ] || refuse 'the destination is no directory'
	cdist_work_aside "$destination/.cdist-unpack"
fi
new=$cdist_aside/new
mkdir "$new"
extract "$new" || refuse "$archive could not be unpacked"
(cd "$new" && find . -name '*
*' -prune -o ! -type d -print) | top=${destination%/} awk '{ print ENVIRON["top"] substr($0, 2) }' >"$names"

[ -n "$whole" ] || merge check ''
begin
if [ -n "$whole" ]; then
	replace_destination
elif [ -z "$in_place" ] || [ -n "$repair" ]; then
	merge move ''
else
	cdist_resolve "$destination"
	cdist_inspect "$cdist_real"
	export TAR_OPTIONS="--keep-directory-symlink ${TAR_OPTIONS-}"
	extract "$cdist_real"
	cdist_set "$cdist_real" "$cdist_owner" "$cdist_mode"
fi
