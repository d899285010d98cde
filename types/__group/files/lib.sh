# shellcheck shell=sh disable=SC2034,SC2154
# What the scripts of all providers share.

# quote WORD...: set $quoted to the words as shell code.
quote() {
	quoted=
	for rest; do
		quoted="$quoted${quoted:+ }'"
		while [ "$rest" != "${rest#*\'}" ]; do
			quoted="$quoted${rest%%\'*}'\\''"
			rest=${rest#*\'}
		done
		quoted="$quoted$rest'"
	done
}

# emit WORD...: print one command for the target.
emit() {
	quote "$@"
	printf '%s\n' "$quoted"
}

# given NAME: succeed if the object has the parameter, and set $value to it.
given() {
	value=
	[ -f "$__object/parameter/$1" ] || return 1
	IFS= read -r value <"$__object/parameter/$1" || :
}

# changed NAME: like given, for a property that differs.
changed() {
	for property in $__changed; do
		[ "$property" != "$1" ] || { given "$1" && return; }
	done
	return 1
}

# emit_secret LINE WORD...: print a command that reads the line, which so stays
# out of the target's process list.
emit_secret() {
	line=$1
	shift
	quote "$@"
	printf '%s\n' "$quoted <<':END'" "$line" ':END'
}

# assign NAME VALUE: print the code that exports a variable.
assign() {
	quote "$2"
	printf 'export %s=%s\n' "$1" "$quoted"
}

name=$__identity
case $name in
-* | *:* | *,*)
	printf '%s\n' "$name is no valid name: it starts with a dash, or holds a colon or a comma" >&2
	exit 1
	;;
esac

message() { printf '%s\n' "$1" >>"$__messages_out"; }

report_changes() {
	if changed gid; then message "change gid $value $(cat "$__object/explorer/gid")"; fi
	if changed password; then message 'change password [sensitive] [sensitive]'; fi
	message mod
}
