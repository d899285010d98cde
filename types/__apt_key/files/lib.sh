# shellcheck shell=sh disable=SC2034,SC2154

# shellcheck source=conf/builtin/library.sh
. "$__cdist_library"

# heard OBJECT: succeed if that object has left a message, and so has changed.
heard() { [ -s "$__messages_in" ] && prefix=$1: awk 'index($0, ENVIRON["prefix"]) == 1 { found = 1 } END { exit !found }' "$__messages_in"; }

given keydir && keydir=$value
given state && state=$value
filled keyid || value=$__object_id
keyid=$value
keyring=$keydir/$__object_id.gpg
