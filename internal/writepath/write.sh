# shellcheck shell=sh disable=SC2015,SC2154
# The write path. Each function ends the step when it fails, with or without set -e.

# cdist_expect PATH KIND [DIGEST]: like cdist_enter, but ends the step as stale
# unless the path is still what was explored, and still leads through no symlink.
cdist_expect() {
	cdist_approach "$1" || cdist_stale
	cdist_expect_kind "$2"
	[ $# -lt 3 ] || cdist_expect_digest "$cdist_here" "$3"
}

cdist_expect_kind() {
	if [ -h "$cdist_here" ]; then
		cdist_kind=symlink
	elif [ -f "$cdist_here" ]; then
		cdist_kind='file'
	elif [ -d "$cdist_here" ]; then
		cdist_kind=directory
	elif [ -e "$cdist_here" ]; then
		cdist_kind=unknown
	else
		cdist_kind=none
	fi
	[ "$cdist_kind" = "$1" ] || cdist_stale
}

# cdist_expect_way cdist_locate|cdist_resolve NAME PATH: the links may be
# followed, and still lead to the path.
cdist_expect_way() {
	"$1" "$2"
	cdist_path=$2
	[ "$cdist_real" = "$3" ] || cdist_stale
}

cdist_expect_digest() {
	cdist_text=$(cdist_sum <"$1") || exit
	[ "${cdist_text%% *}" = "$2" ] || cdist_stale
}

cdist_stale() {
	printf '%s changed after it was read\n' "$cdist_path" >&2
	exit 75
}

# cdist_stage FILE: starts the new content in a directory that no other user can change or swap.
cdist_stage() {
	cdist_begin "$1" "$1"
	cdist_new=$1
	set -C
	true >"$1" || cdist_fail "cannot write $cdist_path"
	set +C
}

# cdist_stage_privately DIRECTORY: works from inside a new directory beside the
# path, so that no other user can read the content or swap it for a link.
cdist_stage_privately() {
	cdist_begin "$1" "./${1##*/}"
	# Only -m holds against a default ACL, but BusyBox's drops the inherited group.
	if [ "$cdist_flavor" != gnu ] && [ -g . ]; then mkdir "$cdist_staged"; else mkdir -m 700 "$cdist_staged"; fi ||
		cdist_fail "cannot write $cdist_path"
	cdist_cd "$1" || cdist_stale
	cdist_new=./new cdist_here=.$cdist_here cdist_up=..
	# shellcheck disable=SC3067
	[ -O . ] || cdist_fail "cannot write $cdist_path"
}

# cdist_stage_elsewhere DIRECTORY: stages in the work directory.
cdist_stage_elsewhere() {
	cdist_begin "$1" "$1"
	cdist_new=$1/new
	mkdir -m 700 "$1" || cdist_fail "cannot write $cdist_path"
}

# cdist_begin STAGED NAME: the name leads there from the current directory.
cdist_begin() {
	[ ! -s "$cdist_state/staging.1" ] || cdist_recover || exit
	cdist_staged=$2 cdist_up=.
	trap cdist_end EXIT
	trap 'exit 1' HUP INT TERM PIPE
	umask 077
	printf %s "$1" >>"$cdist_state/staging.1" || cdist_fail "cannot write to $cdist_state: is its disk full or read-only?"
}

cdist_end() {
	cdist_status=$?
	cd -P "$cdist_up" || cd / || :
	if [ -s "$cdist_state/torn.1" ]; then
		cdist_recover || :
	else
		[ ! -e "$cdist_staged" ] || rm -rf "$cdist_staged" || :
		true >"$cdist_state/staging.1" || :
	fi
	exit "$cdist_status"
}

# cdist_put FORMAT: appends to the new content.
cdist_put() {
	cdist_bytes "$1" >>"$cdist_new" && return
	# Shells do not say why a builtin could not write, but dd does.
	cdist_fail "cannot write $cdist_path: $(dd if=/dev/zero bs=65536 count=4 2>&1 >>"$cdist_new" | head -n 1)"
}

# cdist_take cat|mv PAYLOAD SIZE CHECKSUM: makes an upload the new content.
# A copy gets the directory's default ACL and label; a move saves a pass.
cdist_take() {
	if [ "$1" = mv ]; then
		mv -f "$2" "$cdist_new" || cdist_fail "cannot write $cdist_path"
		[ ! -e /sys/fs/selinux/enforce ] || chcon --reference="${cdist_new%/*}" "$cdist_new" 2>/dev/null || :
	else
		cat "$2" >"$cdist_new" || cdist_fail "cannot write $cdist_path"
		rm -f "$2"
	fi
	if cdist_text=$(cksum <"$cdist_new" 2>/dev/null); then
		[ "${cdist_text%%[!0-9]*}" = "$4" ]
	else
		[ "$(($(wc -c <"$cdist_new")))" = "$3" ]
	fi || cdist_fail "the content for $cdist_path was damaged on its way; the file is unchanged"
}

cdist_validate() {
	(cd "$cdist_home" && exec /bin/sh -c "$1") >&2 ||
		cdist_fail "the new content of $cdist_path did not pass validation; the file is unchanged"
}

# cdist_inspect FILE...: puts a line for each in $cdist_listing, and reads the first.
cdist_inspect() {
	cdist_listing=$(LC_ALL=C LS_BLOCK_SIZE=1 ls -dln "$@") || exit
	cdist_read_listing "$cdist_listing"
}

# cdist_read_listing LINE: sets $cdist_mode, $cdist_links, $cdist_owner and $cdist_size.
cdist_read_listing() {
	set -f
	# shellcheck disable=SC2086
	set -- $1
	set +f
	cdist_letters=$1 cdist_links=$2 cdist_owner=$3:$4 cdist_size=$5 cdist_mode='' cdist_digit=0
	case $1 in ???[sS]*) cdist_digit=4 ;; esac
	case $1 in ??????[sS]*) cdist_digit=$((cdist_digit + 2)) ;; esac
	case $1 in ?????????[tT]*) cdist_digit=$((cdist_digit + 1)) ;; esac
	for cdist_text in "${1#?}" "${1#????}" "${1#???????}"; do
		cdist_mode=$cdist_mode$cdist_digit cdist_digit=0
		case $cdist_text in r*) cdist_digit=4 ;; esac
		case $cdist_text in ?w*) cdist_digit=$((cdist_digit + 2)) ;; esac
		case $cdist_text in ??[xst]*) cdist_digit=$((cdist_digit + 1)) ;; esac
	done
	cdist_mode=$cdist_mode$cdist_digit
}

