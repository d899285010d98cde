package providers

import (
	"strings"
	"testing"

	"cdist/internal/e2e"
	"cdist/internal/testhost"
)

const installedDebs = `dpkg-query -W -f '${db:Status-Abbrev}${Package}=${Version}\n' | grep -v dpkg | tr -d ' ' || :`

func withApt(t *testing.T) *site {
	t.Parallel()
	testhost.Need(t, "apt-get", "dpkg-deb")
	s := debian(t)
	s.prepare("apt.sh")
	return s
}

func TestAptInstallsAndRemovesInOneCommand(t *testing.T) {
	s := withApt(t)
	s.changeOnce("__package ant", "__package_apt b --name bee", "__package second-ant --name ant", "__package cattle",
		"require=__package_apt/ant __file /tmp/after")
	s.called("update", "install ant bee cattle")
	s.PrintsWords(installedDebs, "iiant=2.0-1 iibee=1.0-1 iicow++=1.0-1 iigrass=1.0-1")
	e2e.Matches(s.T, s.Messages(), "^__package/ant:installed$", "^__package_apt/ant:installed$", "^__package_apt/b:installed$")
	e2e.Matches(s.T, s.resource("__package"), `^__package ant --version 2.0-1$`, `^__package '?cow\+\+'? `)

	s.Check("__package cow++", "__package animal --state absent", "__package ant=2.0-1", "__package bee:all --version ''").Exits(0)
	s.changeOnce("__package ant --state absent", "__package animal --state absent", "__package_apt bee --state absent --purge-if-absent")
	s.called("remove ant cow++", "purge bee")
	s.PrintsWords(installedDebs, "rcant=2.0-1 rccow++=1.0-1 iigrass=1.0-1")
	e2e.Matches(s.T, s.Messages(), "^__package_apt/ant:removed$")
}

func TestAptVersions(t *testing.T) {
	s := withApt(t)
	s.changeOnce("__package ant")
	s.Host.WriteFile("/etc/ant.conf", "edited\n")
	e2e.Matches(s.T, s.changeOnce("__package ant --version '1.*'"), `version: 2.0-1 -> 1\.\*`)
	s.PrintsWords("cat /etc/ant.conf; "+installedDebs, "edited iiant=1.0-1")
	s.Sh("apt-mark hold ant")
	s.Check("__package ant --version 1.0-1").Exits(0)
	s.Apply("__package ant --version 2.0-1").Exits(1).Contains("ant is on hold", "apt-mark unhold ant")
	s.Apply("__package ant --version 1.0-1", "__package_apt ant --version 2.0-1").Exits(1).Matches(`(?s)package ant.*1\.0-1.*2\.0-1`)
}

func TestAptOptionsAndArchitectures(t *testing.T) {
	s := withApt(t)
	emu := "__package emu:" + strings.TrimSpace(s.Sh("dpkg --print-foreign-architectures"))
	s.changeOnce("__package_apt bee --install-recommends", emu)
	s.PrintsWords(installedDebs, "iibee=1.0-1 iiemu=1.0-1 iihoney=1.0-1")
	s.Check("__package emu").Exits(0)
	s.changeOnce(emu + " --state absent")
	s.Apply(`__package "it's; touch x"`).Exits(1).Matches("Unable to locate package it's; touch")
	s.Apply("__package x --name=--force-yes").Exits(1).Matches("taken for an option")
}

func TestAptRefreshesAStaleIndex(t *testing.T) {
	s := withApt(t)
	s.change("__package ant")
	s.change("__package bee")
	s.called("update", "install ant", "install bee")
	s.Sh("touch -h -d '2 days ago' /var/lib/apt/lists /var/lib/apt/lists/*; touch -d '3 days ago' /etc/apt/sources.list*")
	s.change("__package grass")
	s.called("update", "install grass")
	s.Sh("touch -d '1 minute' /etc/apt/sources.list")
	s.change("__package honey")
	s.called("update", "install honey")
}

