# shellcheck shell=sh disable=SC2034,SC2154
# Sets $state, and $module to the name as the kernel spells it.
case $__object_id in
-* | *[!A-Za-z0-9_-]*) fail 'the id must be the name of a module: letters, digits, _ and -' ;;
esac
module=$__object_id
while [ "$module" != "${module#*-}" ]; do module=${module%%-*}_${module#*-}; done
given state && state=$value
