# shellcheck shell=sh disable=SC2034,SC2154

# shellcheck source=conf/builtin/library.sh
. "$__cdist_library"

# heard OBJECT: succeed if that object has left a message, and so has changed.
heard() { [ -s "$__messages_in" ] && prefix=$1: awk 'index($0, ENVIRON["prefix"]) == 1 { found = 1 } END { exit !found }' "$__messages_in"; }

filled name || value=$__object_id
unit=$value
given state && state=$value

# act VERB: print the command and leave the message.
act() {
	emit systemctl "$1" -- "$unit"
	echo "$1" >>"$__messages_out"
	: >"$__object/did-$1"
}
