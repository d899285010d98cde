# shellcheck shell=sh disable=SC2119,SC2120
# Functions for the target, for all types that run APT.

# when_unlocked COMMAND...: run it, and again for five minutes while another program
# has one of APT's locks. APT itself waits only for dpkg's. Sets $apt_errors.
when_unlocked() {
	apt_deadline=$(($(date +%s) + 300))
	# Not a pipe, which a daemon that a package starts could keep open.
	apt_log=$(mktemp) || return
	while :; do
		apt_status=0
		LANGUAGE=C "$@" 2>"$apt_log" || apt_status=$?
		if [ "$apt_status" = 0 ] || [ "$(date +%s)" -ge "$apt_deadline" ]; then break; fi
		grep -q -e '^E: Could not get lock' -e '^dpkg: error: .* locked by another process' "$apt_log" || break
		sleep 1
	done
	apt_errors=$(cat "$apt_log")
	rm -f "$apt_log"
	[ -z "$apt_errors" ] || printf '%s\n' "$apt_errors" >&2
	return "$apt_status"
}

# apt_fetch OPTION...: update, and fail also where APT only warns of a server that is down.
apt_fetch() {
	when_unlocked apt-get --quiet -o Acquire::Retries=1 -o Acquire::AllowReleaseInfoChange::Suite=true \
		-o Acquire::AllowReleaseInfoChange::Version=true "$@" update || return
	case $apt_errors in *'W: Failed to fetch'* | *'W: Some index files failed'*) return 1 ;; esac
}

# apt_update: the time of the lists directory tells later runs whether this one got through.
apt_update() {
	if apt_fetch; then touch /var/lib/apt/lists; else apt_stale && false; fi
}

apt_stale() { touch -c -t 197001020000 /var/lib/apt/lists; }
