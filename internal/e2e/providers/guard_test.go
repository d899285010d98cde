package providers

import (
	"runtime"
	"strings"
	"testing"

	"cdist/internal/e2e"
	"cdist/internal/testhost"
)

func TestAptTakesNamesLiterally(t *testing.T) {
	s := withApt(t)
	s.changeOnce("__package ant", "__package mimic")
	for _, name := range []string{"yak8.1", "ant-", "honey+", "^hon", "~nhoney"} {
		s.Apply("__package x --name '" + name + "'").Exits(1).Contains("Unable to locate package " + name)
	}
	s.Apply("__package 'hon*'").Exits(1).Contains("is a pattern")
	s.Check("__package bee --state absent").Exits(0)
	s.changeOnce("__package bee")
	s.changeOnce("__package bee --state absent --purge-if-absent", "__package file --name /srv/repo/grass_1.0-1_all.deb")
	s.PrintsWords(installedDebs, "iiant=2.0-1 iigrass=1.0-1 iimimic=1.0-1")
	s.changeOnce("__package file --name /srv/repo/grass_1.0-1_all.deb --state absent")
}

func TestAptKeepsToOtherDeclarations(t *testing.T) {
	s := withApt(t)
	s.changeOnce("__package grass --state absent", "__package owl", "__package ant --version 1.0-1")
	const before = "iiant=1.0-1 iihoney=1.0-1 iiowl=1.0-1"
	s.PrintsWords(installedDebs, before)
	s.Apply("__package ant", "__package bee", "__package fox").Exits(1).Contains("change to fox would remove ant, which __package/ant declares")
	s.Apply("__package fox", "__directory /tmp/between", "__package_apt ant").Exits(1).Contains("remove ant, which __package_apt/ant")
	s.Apply("__package ant --state absent", "__package ant=1.0-1").Exits(1).Contains("remove ant")
	s.Apply("__package cow++", "__package grass --state absent").Exits(1).Contains("change to cow++ would install grass, which __package/grass")
	s.Apply("__package ant --version '1.*'", "__package hen").Exits(1).Contains("would take ant to 2.0-1")
	s.Apply("__package ant=1.0-1", "__package hen").Exits(1).Contains("would take ant to 2.0-1")
	s.PrintsWords(installedDebs, before)

	e2e.Contains(t, s.changeOnce("__package fox", "__package cow++"), "also removed ant)")
	s.Apply("__package grass --state absent", "__package animal").Exits(1).Contains("change to grass would remove cow++, which __package/animal")
	e2e.Contains(t, s.changeOnce("__package animal", "__package ox"), "also removed cow++)")
	e2e.Contains(t, s.changeOnce("__package animal --state absent"), "also removed ox)")
}

func TestAptStates(t *testing.T) {
	s := withApt(t)
	foreign := strings.TrimSpace(s.Sh("dpkg --print-foreign-architectures"))
	s.changeOnce("__package cow++", "__package ant=1.0-1", "__package libelk:"+foreign)
	e2e.Contains(t, s.changeOnce("__package grass", "__package ant=2.0-1", "__package libelk"), "state: automatic -> present")
	s.Prints("apt-mark showauto", "")
	s.changeOnce("__package libelk", "__package libelk:"+foreign+" --state absent", "__package ant --state absent")
	s.changeOnce("__package ant --state absent --purge-if-absent")

	s.Sh("dpkg --unpack /srv/repo/bee_* /srv/repo/honey_*")
	e2e.Contains(t, s.changeOnce("__package bee"), "state: unpacked -> present")
	s.Sh("dpkg --unpack /srv/repo/mimic_*; apt-mark hold bee")
	s.changeOnce("__package mimic --state absent --purge-if-absent")
	s.Apply("__package bee --state absent").Exits(1).Contains("apt-mark unhold bee")
	s.PrintsWords(installedDebs, "hibee=1.0-1 iicow++=1.0-1 iigrass=1.0-1 iihoney=1.0-1 iilibelk=1.0-1 rclibelk=1.0-1")
}

func TestUpgradeKeepsToDeclarations(t *testing.T) {
	s := withApt(t)
	s.changeOnce("__package ant=1.0-1")
	s.Apply("__package_upgrade_all", "__package ant --version 1.0-1").Exits(1).Contains("would take ant to 2.0-1, but __package/ant")
	s.PrintsWords(installedDebs, "iiant=1.0-1")
	s.changeOnce("__package ant", "__package_upgrade_all --apt-dist-upgrade")
	s.PrintsWords(installedDebs, "iiant=2.0-1")
}

func TestRPMKeepsToDeclarations(t *testing.T) {
	forEachRPMManager(t, func(s *site, manager, kind string) {
		s.Apply(kind+" cow --state absent", kind+" calf").Exits(1).Contains("change to calf would install cow.noarch")
		s.change(kind+" calf", kind+" mimic")
		s.changeOnce(kind + " ant --version 1.0")
		s.Apply(kind+" cow --state absent", kind+" calf").Exits(1).Contains("change to cow would remove calf.noarch")
		s.Apply(kind+" ant-1.0", kind+" hen").Exits(1).Contains("would take ant.noarch to 2.0-1")
		s.PrintsWords(installedRPMs, "ant-1.0-1.noarch calf-1.0-1.noarch cow-1.0-1.noarch mimic-1.0-1.noarch")
		if manager == "dnf" {
			// dnf would take the dependency along.
			s.changeOnce(kind+" calf --state absent", kind+" cow")
			s.Apply(kind+" cow", kind+" ox").Exits(1).Contains("change to ox would remove cow.noarch")
			s.changeOnce(kind+" @herd", kind+" '@Big Herd'")
		}
		e2e.Contains(s.T, s.changeOnce(kind+" cow --state absent", kind+" ant --state absent"), "also removed calf.noarch)")
		s.PrintsWords(installedRPMs, "mimic-1.0-1.noarch")
		if runtime.GOARCH == "amd64" && manager == "dnf" {
			s.change(kind+" elk.i686", kind+" elk.x86_64")
			s.changeOnce(kind+" elk", kind+" elk.i686 --state absent")
			s.PrintsWords("rpm -q elk", "elk-1-1.x86_64")
		}
	})
}

func TestPacmanKeepsToDeclarations(t *testing.T) {
	t.Parallel()
	testhost.Need(t, "pacman")
	s := debian(t)
	s.prepare("pacman.sh")
	s.pretend("Archlinux")
	s.Apply("__package cow --state absent", "__package calf").Exits(1).Contains("change to calf would install cow")
	s.changeOnce("__package calf", "__package mimic", "__package ant")
	s.Check("__package bee --state absent").Exits(0)
	s.changeOnce("__package insects", "__package cow")
	s.PrintsWords("pacman -Qqe", "ant bee calf cow mimic")
	s.Apply("__package ant --state absent", "__package insects").Exits(1).Contains("would remove ant, which __package/insects")
}