# cdist_backup FILE file|output KEY TIME: keeps the file as the newest version
# of $cdist_path in the bucket.
cdist_backup() {
	cdist_inspect "$1"
	cdist_open_bucket "$3"
	cdist_next_version "$3"
	if ! { cat "$1" >"$cdist_bucket/$cdist_version" && cdist_file_version "$2" "$4"; }; then
		rm -f "$cdist_bucket/$cdist_version" "$cdist_bucket/$cdist_version.about"
		cdist_no_backup
	fi
	cdist_expire
}

# cdist_open_bucket KEY...
cdist_open_bucket() {
	cdist_bucket=$cdist_state/bucket cdist_outdated='' cdist_text=''
	umask 077
	for cdist_name; do
		[ -d "$cdist_bucket/$cdist_name" ] || cdist_text="$cdist_text \"\$cdist_bucket/$cdist_name\""
	done
	[ -z "$cdist_text" ] || eval "mkdir -p $cdist_text" || cdist_no_backup
	[ -s "$cdist_bucket/format" ] || echo 1 >"$cdist_bucket/format" || cdist_no_backup
	read -r cdist_text <"$cdist_bucket/format" || :
	[ "$cdist_text" = 1 ] || cdist_fail "$cdist_bucket has format $cdist_text, which is newer than this cdist knows; upgrade cdist"
}

# cdist_next_version KEY: sets $cdist_version to a free name in the bucket.
cdist_next_version() {
	cdist_number=0
	for cdist_text in "$cdist_bucket/$1"/*.about; do
		cdist_text=${cdist_text##*/}
		[ "$cdist_text" = '*.about' ] || [ "${cdist_text%.*}" -le "$cdist_number" ] || cdist_number=${cdist_text%.*}
	done
	cdist_version=$1/$((cdist_number + 1))
}

