# shellcheck shell=sh disable=SC2034,SC2154

# shellcheck source=conf/builtin/library.sh
. "$__cdist_library"

unit=$__object_id
file=/etc/systemd/system/$unit
given state && state=$value
given enablement-state && wanted=$value
