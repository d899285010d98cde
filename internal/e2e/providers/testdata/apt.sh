#!/bin/sh -e
# Makes /srv/repo the only source of an apt that knows no other package.
mkdir -p /srv/repo
cd /srv/repo

# package NAME VERSION ARCHITECTURE [FIELD...]
package() {
	mkdir -p "/tmp/build/DEBIAN" /tmp/build/etc
	printf 'Package: %s\nVersion: %s\nArchitecture: %s\nMaintainer: none\nDescription: a test\n' "$1" "$2" "$3" >/tmp/build/DEBIAN/control
	echo "$2" >"/tmp/build/etc/$1.conf"
	echo "/etc/$1.conf" >/tmp/build/DEBIAN/conffiles
	file=$1_$2_$3.deb
	shift 3
	for field; do echo "$field"; done >>/tmp/build/DEBIAN/control
	dpkg-deb -Znone --build /tmp/build "$file" >/dev/null
	{ cat /tmp/build/DEBIAN/control && printf 'Filename: ./%s\nSize: %s\nSHA256: %s\n\n' "$file" "$(wc -c <"$file")" "$(sha256sum "$file" | cut -c-64)"; } >>Packages
	rm -r /tmp/build
}

foreign=i386
[ "$(dpkg --print-architecture)" != i386 ] || foreign=amd64
package ant 1.0-1 all
package ant 2.0-1 all
package bee 1.0-1 all 'Recommends: honey'
package honey 1.0-1 all
package cow++ 1.0-1 all 'Provides: cattle (= 1.0), animal' 'Depends: grass'
package grass 1.0-1 all
package emu 1.0-1 "$foreign"
package libyak8.1 1.0-1 all
package fox 1.0-1 all 'Conflicts: ant'
package hen 1.0-1 all 'Depends: ant (>= 2)'
package owl 1.0-1 all 'Depends: grass | honey'
package mimic 1.0-1 all 'Provides: bee'
package ox 1.0-1 all 'Provides: animal' 'Conflicts: cow++'
package libelk 1.0-1 "$foreign" 'Multi-Arch: same'
package libelk 1.0-1 "$(dpkg --print-architecture)" 'Multi-Arch: same'

rm -rf /etc/apt/sources.list.d/* /etc/apt/apt.conf.d/* /var/lib/apt/lists/* /var/cache/apt/*.bin /var/lib/apt/extended_states
rm -rf /var/lib/dpkg/info /var/lib/dpkg/triggers/* /var/lib/dpkg/diversions /var/lib/dpkg/statoverride
mkdir /var/lib/dpkg/info
echo 1 >/var/lib/dpkg/info/format
: >/var/lib/dpkg/info/dpkg.list
dpkg --status dpkg | grep -E '^(Package|Essential|Status|Priority|Maintainer|Architecture|Version|Description):' >/tmp/status
mv /tmp/status /var/lib/dpkg/status
echo 'deb [trusted=yes] file:/srv/repo ./' >/etc/apt/sources.list
echo force-unsafe-io >/etc/dpkg/dpkg.cfg.d/test
dpkg --add-architecture "$foreign"

cat >/usr/local/bin/apt-get <<'END'
#!/bin/sh
case " $* " in *' --simulate '* | *' check '* | *' --print-uris '*) exec /usr/bin/apt-get "$@" ;; esac
echo "$*" | sed -E 's/(-o [^ ]+|--quiet|--yes) ?//g; s/ $//' >>/tmp/calls
exec /usr/bin/apt-get "$@"
END
chmod 755 /usr/local/bin/apt-get
