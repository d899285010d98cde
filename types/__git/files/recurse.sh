# shellcheck shell=sh disable=SC2154
# recurse chown|chgrp|chmod VALUE: -R is safer than find against links that appear
# meanwhile, but it would enter mounts.
recurse() {
	cdist_resolve "$destination"
	cdist_cd "$cdist_real" || cdist_fail "the way to $destination is closed, or changed just now"
	mounts=$(cdist_mounts "$cdist_real")
	case $1:$mounts in
	chmod: | chmod:.) chmod -R -- "$2" . ;;
	ch???: | ch???:.) "$1" -hR -- "$2" . ;;
	chmod:*) cdist_find "$destination" ! -type l -exec chmod -- "$2" {} + ;;
	*) cdist_find "$destination" -exec "$1" -h -- "$2" {} + ;;
	esac
}
