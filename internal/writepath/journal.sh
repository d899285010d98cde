# shellcheck shell=sh disable=SC2015,SC2154
# What the write path tells the run's journal; see package journal. Without a
# directory in $__cdist_journal nothing is told. $__cdist_author holds the first
# words of an entry, which name its objects.

# cdist_journaling: false if there is no journal; otherwise its directory is there.
cdist_journaling() {
	[ -n "${__cdist_journal-}" ] || return
	[ -s "$__cdist_journal/about" ] || cdist_open_journal || cdist_no_journal
}

cdist_no_journal() {
	printf 'cannot write the journal in %s: is that disk full or read-only? The change is not made\n' "$__cdist_journal" >&2
	exit 1
}

# cdist_note WORDS: appends an entry. Its line counts only if it is whole.
cdist_note() {
	cdist_journaling || return 0
	printf '\nentry %s %s\t#\n' "$__cdist_author" "$1" >>"$__cdist_journal/log" || cdist_no_journal
}

# cdist_keep_backup ID: follows cdist_backup, and keeps that version from being pruned.
cdist_keep_backup() {
	cdist_journaling || return 0
	ln -f "$cdist_bucket/$cdist_version" "$__cdist_journal/$1" 2>/dev/null ||
		cat "$cdist_bucket/$cdist_version" >"$__cdist_journal/$1" || cdist_no_journal
}

# cdist_keep ID PATH: keeps a file that does not go to the bucket, or a special one.
cdist_keep() {
	cdist_journaling || return 0
	[ ! -e "$__cdist_journal/$1" ] || rm -f "$__cdist_journal/$1"
	if [ -f "$2" ]; then cat "$2" >"$__cdist_journal/$1"; else cp -a "$2" "$__cdist_journal/$1"; fi || cdist_no_journal
}

# cdist_keep_bytes ID FORMAT: the same for a file whose content is known.
cdist_keep_bytes() {
	cdist_journaling || return 0
	[ ! -e "$__cdist_journal/$1" ] || rm -f "$__cdist_journal/$1"
	cdist_bytes "$2" >"$__cdist_journal/$1" || cdist_no_journal
}

# cdist_keep_directory ID WORDS OTHERWISE: keeps the directory that was entered, and
# notes the words. One that cannot be kept may be what fills the disk, so it still goes.
cdist_keep_directory() {
	cdist_journaling || return 0
	[ ! -e "$__cdist_journal/$1.kept" ] || return 0
	cdist_text=$(du -sk "$cdist_here" 2>/dev/null) || :
	cdist_text=${cdist_text%%[!0-9]*}
	if [ ! -e "$__cdist_journal/$1" ] && [ "${cdist_text:-0}" -le 262144 ] && cp -a "$cdist_here" "$__cdist_journal/$1" 2>/dev/null; then
		cdist_note "$2"
		true >"$__cdist_journal/$1.kept" || cdist_no_journal
	else
		rm -rf "${__cdist_journal:?}/$1" 2>/dev/null || :
		cdist_note "$3"
	fi
}

# cdist_mark NAME: tells the journal that a change has been made whole.
cdist_mark() { [ -z "${__cdist_journal-}" ] || true >"$__cdist_journal/$1" || :; }

# cdist_keep_attributes NAME DIRECTORY: lists owner and mode of all that it holds.
cdist_keep_attributes() {
	cdist_journaling || return 0
	[ ! -e "$__cdist_journal/$1" ] || return 0
	cdist_list_attributes "$2" >"$__cdist_journal/$1.part" && mv -f "$__cdist_journal/$1.part" "$__cdist_journal/$1" || cdist_no_journal
}

# cdist_list_attributes DIRECTORY: each record ends in //, which no name holds.
# What cannot be listed cannot be changed either.
cdist_list_attributes() {
	if [ "$cdist_flavor" = bsd ]; then set -- "$1" -f '%u:%g %Mp%03Lp %N//'; else set -- "$1" -c '%u:%g %04a %n//'; fi
	(cdist_find "$1" ! -name . -exec stat "$2" "$3" {} + 2>/dev/null || :) | cat
}
