# shellcheck shell=sh disable=SC2034,SC2154

# shellcheck source=conf/builtin/library.sh
. "$__cdist_library"

# fact NAME: set $value to a flat fact, or to nothing if the host lacks it.
fact() {
	value=
	[ ! -f "$__global/explorer/$1" ] || read -r value <"$__global/explorer/$1" || :
}

fact os && os=$value
fact osfamily && family=$value
if ! filled name; then
	case $__target_host in
	*:*) value= ;;
	*[!0-9.]*) value=$__target_host ;;
	esac
	[ -n "$value" ] || fail "$__target_host is an address, which makes no host name; give --name"
	# These systems expect the whole name.
	case $os/$family in
	centos/* | fedora/* | redhat/* | scientific/* | */RedHat | *bsd/* | macosx/*) ;;
	*) value=${value%%.*} ;;
	esac
fi
name=$value
