# shellcheck shell=sh disable=SC2154
# The account tools follow any link to a home, and enter what is mounted in it.

# check_home create|chown|remove USER [HOME]: fails where they would do harm.
check_home() {
	checked=${3:-$(key=$2 awk -F : '$1 == ENVIRON["key"] "" { print $6; exit }' /etc/passwd)}
	[ -n "$checked" ] || return 0
	cdist_resolve "$checked"
	[ -d "$cdist_real" ] || return 0
	case $1 in
	remove) cdist_refuse_mounts "$cdist_real" ;;
	chown)
		# The tools leave a home alone that is not the user's, such as /.
		cdist_owner_of "$cdist_real"
		[ "$cdist_uid" = "$(id -u "$2")" ] || return 0
		checked=$(cdist_mounts "$cdist_real" | grep -vxF . | head -n 1)
		[ -z "$checked" ] ||
			cdist_fail "a new id for $2 would change owners in the file system that is mounted at $cdist_real${checked#.}; unmount it first"
		;;
	esac
}
