# shellcheck shell=sh disable=SC1090,SC2154
# Prints the command, with what --env, --cwd and --user ask for.
. "$__cdist_library"

filled command || fail '--command is empty'
code=$value
if given cwd; then
	quote "$value"
	code="cd $quoted$newline$code"
fi
exports=
if given env; then
	while IFS= read -r variable; do
		quote "$variable"
		exports="${exports}export $quoted$newline"
	done <"$__object/parameter/env"
fi
code=$exports$code

if given user; then
	assign user "$value"
	quote "$code"
	assign script "eval $quoted </dev/null"
	cat "$__type/files/as-user.sh"
else
	printf '%s\n' "$code"
fi
echo executed >>"$__messages_out"
