# shellcheck shell=sh disable=SC2016,SC2154
# Refuses a $staged package that is not the $file of the id, since no later run would find it.
fields=$(dpkg-deb --show --showformat '${Package} ${Version} ${Architecture}' "$staged") || exit
[ -z "$(echo "$fields" | matches "$file")" ] || exit 0
echo "the source is not $file; give the object the id $(echo "$fields" | tr ' ' _).deb" >&2
exit 1
