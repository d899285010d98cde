# shellcheck shell=sh disable=SC2154
# Without a yes from the user pacman removes nothing but what it is told to.
simulate() {
	case " $* " in
	*' -S '*) "$@" --print --print-format '+ %n %v' >"$scratch/simulation" || { cat "$scratch/simulation" >&2 && return 1; } ;;
	*' -R '*) "$@" --print --print-format '- %n' >"$scratch/simulation" || { cat "$scratch/simulation" >&2 && return 1; } ;;
	*) return 0 ;;
	esac
	sed -n -e '/^- /p' -e '/^+ /{p;s/^+/~/p;}' "$scratch/simulation"
}
