#!/bin/sh -e
# Makes /srv/repo the only source of dnf and of zypper.
mkdir -p /srv/repo /etc/yum.repos.d /etc/zypp/repos.d /etc/rpm /etc/dnf/vars
cd /srv/repo
# Debian's rpm keeps its database in the home, where libsolv does not look.
echo '%_dbpath /var/lib/rpm' >/etc/rpm/macros
rpm --initdb

# package NAME VERSION [FIELD]
package() {
	printf '%s\n' "Name: $1" "Version: $2" 'Release: 1' 'Summary: a test' 'License: none' 'BuildArch: noarch' "${3-}" \
		%description 'A test.' %files "%ghost /srv/$1" >/tmp/spec
	rpmbuild --quiet -bb --define '_rpmdir /srv/repo' --define '_topdir /tmp/build' /tmp/spec >/dev/null
}
package ant 1.0
package ant 2.0
package cow 1.0 'Provides: perl(Cattle) = 1'
package patterns-farm 1.0 'Provides: pattern() = farm'
package calf 1.0 'Requires: cow'
package hen 1.0 'Requires: ant >= 2'
package mimic 1.0 'Provides: ant = 1'
package ox 1.0 'Obsoletes: cow'
for arch in i686 x86_64; do
	printf '%s\n' 'Name: elk' 'Version: 1' 'Release: 1' 'Summary: a test' 'License: none' %description 'A test.' %files >/tmp/spec
	rpmbuild --quiet -bb --target $arch --define '_rpmdir /srv/repo' --define '_topdir /tmp/build' /tmp/spec >/dev/null
done
echo '<comps><group><id>herd</id><name>Big Herd</name><packagelist><packagereq type="mandatory">calf</packagereq></packagelist></group></comps>' >/tmp/comps.xml
createrepo_c --quiet --no-database --groupfile /tmp/comps.xml .

printf '%s\n' '[test]' 'name=test' 'baseurl=file:///srv/repo' 'gpgcheck=0' | tee /etc/yum.repos.d/test.repo >/etc/zypp/repos.d/test.repo
echo 1 >/etc/dnf/vars/releasever
