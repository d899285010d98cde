# shellcheck shell=sh disable=SC2034,SC2154
# Sets $action to install, keep, remove, purge or none, and what the explorer has found.
file=${__object_id##*/}
case $file in
*[!A-Za-z0-9.+~:%_-]*) fail "$file holds a character that no name or version of a package has" ;;
[a-z0-9]*_[0-9]*) ;;
*) fail 'the id must be PACKAGE_VERSION_ARCHITECTURE.deb; dpkg-deb --field FILE shows all three' ;;
esac
cache=/var/cache/cdist-dpkg
upload=$cache/${file%.deb}.deb

read -r package version architecture _ _ status <"$__object/explorer/status" || :
given state
case $value:$status in
present:installed | present:triggers-*) action=keep ;;
present:*) action=install ;;
absent: | absent:not-installed) action=none ;;
absent:config-files) if given purge-if-absent; then action=purge; else action=none; fi ;;
*) if given purge-if-absent; then action=purge; else action=remove; fi ;;
esac
