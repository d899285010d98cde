# shellcheck shell=sh disable=SC2154,SC2034
# The write path for a type's own code, which the controller has not planned.
cdist_work=${__type%/conf/type/*}
cdist_state=${__cdist_state:-$cdist_work.state} cdist_home=$PWD

# cdist_install SOURCE PATH [OWNER [MODE]]: gives the path the source's content.
# An empty owner or mode is the old file's; a new file has mode 0600.
cdist_install() {
	[ -n "${cdist_flavor-}" ] || cdist_detect
	(
		cdist_enter "$2"
		[ "${cdist_here%/*}" = . ] || cdist_fail "the directory ${cdist_path%/*} does not exist"
		[ ! -d "$cdist_here" ] || [ -h "$cdist_here" ] || cdist_fail "$2 is a directory, not a file"
		cdist_stage_privately "${cdist_path%/*}/.cdist-staged-$(printf %08d $$)"
		cat >"$cdist_new" || cdist_fail "cannot write $cdist_path"
		if [ -f "$cdist_here" ] && [ ! -h "$cdist_here" ]; then
			cdist_text=$(printf %s "$cdist_path" | cdist_sum) || exit
			cdist_backup "$cdist_here" file "$(printf %.32s "${cdist_text%% *}")" "$(date +%s)"
			cdist_note_install kept "$cdist_owner" "$cdist_mode"
			cdist_replace "${3-}" "${4-}"
		else
			if [ -h "$cdist_here" ]; then cdist_note_install symlink '' ''; else cdist_note_install none '' ''; fi
			cdist_create "${3-}" "${4:-0600}"
		fi
	) <"$1" || exit
}

# cdist_note_install kept|symlink|none OWNER MODE: what was there. The content may be a secret.
cdist_note_install() {
	cdist_journaling || return 0
	cdist_name_old "$1"
	[ "$1" != kept ] || cdist_keep_backup "$cdist_id"
	cdist_text=$(cdist_sum <"$cdist_new") || exit
	cdist_note "$(cdist_words path "$cdist_id" "$cdist_path" "$1" "$cdist_word" "$2" "$3" file "$cdist_summer:${cdist_text%% *}" '' '' secret)"
}

# cdist_will_remove PATH: lets an undo bring back a file or link that the code removes next.
cdist_will_remove() {
	cdist_journaling || return 0
	(
		cdist_enter "$1"
		if [ -h "$cdist_here" ]; then set -- symlink; elif [ -f "$cdist_here" ]; then set -- kept; else exit 0; fi
		cdist_name_old "$1"
		[ "$1" != kept ] || cdist_keep "$cdist_id" "$cdist_here"
		cdist_inspect "$cdist_here"
		cdist_note "$(cdist_words path "$cdist_id" "$cdist_path" "$1" "$cdist_word" "$cdist_owner" "$cdist_mode" none '' '' '' secret)"
	) || exit
}

# cdist_name_old KIND: sets $cdist_word to the entry's data for what is there, and
# $cdist_id. The length of the log makes an id that no other entry has.
cdist_name_old() {
	cdist_id=i$(($(wc -c <"$__cdist_journal/log"))) cdist_word=''
	case $1 in
	kept) cdist_word=$cdist_id ;;
	symlink) cdist_word=$(readlink "$cdist_here" && echo .) && cdist_word=${cdist_word%??} || exit ;;
	esac
}

# cdist_words WORD...: quotes them for a line of the journal.
cdist_words() {
	LC_ALL=C awk -v q="'" 'BEGIN {
		for (i = 1; i < ARGC; i++) {
			word = ARGV[i]
			gsub(q, q "\"$quote\"" q, word)
			gsub(/\t/, q "\"$tab\"" q, word)
			gsub(/\n/, q "\"$newline\"" q, word)
			printf "%s%s", (i > 1 ? " " : ""), q word q
		}
	}' "$@"
}

# cdist_work_aside PATH: makes a private directory there, with its parents, that
# goes when the code ends. On Linux its name in $cdist_aside is that of an open
# file, so the owner of the directory above cannot put another in its place.
cdist_work_aside() {
	cdist_enter "$1"
	cdist_aside_path=$cdist_path cdist_aside=$cdist_path
	cdist_discard_aside
	mkdir -p "${cdist_here%/*}" && (umask 077 && mkdir "$cdist_here") || exit
	trap cdist_discard_aside EXIT
	trap 'exit 1' HUP INT TERM
	# shellcheck disable=SC3067,SC2015
	cdist_cd "$cdist_path" && [ -O . ] || cdist_fail "the way to $1 is closed, or changed just now"
	if [ -h /proc/self/fd/0 ]; then
		exec 8<.
		cdist_aside=/proc/self/fd/8
	fi
	cd "$cdist_home" || exit
}

# It may hold directories that even their owner cannot write to.
cdist_discard_aside() {
	[ -e "$cdist_aside_path" ] || [ -h "$cdist_aside_path" ] || return 0
	# shellcheck disable=SC3067
	[ -O / ] || find "$cdist_aside_path" -xdev -type d ! -perm -700 -exec chmod u+rwx {} \;
	cdist_remove_tree "$cdist_aside_path"
}
