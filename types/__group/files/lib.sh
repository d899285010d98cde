# shellcheck shell=sh disable=SC2034,SC2154
# What the scripts of all providers share.

# shellcheck source=types/__user/files/account.sh
. "$__type/files/account.sh"

message() { printf '%s\n' "$1" >>"$__messages_out"; }

report_changes() {
	if changed gid; then message "change gid $value $(cat "$__object/explorer/gid")"; fi
	if changed password; then message 'change password [sensitive] [sensitive]'; fi
	message mod
}
