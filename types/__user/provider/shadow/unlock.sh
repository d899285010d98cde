# shellcheck shell=sh disable=SC2154
# usermod -U takes off one "!" of several, and refuses to leave an empty password.
hash=$(awk -F : '$1 == ENVIRON["name"] "" { print $2; exit }' /etc/shadow)
case $hash in
*[!\!]*) while [ "$hash" != "${hash#!}" ]; do usermod -U "$name" || exit; hash=${hash#!}; done ;;
*) usermod -p '*' "$name" ;;
esac
