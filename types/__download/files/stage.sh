# shellcheck shell=sh disable=SC2154
if [ ! -d "${destination%/*}/" ]; then
	printf '%s\n' "${destination%/*} is no directory; declare it with __directory and require that" >&2
	exit 1
fi
rm -rf "$stage"
mkdir -m 700 "$stage"
