# shellcheck shell=sh disable=SC2154
# Unlike dnf, yum passes over unknown names, and its install never goes back.
if command -v dnf >/dev/null; then
	program=dnf
	change_version() { manager install "$@"; }
else
	program='yum --setopt=skip_missing_names_on_install=False'
	change_version() {
		manager install "$@"
		for package; do rpm -q "$package" >/dev/null || manager downgrade "$package"; done
	}
fi

manager() { $program --assumeyes --quiet "$@"; }

# dnf 5 has another word for it.
mark_manual() { manager mark install "$@" 2>/dev/null || manager mark user "$@"; }

simulate() {
	case $1 in
	manager) shift ;;
	change_version) shift && set -- install "$@" ;;
	*) return 0 ;;
	esac
	# Declining counts as a failure, so only the output tells.
	if ! LC_ALL=C $program --assumeno --color=never "$@" >"$scratch/simulation" 2>&1 && ! grep -q '^Transaction Summary' "$scratch/simulation"; then
		cat "$scratch/simulation" >&2
		return 1
	fi
	awk '
		/^[^ ]/ {
			sign = /^Installing/ ? "+" : /^(Upgrading|Updating|Downgrading)/ ? "~" : /^Removing/ ? "-" : ""
			if (tolower($0) ~ /(groups|profiles):/) sign = ""
			next
		}
		sign == "" { next }
		$1 == "replacing" {
			old = NF == 3 ? $2 : $2 "." $3
			if (old != last) print "-", old
			next
		}
		# A long name stands on a line of its own.
		NF == 1 && (getline rest) > 0 { $0 = $0 rest }
		NF > 3 { print sign, last = $1 "." $2, $3, $1 }
	' "$scratch/simulation"
}

provided_by() { $program --quiet repoquery --provides "$@"; }

avoid() {
	case $1 in
	brought) echo "--exclude=$2" ;;
	lost) echo --setopt=clean_requirements_on_remove=False ;;
	esac
}