func TestPurgeSparesWhatIsDeclaredOrNeeded(t *testing.T) {
	s := withApt(t)
	s.change("__package ant", "__package bee", "__package cow++")
	s.changeOnce("__package cattle", "__purge packages --type __package --keep 'b*'")
	s.PrintsWords(installedDebs, "rcant=2.0-1 iibee=1.0-1 iicow++=1.0-1 iigrass=1.0-1")
}

func TestTypeDelegates(t *testing.T) {
	s := withApt(t)
	s.Write("type/__package_own/parameter/optional", "state", "version")
	s.Write("type/__package_own/manifest", `cat "$__object"/parameter/* | __file "/tmp/$__object_id" --source -`)
	s.changeOnce("__package wheel --type own --version 3", "__package ant --type apt", "__package bee")
	s.PrintsWords("cat /tmp/wheel; "+installedDebs, "present 3 iiant=2.0-1 iibee=1.0-1")
}

const installedRPMs = "rpm -qa | sort"

func forEachRPMManager(t *testing.T, test func(s *site, manager, kind string)) {
	for manager, kind := range map[string]string{"dnf": "__package_yum", "zypper": "__package_zypper"} {
		t.Run(manager, func(t *testing.T) {
			t.Parallel()
			testhost.Need(t, manager, "rpmbuild", "createrepo_c")
			s := debian(t)
			s.prepare("rpm.sh")
			test(s, manager, kind)
		})
	}
}

func TestRPM(t *testing.T) {
	forEachRPMManager(t, func(s *site, manager, kind string) {
		s.changeOnce(kind+" ant", kind+" 'perl(Cattle)'")
		s.PrintsWords(installedRPMs, "ant-2.0-1.noarch cow-1.0-1.noarch")
		s.Check(kind+" ant.noarch", kind+" cow-1.0", kind+" file --name /srv/cow", kind+" ant --version 2.0").Exits(0)
		s.changeOnce(kind+" ant --version 1.0-1", kind+" 'perl(Cattle)' --state absent")
		s.PrintsWords(installedRPMs, "ant-1.0-1.noarch")
		e2e.Matches(s.T, s.resource(kind), "^"+kind+" ant --version 1.0-1$")
		s.Apply(kind+" cow", kind+" nothing").Exits(1).Matches("nothing")
		if manager == "zypper" {
			// Debian's zypper knows no patterns, so only their listing can be tried.
			s.changeOnce(kind + " patterns-farm")
			s.Check(kind+" farm --ptype pattern", kind+" ant --ptype pattern --state absent").Exits(0)
			e2e.Matches(s.T, s.resource(kind, "farm"), "--state absent")
		} else {
			s.changeOnce(kind + " cow --url /srv/repo/noarch/cow-1.0-1.noarch.rpm")
		}
		s.changeOnce(kind+" ant.noarch", "__purge all --type "+kind)
		s.PrintsWords(installedRPMs, "ant-1.0-1.noarch")
	})
}

func TestPacman(t *testing.T) {
	t.Parallel()
	testhost.Need(t, "pacman")
	s := debian(t)
	s.prepare("pacman.sh")
	s.pretend("Archlinux")
	s.changeOnce("__package ant --version 1.0", "__package_pacman test/bee", "__package cattle")
	s.PrintsWords("pacman -Qq", "ant bee cow")
	s.changeOnce("__package cattle --state absent", "__package bee", "__purge rest --type __package")
	s.PrintsWords("pacman -Qq", "bee")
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
			s.Sh(test.programs[0] + " --set-up")
			s.changeOnce("__package ant", "__package bee --version 1.0", test.extra)
			s.called(test.install...)
			if family == "FreeBSD" {
				s.Apply("__package bee --version 2.0").Exits(1).Matches("--upgrade")
			}
			s.changeOnce("__package bee --version 2.0 --upgrade")
			s.called(test.upgrade...)
			s.changeOnce("__package ant --state absent")
			s.changeOnce("__package bee", "__purge rest --type __package")
			s.called(test.remove...)
			e2e.Matches(s.T, s.resource("__package"), `\A__package (app-misc/)?bee --version 2.0\n\z`)
		})
	}
}
