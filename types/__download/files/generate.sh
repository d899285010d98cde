# shellcheck shell=sh disable=SC1090,SC1091,SC2034,SC2154
# What both gencode scripts start with. It ends them if nothing is to do.
read -r state <"$__object/explorer/state"
[ "$state" != present ] || exit 0

. "$__cdist_library"
. "$__type/files/fill.sh"

given download
side=$value

# print_fetch: print code that downloads to $file and checks it.
print_fetch() {
	filled url || fail '--url is empty'
	assign subject "$value"
	if filled cmd-get; then
		assign getter "$(fill "$value")"
	else
		echo getter=
	fi
	cat "$__type/files/fetch.sh"
}
