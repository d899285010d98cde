# shellcheck shell=sh disable=SC2016,SC2154
: >"$file"
chmod 600 "$file"
if [ -n "$getter" ]; then
	:
elif command -v curl >/dev/null 2>&1; then
	getter='curl -fsSL -- "$subject"'
elif command -v fetch >/dev/null 2>&1; then
	getter='fetch -q -o - -- "$subject"'
elif command -v wget >/dev/null 2>&1; then
	getter='wget -q -O - -- "$subject"'
else
	echo 'none of curl, fetch and wget is installed; install one, or give --cmd-get' >&2
	exit 1
fi
set +e
(
	set -e
	eval "$getter" '>"$file"'
)
status=$?
set -e
if [ "$status" -ne 0 ]; then
	echo "the download failed with status $status; nothing was installed" >&2
	exit 1
fi
/bin/sh -e "$__type/explorer/state" "$file"
