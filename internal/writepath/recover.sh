# shellcheck shell=sh disable=SC2154,SC2034
# A write notes its staged path in staging.1, and a write in place its backup in
# torn.1. Earlier releases noted several staged paths in staging-many.1.
# The digit is the version of the note's format.

# cdist_slurp FILE: puts the exact content in $cdist_text.
cdist_slurp() {
	cdist_text=$(cat "$1" && echo .) || return
	cdist_text=${cdist_text%.}
}

# cdist_recover: removes what an unfinished write staged, and gives a file that
# it tore its old content back. That file's name is left in $cdist_repaired.
cdist_recover() {
	cdist_repaired='' cdist_litter=''
	if [ -s "$cdist_state/staging-many.1" ]; then
		while IFS= read -r cdist_text; do
			case $cdist_text in /*.cdist-staged-????????) (cdist_remove_tree "$cdist_text") || : ;; esac
		done <"$cdist_state/staging-many.1"
		true >"$cdist_state/staging-many.1"
	fi
	if [ -s "$cdist_state/staging.1" ]; then
		cdist_slurp "$cdist_state/staging.1" || return
		# The note itself may be cut short, and then names an ancestor.
		case $cdist_text in /*.cdist-staged-????????) cdist_litter=$cdist_text ;; esac
	fi
	if [ -s "$cdist_state/torn.1" ] && IFS= read -r cdist_saved <"$cdist_state/torn.1" &&
		cdist_slurp "$cdist_state/bucket/$cdist_saved.about"; then
		cdist_repaired=${cdist_text#*
}
		cdist_is_torn "$cdist_repaired" "$cdist_litter/new" || cdist_repaired=
	fi
	[ -z "$cdist_litter" ] || (cdist_remove_tree "$cdist_litter") || :
	if [ -n "$cdist_repaired" ] && ! (cdist_approach "$cdist_repaired" && cdist_holding cdist_repair); then
		printf '%s is half written and cannot be repaired; its old content is in %s\n' \
			"$cdist_repaired" "$cdist_state/bucket/$cdist_saved" >&2
		return 1
	fi
	[ ! -s "$cdist_state/torn.1" ] || true >"$cdist_state/torn.1"
	[ ! -s "$cdist_state/staging.1" ] || true >"$cdist_state/staging.1"
}

cdist_repair() { cat "$cdist_state/bucket/$cdist_saved" >"$cdist_held"; }

# cdist_is_torn FILE STAGED: false if the write ended after all, or if someone
# has since put other content there.
cdist_is_torn() {
	[ -f "$1" ] && [ ! -h "$1" ] || return 1
	[ -f "$2" ] || return 0
	! cmp -s "$1" "$2" && [ -z "$(cmp -l "$1" "$2" 2>/dev/null | head -n 1)" ]
}
