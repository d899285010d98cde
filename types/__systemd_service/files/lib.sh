# shellcheck shell=sh disable=SC2034,SC2154

# shellcheck source=conf/builtin/library.sh
. "$__cdist_library"
# shellcheck source=types/__service/provider/systemd/verbs.sh
. "$__type/../__service/provider/systemd/verbs.sh"

filled name || value=$__object_id
name=$value
given state && state=$value
read -r found <"$__object/explorer/activity" || :
[ -n "$found" ] || fail "systemd gives no state for $name: it is not running on the target, or that is no unit name"

# act VERB: print the code and leave the message.
act() {
	control "$1"
	echo "$1" >>"$__messages_out"
	: >"$__object/did-$1"
}