# cdist_file_version file|output TIME: describes the copy at $cdist_version, which
# makes it count, and adds the versions that are too old to $cdist_outdated.
cdist_file_version() {
	printf '%s\n%s' "$1 $2 $cdist_mode $cdist_owner $cdist_size" "$cdist_path" >"$cdist_bucket/$cdist_version.about" || return
	if [ "$cdist_size" -le 16777216 ]; then cdist_keep=10; else cdist_keep=2; fi
	cdist_number=$((${cdist_version#*/} - cdist_keep))
	[ "$cdist_number" -gt 0 ] || return 0
	for cdist_text in "$cdist_bucket/${cdist_version%/*}"/*.about; do
		cdist_text=${cdist_text#"$cdist_bucket/"}
		cdist_text=${cdist_text%.about}
		[ "${cdist_text#*/}" -gt "$cdist_number" ] || cdist_outdated="$cdist_outdated $cdist_text.about $cdist_text"
	done
}

cdist_no_backup() { cdist_fail "cannot back up $cdist_path to $cdist_bucket: is that disk full or read-only? The file is unchanged"; }

# cdist_expire: drops the outdated versions and, once a run, the paths that have
# had no backup for a year.
cdist_expire() {
	# shellcheck disable=SC2086
	[ -z "$cdist_outdated" ] || (cd "$cdist_bucket" && exec rm -f $cdist_outdated) || :
	[ ! -e "$cdist_work/payload/bucket-expired" ] || return 0
	true >"$cdist_work/payload/bucket-expired"
	find "$cdist_bucket/." ! -name . -prune -type d -mtime +365 -exec rm -rf {} + 2>/dev/null || :
}

# cdist_set PATH OWNER MODE: an empty value is left as it is. The mode comes
# last, because a change of owner clears the set-id bits.
cdist_set() {
	[ -z "$2" ] || chown -h "$2" "$1" || exit
	[ -z "$3" ] || chmod "$3" "$1" || exit
}

# cdist_adjust OWNER MODE: cdist_set for the path itself.
cdist_adjust() {
	if [ -d "$cdist_here" ] && [ -x "$cdist_here" ]; then
		cdist_cd "$cdist_path" || cdist_stale
		cdist_set . "$1" "$2"
	else
		cdist_holding cdist_set_held "$1" "$2" || cdist_stale
	fi
}

cdist_set_held() {
	# BusyBox's chown would take the part that is not given from the link in /proc.
	case $cdist_flavor:$1 in
	gnu:* | *: | *:?*:?*) ;;
	*::*) set -- "$(cdist_inspect -L "$cdist_held" && echo "${cdist_owner%:*}")$1" "$2" ;;
	*) set -- "$1:$(cdist_inspect -L "$cdist_held" && echo "${cdist_owner#*:}")" "$2" ;;
	esac
	[ -z "$1" ] || chown "$1" "$cdist_held" || exit
	[ -z "$2" ] || chmod "$2" "$cdist_held" || exit
}

# cdist_flush FILE...: has the content written to the disk, where the target can.
cdist_flush() {
	case $cdist_flavor in gnu | busybox) set -- sync "$@" ;; *) set -- fsync "$@" ;; esac
	cdist_text=$(LC_ALL=C "$@" 2>&1) && return
	case $cdist_text in
	*'Input/output error'* | *'I/O error'* | *'No space left'* | *'uota exceeded'*) cdist_fail "cannot write $cdist_path: $cdist_text" ;;
	esac
}

# cdist_create OWNER MODE: puts the new content where no regular file is.
cdist_create() {
	cdist_flush "$cdist_new"
	cdist_set "$cdist_new" "$1" "$2"
	cdist_rename || exit
}

# cdist_rename: mv alone would move into a directory that a link leads to, and
# BusyBox's fails on a link that leads in circles.
cdist_rename() {
	if [ "$cdist_flavor" = gnu ]; then
		mv -fT "$cdist_new" "$cdist_here"
	elif [ "$cdist_flavor" != busybox ] || ! mv -fT "$cdist_new" "$cdist_here" 2>/dev/null; then
		{ [ ! -h "$cdist_here" ] || [ -f "$cdist_here" ] || rm -f "$cdist_here"; } && mv -f "$cdist_new" "$cdist_here"
	fi
}

