# shellcheck shell=sh
# Arguments: the bucket, the mark that starts each record, and a key or nothing.
[ -e "$1" ] || exit 0
cd "$1" || exit
[ ! -e format ] || cat format || exit
# shellcheck disable=SC2231
for about in ${3:-*}/*.about; do
	[ -f "$about" ] || continue
	version=${about%.about}
	printf '%s%s %s ' "$2" "${version%/*}" "${version#*/}"
	while IFS= read -r line; do printf '%s\n' "$line"; done <"$about"
	printf %s "$line"
done
