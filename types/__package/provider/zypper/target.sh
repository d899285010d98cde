# shellcheck shell=sh disable=SC2154
# 102 and 103 ask for a restart, and 106 tells of a repository that was skipped.
zypper() {
	command zypper "$@" || { status=$? && case $status in 102 | 103 | 106) ;; *) return "$status" ;; esac; }
}

simulate() {
	shift 3
	verb=$1
	shift
	if ! zypper --non-interactive --xmlout "$verb" --dry-run "$@" >"$scratch/simulation"; then
		sed -e 's/<[^>]*>//g' -e '/^ *$/d' "$scratch/simulation" >&2
		return 1
	fi
	tr '<' '\n' <"$scratch/simulation" | awk '
		function attribute(name) {
			return match($0, " " name "=\"[^\"]*") ? substr($0, RSTART + length(name) + 3, RLENGTH - length(name) - 3) : ""
		}
		/^\/?to-/ { sign = /^to-install/ ? "+" : /^to-(up|down)grade/ ? "~" : /^to-remove/ ? "-" : "" }
		sign != "" && /^solvable .*(type|kind)="package"/ {
			print sign, attribute("name") "." attribute("arch"), attribute("edition"), attribute("name")
		}
	'
}

provided_by() {
	for package; do zypper --non-interactive --quiet info --provides "${package%.*}"; done | sed -n '/^ /p; /^Provides/p'
}

avoid() { [ "$1" != brought ] || echo "!${2%.*}"; }
