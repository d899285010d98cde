# shellcheck shell=sh disable=SC2154
# The clone is made aside, so that half of one is never taken for a whole.
if [ -d "$destination" ]; then
	stage=$destination/.cdist-clone
	rm -rf "$stage"
	occupied=$(ls -A "$destination")
else
	stage=${destination%/*}/.cdist-clone
	rm -rf "$stage"
	occupied=
	if [ -e "$destination" ] || [ -L "$destination" ]; then occupied=yes; fi
fi
if [ -n "$occupied" ]; then
	printf '%s\n' "$destination is neither a clone nor an empty directory; move it away, or choose another path" >&2
	exit 1
fi

mkdir -p "${stage%/*}/"
(umask 077 && mkdir "$stage")
trap 'rm -rf "$stage"' EXIT
trap 'exit 1' HUP INT TERM
GIT_TERMINAL_PROMPT=0 git clone "$@" "$stage/new"
if [ -d "$destination" ]; then
	for entry in "$stage"/new/* "$stage"/new/.[!.]* "$stage"/new/..?*; do
		if [ "$entry" != "$stage/new/.git" ] && { [ -e "$entry" ] || [ -L "$entry" ]; }; then
			mv "$entry" "$destination/"
		fi
	done
	mv "$stage/new/.git" "$destination/"
else
	mv "$stage/new" "$destination"
fi
