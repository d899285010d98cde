# shellcheck shell=sh disable=SC2154
IFS= read -r path <"$__object/parameter/path"
[ -e "$path" ] || { printf '%s\n' "$path does not exist" && exit 1; }
