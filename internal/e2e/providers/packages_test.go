package providers

import (
	"strings"
	"testing"

	"cdist/internal/testhost"
)

const installedDebs = `dpkg-query -W -f '${db:Status-Abbrev}${Package}=${Version}\n' | grep -v dpkg | tr -d ' ' || :`

func withApt(t *testing.T) *scene {
	t.Parallel()
	testhost.Need(t, "apt-get", "dpkg-deb")
	s := debian(t)
	s.prepare("apt.sh")
	return s
}

func TestAptInstallsAndRemovesInOneCommand(t *testing.T) {
	s := withApt(t)
	s.settle("__package ant", "__package_apt b --name bee", "__package second-ant --name ant", "__package cattle",
		"require=__package_apt/ant __file /tmp/after")
	s.called("update", "install ant bee cattle")
	s.prints(installedDebs, "iiant=2.0-1 iibee=1.0-1 iicow++=1.0-1 iigrass=1.0-1")
	s.matches(s.messages(), "^__package/ant:installed$", "^__package_apt/ant:installed$", "^__package_apt/b:installed$")
	s.matches(s.cdist(0, "resource", "__package"), `^__package ant --version 2.0-1$`, `^__package '?cow\+\+'? `)

	s.agrees("__package cow++", "__package animal --state absent", "__package ant=2.0-1", "__package bee:all --version ''")
	s.settle("__package ant --state absent", "__package animal --state absent", "__package_apt bee --state absent --purge-if-absent")
	s.called("remove ant cow++", "purge bee")
	s.prints(installedDebs, "rcant=2.0-1 rccow++=1.0-1 iigrass=1.0-1")
	s.matches(s.messages(), "^__package_apt/ant:removed$")
}

func TestAptVersions(t *testing.T) {
	s := withApt(t)
	s.settle("__package ant")
	s.WriteFile("/etc/ant.conf", "edited\n")
	s.matches(s.settle("__package ant --version '1.*'"), `version: 2.0-1 -> 1\.\*`)
	s.prints("cat /etc/ant.conf; "+installedDebs, "edited iiant=1.0-1")
	s.Run("apt-mark hold ant")
	s.agrees("__package ant --version 1.0-1")
	s.refuses(`(?s)package ant.*1\.0-1.*2\.0-1`, "__package ant --version 1.0-1", "__package_apt ant --version 2.0-1")
}

func TestAptOptionsAndArchitectures(t *testing.T) {
	s := withApt(t)
	emu := "__package emu:" + strings.TrimSpace(s.Run("dpkg --print-foreign-architectures"))
	s.settle("__package_apt bee --install-recommends", emu)
	s.prints(installedDebs, "iibee=1.0-1 iiemu=1.0-1 iihoney=1.0-1")
	s.agrees("__package emu")
	s.settle(emu + " --state absent")
	s.refuses("Unable to locate package it's; touch", `__package "it's; touch x"`)
	s.refuses("taken for an option", "__package x --name=--force-yes")
}

func TestAptRefreshesAStaleIndex(t *testing.T) {
	s := withApt(t)
	s.change("__package ant")
	s.change("__package bee")
	s.called("update", "install ant", "install bee")
	s.Run("touch -h -d '2 days ago' /var/lib/apt/lists /var/lib/apt/lists/*; touch -d '3 days ago' /etc/apt/sources.list*")
	s.change("__package grass")
	s.called("update", "install grass")
	s.Run("touch -d '1 minute' /etc/apt/sources.list")
	s.change("__package honey")
	s.called("update", "install honey")
}

func TestPurgeSparesWhatIsDeclaredOrNeeded(t *testing.T) {
	s := withApt(t)
	s.change("__package ant", "__package bee", "__package cow++")
	s.settle("__package cattle", "__purge packages --type __package --keep 'b*'")
	s.prints(installedDebs, "rcant=2.0-1 iibee=1.0-1 iicow++=1.0-1 iigrass=1.0-1")
}

func TestTypeDelegates(t *testing.T) {
	s := withApt(t)
	s.put("type/__package_own/parameter/optional", "state", "version")
	s.put("type/__package_own/manifest", `cat "$__object"/parameter/* | __file "/tmp/$__object_id" --source -`)
	s.settle("__package wheel --type own --version 3", "__package ant --type apt", "__package bee")
	s.prints("cat /tmp/wheel; "+installedDebs, "present 3 iiant=2.0-1 iibee=1.0-1")
}

