# shellcheck shell=sh disable=SC2034,SC2154
# For types' scripts on the controller: . "$__cdist_library"
# Only emit_write_path starts a process. They use the variable $rest.

newline='
'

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

# emit WORD...: print code that runs the words as a command.
emit() {
	quote "$@"
	printf '%s\n' "$quoted"
}

# assign NAME VALUE: print code that sets a variable.
assign() {
	quote "$2"
	printf '%s=%s\n' "$1" "$quoted"
}

# emit_later CODE: in gencode-undo, print code that has this run once all files are back.
emit_later() {
	quote "$1"
	# shellcheck disable=SC2016
	printf 'printf "%%s\\n" %s >>"$__undo_later"\n' "$quoted"
}

# emit_write_path: print the functions with which code on the target changes
# paths as __file does, such as cdist_enter and cdist_install.
emit_write_path() { cat "$__cdist_library.remote"; }

# given NAME: succeed if the object has the parameter, and set $value to its lines.
given() {
	value=
	[ -f "$__object/parameter/$1" ] || return 1
	while IFS= read -r rest; do
		value=$value$rest$newline
	done <"$__object/parameter/$1"
	value=${value%"$newline"}
}

# filled NAME: like given, but an empty value counts as none.
filled() { given "$1" && [ -n "$value" ]; }

# fail WORD...: end the script with this message.
fail() {
	printf '%s\n' "$*" >&2
	exit 1
}