# cdist_replace OWNER MODE: follows cdist_backup.
cdist_replace() { cdist_swap "$1" "$2" || cdist_overwrite "$1" "$2"; }

# cdist_swap OWNER MODE: follows cdist_inspect. It fails where a rename would lose
# something, or is refused, as by a bind mount.
cdist_swap() {
	cdist_flush "$cdist_new"
	[ "$cdist_links" -eq 1 ] && cdist_inherit 2>/dev/null || return
	cdist_set "$cdist_new" "$1" "$2"
	cdist_rename 2>/dev/null
}

# cdist_inherit: gives the new content the old file's metadata, or fails.
cdist_inherit() {
	cdist_inherit_owner "$cdist_new" && cdist_inherit_rest "$cdist_new" "$cdist_here" && cdist_inherit_mode "$cdist_new"
}

# cdist_inherit_owner NEW...: for files that were made in one directory.
cdist_inherit_owner() {
	# shellcheck disable=SC3067
	[ "$cdist_owner" = "${cdist_login-}" ] && [ -O "$1" ] && [ -G "$1" ] || chown "$cdist_owner" "$@"
}

# cdist_inherit_rest DESTINATION OLD...: copies ACLs, attributes and labels, as cp
# would files. Where that is not possible, it fails if there are any.
cdist_inherit_rest() {
	cdist_name=$1
	shift
	if [ "$cdist_flavor" = gnu ]; then
		cdist_text=mode,xattr
		[ ! -e /sys/fs/selinux/enforce ] || cdist_text=$cdist_text,context
		cp --attributes-only --preserve="$cdist_text" "$@" "$cdist_name"
		return
	fi
	case $cdist_letters in ??????????[+@.]) return 1 ;; esac
	[ ! -e /sys/fs/selinux/enforce ] || return 1
	if command -v getfattr >/dev/null; then
		[ -z "$(getfattr -m - "$@")" ]
	elif command -v lsextattr >/dev/null; then
		[ -z "$(lsextattr -q user "$@")" ]
	elif [ "$cdist_flavor" != bsd ] && command -v getfacl >/dev/null; then
		[ -z "$(getfacl -s "$@")" ]
	fi
}

cdist_inherit_mode() { [ "$cdist_flavor" = gnu ] || chmod "$cdist_mode" "$@"; }

# cdist_overwrite OWNER MODE: writes in place, with a note that lets cdist_recover
# undo half a write. Owner and mode are set before the content goes in.
cdist_overwrite() { cdist_holding cdist_overwrite_held "$1" "$2" || cdist_stale; }

cdist_overwrite_held() {
	true >>"$cdist_held" || cdist_fail "cannot write $cdist_path"
	echo "$cdist_version" >"$cdist_state/torn.1" || cdist_no_backup
	cdist_flush "$cdist_bucket/$cdist_version" "$cdist_bucket/$cdist_version.about" "$cdist_state/torn.1"
	{ cdist_set_held "$1" "$2" && cat "$cdist_new"; } >"$cdist_held" || cdist_fail "cannot write $cdist_path"
	cdist_flush "$cdist_held"
	true >"$cdist_state/torn.1"
	# Writing clears the set-id bits, unless root does it.
	case $1,${2:-$cdist_mode} in ,[2-7]???) chmod "${2:-$cdist_mode}" "$cdist_held" || exit ;; esac
}

# cdist_hook TYPE NAME CODE PATH: a failure stops the type's writes for this run.
cdist_hook() {
	(cd "${cdist_home:-.}" && exec /bin/sh -e -c "$3" "$2" "$4") && return
	true >"$cdist_work/payload/halted$1"
	printf 'the %s hook of %s failed for %s\n' "$2" "$1" "$4" >&2
	return 1
}

cdist_unless_halted() {
	[ ! -e "$cdist_work/payload/halted$1" ] || cdist_fail "$2 is not written, because a hook of $1 has failed"
}
