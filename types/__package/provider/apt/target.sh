# shellcheck shell=sh disable=SC2154
export DEBIAN_FRONTEND=noninteractive APT_LISTCHANGES_FRONTEND=none UCF_FORCE_CONFFOLD=1

apt_get() {
	when_unlocked apt-get --quiet --yes -o DPkg::Lock::Timeout=300 -o APT::Get::allow-downgrades="${downgrades-false}" \
		-o Dpkg::Options::=--force-confdef -o Dpkg::Options::=--force-confold "$@" && return
	case $apt_errors in *'Held packages were changed'*)
		for held in $(apt-mark showhold); do
			cut -d ' ' -f 2 "$scratch/plan" | grep -qxF -- "$held" || continue
			echo "$held is on hold, and this would change it; release it with apt-mark unhold $held, or declare it as it is installed" >&2
		done
		;;
	esac
	return "$apt_status"
}

# Listings and simulations take no lock, and would see another program's work half done.
await_dpkg() { apt-get -qq -o DPkg::Lock::Timeout=300 check >/dev/null 2>&1 || :; }

simulate() {
	[ "$1" = apt_get ] || return 0
	shift
	LC_ALL=C apt-get --simulate "$@" >"$scratch/simulation" || { cat "$scratch/simulation" >&2 && return 1; }
	awk -v native="$(dpkg --print-architecture)" '
		$1 == "Remv" || $1 == "Purg" { print "-", $2 }
		$1 == "Inst" && $3 ~ /^\[/ { print "~", $2, substr($4, 2) }
		$1 == "Inst" && $3 ~ /^\(/ { print "+", $2, substr($3, 2), $2 ":" native, $2 ":all", $2 "=" substr($3, 2) }
	' "$scratch/simulation"
}

provided_by() { apt-cache show --no-all-versions "$@" | grep '^Provides:'; }

avoid() {
	case $1 in
	brought) echo "$2-" ;;
	lost) echo --no-auto-remove ;;
	esac
}

# unknown NAME...: print those that are not exactly a name in the index. apt-get would
# take them for a regular expression or a task, or an ending - for a wish to remove.
unknown() {
	for package; do
		shift
		case $package in /* | ./*) ;; *) set -- "$@" "${package%%[=/]*}" ;; esac
	done
	[ $# != 0 ] || return 0
	known=" $(LC_ALL=C apt-cache policy -- "$@" 2>/dev/null | sed -n 's/^\([^ :]*\):[^ ]*$/\1/p' | tr '\n' ' ')"
	for package; do
		case $known in *" ${package%%:*} "*) ;; *) printf '%s\n' "$package" ;; esac
	done
}

is_stale() {
	lists=/var/lib/apt/lists
	set -- "$lists"/*Packages*
	[ ! -e "$1" ] || [ -z "$(find "$lists" -maxdepth 1 -mmin -1440)" ] || [ -n "$(find "$lists" -maxdepth 0 -mtime +3650)" ] ||
		[ -n "$(find /etc/apt -path '/etc/apt/sources.list*' -newer "$lists" -newer "$lists/partial" 2>/dev/null)" ]
}

# look_up NAME...: see to an index that has them. A mirror that is down need not be
# the one that has the packages.
look_up() {
	if ! is_stale && [ -z "$(unknown "$@")" ]; then return; fi
	apt_update || echo 'the package index could not be refreshed; going on with the old one' >&2
	missing=$(unknown "$@")
	[ -n "$missing" ] || return 0
	printf '%s\n' "$missing" | sed 's/.*/Unable to locate package &; check its name and the sources/' >&2
	exit 1
}
