# shellcheck shell=sh disable=SC2034,SC2154

# shellcheck source=conf/builtin/library.sh
. "$__cdist_library"

given keydir && keydir=$value
given state && state=$value
filled keyid || value=$__object_id
keyid=$value
keyring=$keydir/$__object_id.gpg
