# shellcheck shell=sh disable=SC2154,SC2034
# How a path is reached: through no link that another user could aim elsewhere.
# Each function ends the script when it fails.

cdist_fail() {
	printf '%s\n' "$1" >&2
	exit 1
}

# cdist_resolve PATH: sets $cdist_real to the absolute path without links. A
# link that another user controls may only lead into what that user owns.
cdist_resolve() {
	cdist_home=${cdist_home:-$PWD} cdist_real='' cdist_hops=0 cdist_foreign=''
	case $1 in /*) cdist_rest=$1/ ;; *) cdist_rest=$cdist_home/$1/ ;; esac
	while [ -n "$cdist_rest" ]; do
		cdist_name=${cdist_rest%%/*} cdist_rest=${cdist_rest#*/}
		case $cdist_name in
		'' | .) ;;
		..) cdist_real=${cdist_real%/*} ;;
		*) if [ -h "$cdist_real/$cdist_name" ]; then cdist_take_link "$1"; else cdist_real=$cdist_real/$cdist_name; fi ;;
		esac
	done
	cdist_real=${cdist_real:-/}
	for cdist_user in $cdist_foreign; do
		cdist_name=$cdist_real
		until [ -e "$cdist_name" ] && [ ! -h "$cdist_name" ] && cdist_owner_of "$cdist_name" && [ "$cdist_uid" = "$cdist_user" ]; do
			cdist_name=${cdist_name%/*}
			[ -n "$cdist_name" ] || cdist_fail "refusing to follow the symbolic link $cdist_suspect: user $cdist_user controls it, but it leads to $cdist_real, which has another owner; name that path if it is meant"
		done
	done
}

# cdist_take_link PATH: one step of cdist_resolve. A link is controlled by its
# owner, and by its directory's, who can put another in its place.
cdist_take_link() {
	cdist_hops=$((cdist_hops + 1)) cdist_link=$cdist_real/$cdist_name
	[ "$cdist_hops" -le 40 ] || cdist_fail "$1 leads into a loop of symbolic links at $cdist_link"
	cdist_text=$(readlink "$cdist_link" && echo .) || cdist_fail "cannot read the symbolic link $cdist_link"
	for cdist_name in "$cdist_link" "$cdist_real/"; do
		cdist_owner_of "$cdist_name"
		case $cdist_letters in d???????w[!tT]*) cdist_fail "refusing to follow the symbolic link $cdist_link: any user can replace it; name the path that it leads to" ;; esac
		[ "$cdist_uid" = 0 ] || [ "$cdist_uid" = "${cdist_me:=$(id -u)}" ] || cdist_foreign="$cdist_foreign $cdist_uid" cdist_suspect=$cdist_link
	done
	cdist_rest=${cdist_text%??}/$cdist_rest
	case $cdist_rest in /*) cdist_real= ;; esac
}

# cdist_owner_of PATH: sets $cdist_uid and $cdist_letters.
cdist_owner_of() {
	cdist_uid=$(LC_ALL=C ls -dn "$1") || exit
	cdist_letters=${cdist_uid%% *}
	cdist_uid=${cdist_uid#"${cdist_uid%%[0-9]*}"}
	cdist_uid=${cdist_uid#* }
	cdist_uid=${cdist_uid#"${cdist_uid%%[! ]*}"}
	cdist_uid=${cdist_uid%% *}
}

# cdist_locate PATH: like cdist_resolve, but the last name is not followed.
cdist_locate() {
	cdist_last=${1%"${1##*[!/]}"}
	case /$cdist_last in
	/ | */. | */..) cdist_resolve "$1" ;;
	/*/*) cdist_resolve "${cdist_last%/*}/" && cdist_real=${cdist_real%/}/${cdist_last##*/} ;;
	*) cdist_resolve . && cdist_real=${cdist_real%/}/$cdist_last ;;
	esac
}

# cdist_enter PATH: changes to the nearest directory above the path, and names
# the path from there in $cdist_here, and in full in $cdist_path. No link that
# appears above that directory later can divert a change to $cdist_here.
cdist_enter() {
	cdist_locate "$1"
	cdist_approach "$cdist_real" || cdist_fail "the way to $1 is closed, or changed just now"
}

# cdist_approach PATH: cdist_enter for a path without links; false if it has one.
cdist_approach() {
	cdist_home=${cdist_home:-$PWD} cdist_path=$1 cdist_parent=${1%/*}
	until [ -d "$cdist_parent/" ]; do
		[ ! -h "$cdist_parent" ] || return 1
		cdist_parent=${cdist_parent%/*}
	done
	cdist_here=.${1#"$cdist_parent"}
	cdist_cd "${cdist_parent:-/}"
}

# cdist_cd DIRECTORY: false if the absolute path led through a link.
cdist_cd() {
	cd -P "$1" || return
	[ "$PWD" != "$1" ] || return 0
	# A file system that ignores letter case may spell it differently.
	[ "$(printf %s "$PWD" | tr '[:upper:]' '[:lower:]')" = "$(printf %s "$1" | tr '[:upper:]' '[:lower:]')" ] && [ "$(uname)" = Darwin ]
}

# cdist_holding FUNCTION ARGUMENT...: runs it with a name for the entered path in
# $cdist_held; false if that is a link. For root on Linux the name is that of an
# open file, which cannot become a link later.
cdist_holding() {
	cdist_held=$cdist_here
	[ ! -h "$cdist_here" ] || return 1
	# shellcheck disable=SC3067
	if [ -O / ] && [ -h /proc/self/fd/0 ] && command -v readlink >/dev/null; then
		cdist_held=/proc/self/fd/9
		{ [ "$(readlink "$cdist_held" && echo .)" = "$cdist_path
." ] && "$@"; } 9<"$cdist_here"
	else
		"$@"
	fi
}
