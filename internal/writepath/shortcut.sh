# shellcheck shell=sh disable=SC2154,SC2034,SC2086
# The write path for many entries of one directory. Any failure only ends the
# shortcut: the single steps that then run say what is wrong.

# cdist_stage_all DIRECTORY: what is made in there must get the group, the ACL and
# the label that it would get in the directory above.
cdist_stage_all() {
	cdist_here=./
	cdist_stage_privately "$1"
	[ ! -e /sys/fs/selinux/enforce ] || chcon --reference=.. . || :
}

# cdist_unpack PAYLOAD: an archive of files and links, whose directories are there.
cdist_unpack() {
	TAR_OPTIONS='' tar -xmof "$1" || exit
	true >"$1"
}

# cdist_expect_kinds KIND PATH...
cdist_expect_kinds() {
	cdist_name=$1
	shift
	for cdist_each; do
		cdist_here=$cdist_each
		cdist_expect_kind "$cdist_name"
	done
}

# cdist_expect_digests SUMMER 'DIGEST...' FILE...: no name may hold a newline.
cdist_expect_digests() {
	cdist_digests=$2
	cdist_text=$(cdist_summer=$1 && shift 2 && cdist_sum "$@") || exit
	set -f -- $cdist_digests
	IFS='
'
	for cdist_text in $cdist_text; do
		# A backslash says that the name is escaped.
		case $cdist_text in "${1-}"[\ \	]* | "\\${1-} "*) shift ;; *) exit 1 ;; esac
	done
	unset IFS
	set +f
	[ $# -eq 0 ] || exit 1
}

# cdist_inspect_alike FILE...: all must have one link, and one owner and mode.
cdist_inspect_alike() {
	cdist_inspect "$@"
	set -f
	IFS='
'
	for cdist_text in $cdist_listing; do
		IFS=' '
		set -- $cdist_text
		[ "$1 $2 $3:$4" = "$cdist_letters 1 $cdist_owner" ] || exit 1
	done
	unset IFS
	set +f
}

# cdist_backup_all SUMMER DIRECTORY 'KEY...' TIME ID FILE...: the files are small, and
# in the order of ls. One awk copies them all; as not every awk can copy any
# bytes, cat repeats the copies whose digest differs.
cdist_backup_all() (
	cdist_summer=$1 cdist_top=$2 cdist_keys=$3 cdist_time=$4 cdist_id=$5 cdist_versions=''
	shift 5
	cdist_inspect "$@"
	cdist_open_bucket $cdist_keys
	for cdist_name in $cdist_keys; do
		cdist_next_version "$cdist_name"
		cdist_versions="$cdist_versions$cdist_version
"
	done
	trap 'cd "$cdist_bucket" && for cdist_name in $cdist_versions; do [ -s "$cdist_name.about" ] || rm -f "$cdist_name.about" "$cdist_name"; done; exit 1' EXIT
	cdist_bucket=$cdist_bucket cdist_versions=$cdist_versions LC_ALL=C awk 'BEGIN {
		split(ENVIRON["cdist_versions"], version)
		RS = "\001"
		for (i = 1; i < ARGC; i++) {
			printf "" >(copy = ENVIRON["cdist_bucket"] "/" version[i])
			for (gap = ""; (getline text <ARGV[i]) > 0; gap = RS) printf "%s%s", gap, text >copy
			close(copy)
			close(ARGV[i])
		}
	}' "$@" || :
	cdist_originals=$(cdist_sum "$@") && cdist_copies=$(cd "$cdist_bucket" && cdist_sum $cdist_versions) || exit

	cdist_count=$# IFS='
'
	set -f
	set -- "$@" $cdist_listing $cdist_versions $cdist_originals $cdist_copies
	unset IFS
	[ $# -eq $((5 * cdist_count)) ] || exit
	cdist_index=0
	while [ $((cdist_index += 1)) -le "$cdist_count" ]; do
		eval "cdist_each=\${$cdist_index} cdist_line=\${$((cdist_index + cdist_count))} cdist_version=\${$((cdist_index + 2 * cdist_count))}
			cdist_original=\${$((cdist_index + 3 * cdist_count))} cdist_copy=\${$((cdist_index + 4 * cdist_count))}"
		case $cdist_original in "${cdist_copy%% *} "* | "\\${cdist_copy%% *} "*) ;; *) cat "$cdist_each" >"$cdist_bucket/$cdist_version" || exit ;; esac
		cdist_path=$cdist_top/${cdist_each##*/}
		cdist_read_listing "$cdist_line"
		cdist_file_version file "$cdist_time" || exit
	done
	trap - EXIT
	cdist_keep_backups "$cdist_id" $cdist_versions || exit
	cdist_expire
)

# cdist_keep_backups ID VERSION...: links them into the journal, as ID/KEY/NUMBER.
cdist_keep_backups() (
	cdist_journaling || exit 0
	cdist_id=$1
	shift
	mkdir "$__cdist_journal/$cdist_id" && cd "$cdist_bucket" || exit
	cp -l --parents "$@" "$__cdist_journal/$cdist_id" 2>/dev/null && exit
	for cdist_version; do
		mkdir -p "$__cdist_journal/$cdist_id/${cdist_version%/*}" && cdist_keep_backup "$cdist_id/$cdist_version" || exit
	done
)

# cdist_tell_gone PATH...: ends a shortcut whose last act has failed, with a
# digit for each path: 1 if it has been moved or removed all the same.
cdist_tell_gone() {
	cdist_text=
	for cdist_each; do
		if [ -e "$cdist_each" ] || [ -h "$cdist_each" ]; then cdist_text=${cdist_text}0; else cdist_text=${cdist_text}1; fi
	done
	printf '\ncdist-gone %s\n' "$cdist_text"
	case $cdist_text in *1*) exit 1 ;; *) exit 76 ;; esac
}
