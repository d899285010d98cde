package core

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// ExplorerNames lists cdist 7's global explorers, sorted.
func ExplorerNames() []string {
	return strings.Fields(`cpu_cores cpu_sockets disks hostname init interfaces is-freebsd-jail
		kernel_name lsb_codename lsb_description lsb_id lsb_release machine machine_type
		memory os os_release os_version runlevel`)
}

// Script returns the program of an explorer that needs no dump. The others
// exist on a target only as their results.
func Script(name string) (string, bool) {
	code := map[string]string{
		"os":          osFunctions + `cdist_os "$(uname -s)"`,
		"hostname":    "uname -n",
		"kernel_name": "uname -s",
		"machine":     "uname -m",
	}[name]
	return "#!/bin/sh\n" + code + "\n", code != ""
}

// Explorers returns the output of each global explorer. As in cdist, a site's
// own os explorer steers the others: siteOS is its answer, or empty.
func (d *Dump) Explorers(siteOS string) map[string]string {
	os := cmp.Or(siteOS, d.text("os"))
	lsb := d.lsbExplorers(os)
	jailed := ""
	if d.sysctl("security.jail.jailed") == "1" {
		jailed = "1"
	}
	return map[string]string{
		"cpu_cores":       line(d.coresExplorer()),
		"cpu_sockets":     line(d.socketsExplorer()),
		"disks":           strings.Join(d.diskNames(), " ") + "\n",
		"hostname":        d.nodeName + "\n",
		"init":            d.initSystem() + "\n",
		"interfaces":      line(strings.Join(d.interfaceLabels(), "\n")),
		"is-freebsd-jail": line(jailed),
		"kernel_name":     line(d.kernel),
		"lsb_codename":    line(lsb.codename),
		"lsb_description": line(lsb.description),
		"lsb_id":          line(lsb.id),
		"lsb_release":     line(lsb.release),
		"machine":         line(d.machine),
		"machine_type":    d.machineType(),
		"memory":          line(positive(d.installedMemory() / 1024)),
		"os":              line(os),
		"os_release":      cmp.Or(d.sections[d.osReleaseFile()], d.sections["/etc/cp-release"]),
		"os_version":      d.osVersion(os),
		"runlevel":        d.runlevel(),
	}
}

func line(text string) string {
	if text == "" {
		return ""
	}
	return text + "\n"
}

func positive(n int64) string {
	if n <= 0 {
		return ""
	}
	return strconv.FormatInt(n, 10)
}

func (d *Dump) osVersion(os string) string {
	switch os {
	case "amazon":
		return d.sections["/etc/system-release"]
	case "archlinux":
		return d.sections["/etc/arch-release"]
	case "alpine", "fedora", "gentoo", "owl":
		return d.sections["/etc/"+os+"-release"]
	case "redhat", "centos", "mitel", "scientific":
		return d.sections["/etc/redhat-release"]
	case "openwrt":
		return d.sections["/etc/openwrt_version"]
	case "slackware":
		return d.sections["/etc/slackware-version"]
	case "suse":
		return cmp.Or(d.sections["/etc/os-release"], d.sections["/etc/SuSE-release"])
	case "checkpoint":
		return line(strings.TrimPrefix(d.checkpointWord(1), "R"))
	case "debian":
		if d.text("/etc/debian_version") == "testing/unstable" {
			return "3.99\n"
		}
		return line(unreleased(d.text("/etc/debian_version"), "/sid", 4,
			"lenny squeeze wheezy jessie stretch buster bullseye bookworm trixie"))
	case "devuan":
		return line(unreleased(d.text("/etc/devuan_version"), "/ceres", 1, "ascii beowulf chimaera"))
	case "ubuntu":
		return line(cmp.Or(d.lsb().release, d.osRelease("VERSION_ID"), d.variable("/etc/lsb-release", "DISTRIB_RELEASE")))
	case "macosx":
		return line(d.value("sw_vers", "ProductVersion"))
	}
	if strings.HasSuffix(os, "bsd") || os == "solaris" {
		return line(cmp.Or(d.text("freebsd-version -u"), d.kernelRelease))
	}
	return ""
}

// unreleased numbers a testing branch just below the release that it will become.
func unreleased(version, suffix string, first int, codenames string) string {
	codename, testing := strings.CutSuffix(version, suffix)
	if !testing {
		return version
	}
	if index := slices.Index(strings.Fields(codenames), codename); index >= 0 {
		return strconv.Itoa(first+index) + ".99"
	}
	return "99.99"
}

func (d *Dump) checkpointWord(fromEnd int) string {
	words := strings.Fields(d.text("/etc/cp-release"))
	return word(words, len(words)-fromEnd)
}

type distribution struct{ id, description, release, codename string }

func (d *Dump) lsbExplorers(os string) distribution {
	switch os {
	case "checkpoint":
		major := positive(number(strings.TrimPrefix(d.checkpointWord(1), "R")))
		return distribution{"CheckPoint", d.text("/etc/cp-release"), major, d.checkpointWord(2)}
	case "openwrt":
		get := func(key string) string { return d.variable("/etc/openwrt_release", "DISTRIB_"+key) }
		return distribution{get("ID"), get("DESCRIPTION"), get("RELEASE"), get("CODENAME")}
	}
	return d.lsb()
}

// lsb gives what lsb_release prints, or nothing where it is not installed.
func (d *Dump) lsb() distribution {
	const command = "lsb_release -idrc"
	if d.has(command) {
		return distribution{
			d.value(command, "Distributor ID"), cmp.Or(d.text("lsb_release -sd"), d.value(command, "Description")),
			d.value(command, "Release"), d.value(command, "Codename"),
		}
	}
	if !d.hasCommand("lsb_release") {
		return distribution{}
	}
	found := d.osReleaseDistribution()
	return distribution{
		cmp.Or(found.id, "n/a"), cmp.Or(found.description, "n/a"),
		cmp.Or(found.release, "n/a"), cmp.Or(found.codename, "n/a"),
	}
}

func (d *Dump) osReleaseDistribution() distribution {
	id := capitalized(d.osRelease("ID"))
	if name := d.osRelease("NAME"); strings.EqualFold(name, id) {
		id = name
	}
	return distribution{id, d.osRelease("PRETTY_NAME"), d.osRelease("VERSION_ID"), d.osRelease("VERSION_CODENAME")}
}

func (d *Dump) osReleaseFile() string {
	for _, path := range []string{"/etc/os-release", "/usr/lib/os-release"} {
		if d.has(path) {
			return path
		}
	}
	return "/var/run/os-release"
}

func (d *Dump) osRelease(key string) string { return d.variable(d.osReleaseFile(), key) }
