# shellcheck shell=sh disable=SC2154,SC2034,SC2317,SC2329
# The program DIR/undo, which follows the write path and inverse.sh.
#
#	sh DIR/undo            takes the run back, and repeats its refreshes
#	sh DIR/undo OBJECT...  takes back only the changes of these objects
#	sh DIR/undo -n         only judges each entry, by the host as it is now
#
# It prints "OUTCOME <tab> ID <tab> OBJECTS <tab> TEXT" for each entry that matters,
# and after a failure lines that start with a tab. It fails if anything is left or
# has failed. The caller holds the host's lock.

journal=$(cd "$(dirname "$0")" && pwd -P) || exit
cdist_state=${journal%/*/*} cdist_home=${HOME:-/}
quote="'" tab='	' newline='
'
PATH=$PATH:/usr/local/sbin:/usr/local/bin:/usr/sbin:/sbin
unset __cdist_journal

# replace TEXT OLD NEW: sets $replaced.
replace() {
	replaced=''
	while :; do
		case $1 in *"$2"*) ;; *) break ;; esac
		replaced=$replaced${1%%"$2"*}$3
		set -- "${1#*"$2"}" "$2" "$3"
	done
	replaced=$replaced$1
}

# say OUTCOME TEXT
say() {
	replace "$objects" "$newline" ', '
	printf '%s\t%s\t%s\t%s\n' "$1" "$id" "$replaced" "$2" 2>/dev/null
}

# aim PATH: sets $path, and $shown to what may be said of it on one line.
aim() {
	replace "$1" "$newline" '?'
	path=$1 shown=$replaced
	[ "$secrecy" != all ] || shown='(a secret path)'
}

is_selected() {
	[ -n "$selection" ] || return 0
	set -- "$objects$newline"
	while [ -n "$1" ]; do
		case $selection in *"$newline${1%%"$newline"*}$newline"*) return 0 ;; esac
		set -- "${1#*"$newline"}"
	done
	return 1
}

# attempt FUNCTION ARGUMENT...: runs an inverse, and reports what has become of it.
# An inverse prints what it has done as its last line, and ends with one of the statuses below.
attempt() {
	text=$("$@" 2>&1 </dev/null)
	case $? in
	0) say 'done' "${text##*"$newline"}" ;;
	"$already") [ -z "$dry" ] || say already '' ;;
	75) left=yes && say left "${text##*"$newline"}" && return 1 ;;
	*)
		if [ "$pass" = refreshes ] && [ -n "$earlier" ] && [ -z "$failed" ]; then left=yes result=deferred; else failed=yes result=failed; fi
		say "$result" "${path:+$shown: }${text%%"$newline"*}"
		[ "$secrecy" != open ] || printf '%s\n' "$text" | sed "1d; s/^/$tab/"
		return 1
		;;
	esac
}

# entry OBJECTS SECRECY VERB ID PATH ARGUMENT...: a line of the log. An entry that
# is done is marked, since an older one may change the same path again.
entry() {
	objects=$1 secrecy=$2 verb=$3 id=$4
	aim "$5"
	shift 5
	is_selected || return 0
	case $pass:$verb in
	changes:refresh) ;;
	changes:lasting) once && say lasting "${path:+$shown: }$1" ;;
	changes:inside) undo_inside ;;
	changes:*) [ -e "$journal/$id.done" ] || ! once || ! attempt "undo_$verb" "$@" || [ -n "$dry" ] || true 2>/dev/null >"$journal/$id.done" ;;
	later:code) [ ! -s "$journal/$id/later" ] || ! once || attempt run_code later "$@" ;;
	refreshes:refresh) [ -e "$journal/$id.done" ] || ! once || attempt run_code refresh "$@" ;;
	esac
	return 0
}

# once: false if this pass has met the entry. A step that is tried again notes it again.
once() {
	eval "[ \"\${met_$id-}\" != $pass ] && met_$id=$pass"
}

# entries newest|oldest: the whole lines of the log, starting with that one.
entries() {
	LC_ALL=C awk -v first="$1" '/^entry .*\t#$/ { line[++count] = $0 }
		END { for (i = 1; i <= count; i++) print line[first == "oldest" ? i : count + 1 - i] }' "$journal/log"
}

# find_earlier: sets $earlier to the run that has left its refreshes to this one, if
# that is still to be undone. Its changes may be why they fail.
find_earlier() {
	earlier=$journal
	while [ -e "$earlier/indebted" ] && read -r _ own _ <"$earlier/about"; do
		for earlier in "${journal%/*}"/[0-9]* ''; do
			[ -s "$earlier/about" ] && read -r _ number _ <"$earlier/about" && [ "$number" = $((own - 1)) ] && break
		done
		[ -e "$earlier/undone" ] || return 0
	done
	earlier=''
}

# hand_down: the undo of the earlier run repeats this one's refreshes too.
hand_down() {
	for code in "$journal"/[hs]*/refresh; do
		[ -f "$code" ] || continue
		code=${code%/*}
		mkdir -p "$earlier/h${code##*/}" && cp -R "$code/." "$earlier/h${code##*/}" || return
	done
	entries oldest | LC_ALL=C awk 'match($0, / (open|content|all) refresh [hs]/) {
		print "\n" substr($0, 1, RSTART + RLENGTH - 2) "h" substr($0, RSTART + RLENGTH - 1)
	}' >>"$earlier/log"
}

dry='' selection='' left='' failed=''
if [ "${1-}" = -n ]; then dry=yes && shift; fi
for objects; do selection=${selection:-$newline}$objects$newline; done
[ ! -e "$journal/undone" ] || exit 0

# It goes on when its reader has gone.
trap : HUP PIPE
cdist_detect
umask 077
cd / || exit
[ -n "$dry" ] || cdist_recover || exit
newest=$(entries newest) && oldest=$(entries oldest) || exit
find_earlier
pass=changes && eval "$newest"
pass=later && eval "$oldest"
[ -n "$selection" ] || { pass=refreshes && eval "$oldest"; }
if [ -z "$dry$selection$failed" ]; then
	[ -z "$earlier" ] || hand_down || exit
	true >"$journal/undone" || exit
fi
[ -z "$left$failed" ]
