# shellcheck shell=sh
# Runs on the target, and keeps a package manager from undoing other declarations:
# begin, guarded for each command, finish. It needs the functions instances,
# declared and judge_program. A provider replaces those of the next three that it can.

# simulate COMMAND...: print what it would do, a line for each package:
#   + PACKAGE VERSION NAME...   installs it; it also answers to the names
#   ~ PACKAGE VERSION           replaces it with this version
#   - PACKAGE [VERSION]         removes it
simulate() { :; }
# provided_by PACKAGE...: print text in which the names that they provide are words.
provided_by() { :; }
# avoid lost|brought NAME: print an argument that steers a command away from that.
avoid() { :; }

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# judge QUESTION FILE...: see judge.awk.
judge() (
	cd "$scratch" || exit
	question=$1
	shift
	awk -v question="$question" -f judge.awk declared "$@"
)

survey() {
	export __wanted="$scratch/wanted"
	instances >"$scratch/now"
	unset __wanted
}

begin() {
	declared >"$scratch/declared"
	judge_program >"$scratch/judge.awk"
	judge names >"$scratch/wanted"
	instances >"$scratch/all-before"
	survey
	cp "$scratch/now" "$scratch/before"
}

# objections COMMAND ARGUMENT...: leave in that file what speaks against running it.
objections() {
	tried=$1
	shift
	eval "simulate $tried \"\$@\"" >"$scratch/plan" || return
	: >"$scratch/provided"
	judge plan now plan provided >"$scratch/objections" || return
	grep -q '^lost' "$scratch/objections" && grep -q '^+' "$scratch/plan" || return 0
	# shellcheck disable=SC2046 # They have no spaces or wildcards.
	provided_by $(awk '$1 == "+" { print $2 }' "$scratch/plan") >"$scratch/provided" || :
	judge plan now plan provided >"$scratch/objections"
}

# refuse COMMAND PACKAGE...: name the packages that are to blame, or else all.
refuse() {
	refused=$1
	shift
	mv "$scratch/refusal" "$scratch/together"
	for package; do
		objections "$refused" "$package" 2>/dev/null || continue
		explain "$package" <"$scratch/objections"
	done >"$scratch/refusal"
	[ -s "$scratch/refusal" ] || explain "${*:-the packages}" <"$scratch/together" >"$scratch/refusal"
	cat "$scratch/refusal" >&2
	echo 'that was not done; change one of the declarations, or declare a replacement first' >&2
	exit 1
}

explain() {
	while read -r _ _ reason; do
		printf '%s\n' "the change to $1 would $reason"
	done
}

# guarded COMMAND PACKAGE...: run it, unless that is against a declaration.
guarded() {
	command=$1
	shift
	objections "$command" "$@"
	: >"$scratch/refusal"
	detour=
	# The manager may know another way, such as another package for a dependency.
	while [ -s "$scratch/objections" ]; do
		[ -s "$scratch/refusal" ] || cp "$scratch/objections" "$scratch/refusal"
		known=$detour
		while read -r kind package _; do
			word=$(avoid "$kind" "$package")
			case "$detour " in *" $word "*) ;; *) detour=$detour${word:+ $word} ;; esac
		done <"$scratch/objections"
		# shellcheck disable=SC2086
		if [ "$detour" = "$known" ] || ! objections "$command" $detour "$@" 2>/dev/null; then refuse "$command" "$@"; fi
	done
	eval "$command \$detour \"\$@\""
	survey
	changed="${changed-}${changed:+ }$*"
}

# finish: a simulation may be wrong or missing, so the result is judged as well.
finish() {
	instances >"$scratch/all-now"
	judge removed before all-before all-now
	judge result before now >"$scratch/objections"
	[ -s "$scratch/objections" ] || return 0
	printf '%s\n' "after the change to ${changed:-the packages}:" >&2
	cat "$scratch/objections" >&2
	exit 1
}