func TestRPM(t *testing.T) {
	for manager, kind := range map[string]string{"dnf": "__package_yum", "zypper": "__package_zypper"} {
		t.Run(manager, func(t *testing.T) {
			t.Parallel()
			testhost.Need(t, manager, "rpmbuild", "createrepo_c")
			s := debian(t)
			s.prepare("rpm.sh")
			const installed = "rpm -qa | sort"
			s.settle(kind+" ant", kind+" 'perl(Cattle)'")
			s.prints(installed, "ant-2.0-1.noarch cow-1.0-1.noarch")
			s.agrees(kind+" ant.noarch", kind+" cow-1.0", kind+" file --name /srv/cow", kind+" ant --version 2.0")
			s.settle(kind+" ant --version 1.0-1", kind+" 'perl(Cattle)' --state absent")
			s.prints(installed, "ant-1.0-1.noarch")
			s.matches(s.cdist(0, "resource", kind), "^"+kind+" ant --version 1.0-1$")
			s.refuses("nothing", kind+" cow", kind+" nothing")
			if manager == "zypper" {
				// Debian's zypper knows no patterns, so only their listing can be tried.
				s.settle(kind + " patterns-farm")
				s.agrees(kind+" farm --ptype pattern", kind+" ant --ptype pattern --state absent")
				s.matches(s.cdist(0, "resource", kind, "farm"), "--state absent")
			} else {
				s.settle(kind + " cow --url /srv/repo/noarch/cow-1.0-1.noarch.rpm")
			}
			s.settle(kind+" ant.noarch", "__purge all --type "+kind)
			s.prints(installed, "ant-1.0-1.noarch")
		})
	}
}

func TestPacman(t *testing.T) {
	t.Parallel()
	testhost.Need(t, "pacman")
	s := debian(t)
	s.prepare("pacman.sh")
	s.pretend("Archlinux")
	s.settle("__package ant --version 1.0", "__package_pacman test/bee", "__package cattle")
	s.prints("pacman -Qq", "ant bee cow")
	s.settle("__package cattle --state absent", "__package bee", "__purge rest --type __package")
	s.prints("pacman -Qq", "bee")
}

// The fakes run under BusyBox, which so tests the listings with its awk.
func TestFakePackageManagers(t *testing.T) {
	for family, test := range map[string]struct {
		programs                 []string
		extra                    string
		install, upgrade, remove []string
	}{
		"Alpine": {
			programs: []string{"apk"}, extra: "__package cow@edge",
			install: []string{"apk add --quiet ant bee=1.0 cow@edge"}, upgrade: []string{"apk add --quiet bee=2.0"},
			remove: []string{"apk del --quiet ant", "apk del --quiet cow"},
		},
		"OpenWrt": {
			programs: []string{"opkg"}, extra: "__package_opkg cow",
			install: []string{"opkg update", "opkg install ant bee=1.0 cow"}, upgrade: []string{"opkg install bee=2.0"},
			remove: []string{"opkg remove ant", "opkg remove cow"},
		},
		"FreeBSD": {
			programs: []string{"pkg"}, extra: "__package_pkgng_freebsd cow --flavor tiny --repo own",
			install: []string{"pkg bootstrap", "pkg install -y ant bee-1.0", "pkg install -y -r own cow-tiny"}, upgrade: []string{"pkg upgrade -y bee"},
			remove: []string{"pkg delete -y ant", "pkg delete -y cow-tiny"},
		},
		"OpenBSD": {
			programs: []string{"pkg_add", "pkg_delete", "pkg_info"}, extra: "__package_pkg_openbsd cow --flavor tiny --pkg_path /mirror",
			install: []string{"pkg_add -I -x -r ant bee-1.0", "/mirror: pkg_add -I -x -r cow--tiny"}, upgrade: []string{"pkg_add -I -x -r bee-2.0"},
			remove: []string{"pkg_delete -I -x ant", "pkg_delete -I -x cow-1.0"},
		},
		"Gentoo": {
			programs: []string{"emerge"}, extra: "__package app-misc/cow",
			install: []string{"emerge --ask=n --quiet --noreplace ant =bee-1.0 app-misc/cow"}, upgrade: []string{"emerge --ask=n --quiet --noreplace =bee-2.0"},
			remove: []string{"emerge --ask=n --quiet --unmerge app-misc/ant", "emerge --ask=n --quiet --unmerge app-misc/cow"},
		},
	} {
		t.Run(family, func(t *testing.T) {
			t.Parallel()
			s := busyBox(t)
			s.pretend(family)
			s.fake("packages", test.programs...)
			s.Run(test.programs[0] + " --set-up")
			s.settle("__package ant", "__package bee --version 1.0", test.extra)
			s.called(test.install...)
			if family == "FreeBSD" {
				s.refuses("--upgrade", "__package bee --version 2.0")
			}
			s.settle("__package bee --version 2.0 --upgrade")
			s.called(test.upgrade...)
			s.settle("__package ant --state absent")
			s.settle("__package bee", "__purge rest --type __package")
			s.called(test.remove...)
			s.matches(s.cdist(0, "resource", "__package"), `\A__package (app-misc/)?bee --version 2.0\n\z`)
		})
	}
}
