# shellcheck shell=sh disable=SC2034,SC2154

# shellcheck source=conf/builtin/library.sh
. "$__cdist_library"
# shellcheck source=types/__service/provider/systemd/verbs.sh
. "$__type/../__service/provider/systemd/verbs.sh"

name=$__object_id
file=/etc/systemd/system/$name
given state && state=$value
given enablement-state && wanted=$value
