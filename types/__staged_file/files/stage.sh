# shellcheck shell=sh disable=SC2016,SC2034,SC2154
work=$(mktemp -d "${TMPDIR:-/tmp}/cdist-staged-file.XXXXXX")
copy=
trap 'rm -rf "$work" ${copy:+"$copy"}' EXIT
trap 'exit 1' HUP INT TERM

# produce PARAMETER CODE FILE
produce() {
	output=$3
	set +e
	(
		set -e
		eval "$2" '>"$output"'
	)
	status=$?
	set -e
	[ "$status" -ne 0 ] || return 0
	echo "$1 failed with status $status; nothing was staged" >&2
	exit 1
}

if [ -z "$prepare" ]; then
	produce --fetch-command "$fetch" "$work/final"
else
	mkdir "$work/fetched"
	cd "$work/fetched" || exit
	name=${subject%/}
	name=${name##*/}
	produce --fetch-command "$fetch" "$name"
	subject=$name
	produce --prepare-command "$prepare" "$work/final"
fi
found=$(cksum <"$work/final")
if [ "$found" != "$wanted" ]; then
	echo "checksum mismatch: the file has $found, but --cksum is $wanted; nothing was staged" >&2
	exit 1
fi

mv -f "$work/final" "$content"
mkdir -p "${staged%/*}"
copy=$staged.$$.new
ln "$content" "$copy" 2>/dev/null || cp "$content" "$copy"
mv -f "$copy" "$staged"
