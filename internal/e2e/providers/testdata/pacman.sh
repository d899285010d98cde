#!/bin/sh -e
# Makes /srv/repo the only source of pacman.
mkdir -p /srv/repo /var/lib/pacman /tmp/build /tmp/index
cd /tmp/build

# package NAME VERSION PROVIDES [FIELD VALUE]
package() {
	printf '%s\n' "pkgname = $1" "pkgver = $2" 'arch = any' "provides = $3" >.PKGINFO
	tar -czf "/srv/repo/$1.pkg.tar.gz" .PKGINFO
	mkdir "/tmp/index/$1-$2"
	printf '%%%s%%\n%s\n\n' FILENAME "$1.pkg.tar.gz" NAME "$1" VERSION "$2" ARCH any PROVIDES "$3" \
		"${4-GROUPS}" "${5-all}" CSIZE "$(wc -c <"/srv/repo/$1.pkg.tar.gz")" >"/tmp/index/$1-$2/desc"
}
package ant 1.0-1 insect GROUPS insects
package bee 1.0-1 stinger GROUPS insects
package calf 1.0-1 young DEPENDS cow
package mimic 1.0-1 bee
package cow 1.0-1 cattle
cd /tmp/index
tar -czf /srv/repo/test.db -- *

printf '%s\n' '[options]' 'SigLevel = Never' '[test]' 'Server = file:///srv/repo' >/etc/pacman.conf
pacman -Sy >/dev/null
