package core

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	"cdist/internal/value"
)

// system derives the operating system, its release and its init system.
type system struct{ *material }

func (s system) operatingSystem() value.Value {
	name, family := s.nameAndFamily()
	release := s.release(name, family)
	architecture := s.machine
	if architecture == "x86_64" && (family == "Debian" || family == "Gentoo") {
		architecture = "amd64"
	} else if len(architecture) == 4 && architecture[0] == 'i' && architecture[2:] == "86" {
		architecture = "i386"
	}
	return mapping(
		text("architecture", architecture), pair("distro", s.distro(name, family, release)),
		text("family", family), text("hardware", s.machine), pair("macosx", s.macOS()),
		text("name", name), pair("release", release), pair("selinux", s.selinux()))
}

// distributionID is the ID of os-release, or else cdist's name for the system.
func (s system) distributionID() string {
	return strings.ToLower(cmp.Or(s.osRelease("ID"), s.text("os")))
}

func (s system) nameAndFamily() (name, family string) {
	id := s.distributionID()
	if s.kernel == "SunOS" {
		return "Solaris", "Solaris"
	} else if s.kernel != "Linux" || id == "unknown" {
		return s.kernel, s.kernel
	}
	name = cmp.Or(translate("os_name", id), capitalized(id))
	if strings.HasPrefix(id, "opensuse") {
		name = "openSUSE"
	}
	relatives := slices.Concat([]string{id}, strings.Fields(s.osRelease("ID_LIKE")), []string{s.text("os")})
	for _, relative := range relatives {
		if family := translate("os_family", relative); family != "" {
			return name, family
		}
	}
	return name, name
}

func (s system) release(name, family string) value.Value {
	full := s.osRelease("VERSION_ID")
	switch {
	case s.kernel != "Linux":
		full = cmp.Or(s.text("freebsd-version -u"), s.kernelRelease)
	case name == "Debian", name == "Raspbian":
		full = cmp.Or(s.text("/etc/debian_version"), full)
	case name == "Devuan":
		full = cmp.Or(s.text("/etc/devuan_version"), full)
	case name == "Ubuntu":
		// The month is part of an Ubuntu release's major version.
		full = cmp.Or(full, s.variable("/etc/lsb-release", "DISTRIB_RELEASE"))
		return mapping(text("full", full), text("major", full))
	case name == "Alpine":
		full = cmp.Or(s.text("/etc/alpine-release"), full)
	case name == "OpenWrt":
		full = cmp.Or(full, s.variable("/etc/openwrt_release", "DISTRIB_RELEASE"))
	case name == "Amazon":
		full = cmp.Or(full, s.releaseWord("/etc/system-release"))
	case family == "RedHat":
		full = cmp.Or(s.releaseWord("/etc/oracle-release"), s.releaseWord("/etc/redhat-release"), full)
	case family == "Gentoo":
		full = cmp.Or(s.releaseWord("/etc/gentoo-release"), full)
	case family == "Archlinux":
		full = s.kernelRelease
	}
	full = cmp.Or(full, s.kernelRelease)
	numbers, branch, _ := strings.Cut(full, "-")
	parts := strings.Split(numbers, ".")
	patchLevel := ""
	if s.kernel == "FreeBSD" {
		_, patchLevel, _ = strings.Cut(branch, "-p")
	} else {
		branch = ""
	}
	return mapping(text("branch", branch), text("full", full), text("major", parts[0]),
		text("minor", word(parts, 1)), text("patchlevel", patchLevel))
}

func (s system) releaseWord(file string) string {
	return wordAfter(strings.Fields(s.text(file)), "release")
}

func (s system) distro(name, family string, release value.Value) value.Value {
	found := s.osReleaseDistribution()
	if s.kernel != "Linux" {
		return value.Value{}
	}
	if description := s.text("/etc/redhat-release"); family == "RedHat" && description != "" {
		_, codename, _ := strings.Cut(description, "(")
		found = distribution{id: name, description: description, codename: strings.TrimSuffix(codename, ")")}
		if name == "RedHat" {
			found.id = "RedHatEnterprise"
		}
	} else if family == "Suse" {
		found.id = "SUSE"
	}
	if found.id == "" {
		return value.Value{}
	}
	return mapping(text("codename", found.codename), text("description", found.description),
		text("id", found.id), pair("release", release))
}

func (s system) macOS() value.Value {
	full := s.value("sw_vers", "ProductVersion")
	parts := strings.Split(full, ".")
	major, minor, patch := parts[0], word(parts, 1), cmp.Or(word(parts, 2), "0")
	if major == "10" {
		major, minor, patch = major+"."+minor, patch, ""
	} else if full == "" {
		return value.Value{}
	}
	return mapping(text("build", s.value("sw_vers", "BuildVersion")), text("product", s.value("sw_vers", "ProductName")),
		pair("version", mapping(text("full", full), text("major", major), text("minor", minor), text("patch", patch))))
}

func (s system) selinux() value.Value {
	if s.kernel != "Linux" {
		return value.Value{}
	}
	mode := map[string]string{"0": "permissive", "1": "enforcing"}[s.text("/sys/fs/selinux/enforce")]
	if mode == "" {
		return mapping(pair("enabled", value.Bool(false)))
	}
	return mapping(text("current_mode", mode), pair("enabled", value.Bool(true)), pair("enforced", value.Bool(mode == "enforcing")))
}

func (s system) osVersion(os string) string {
	if file := translate("version_file", os); file != "" {
		return s.sections[file]
	}
	switch os {
	case "suse":
		return cmp.Or(s.sections["/etc/os-release"], s.sections["/etc/SuSE-release"])
	case "checkpoint":
		return line(strings.TrimPrefix(s.checkpointWord(1), "R"))
	case "debian":
		if s.text("/etc/debian_version") == "testing/unstable" {
			return "3.99\n"
		}
		return line(unreleased(s.text("/etc/debian_version"), "/sid", 4,
			"lenny squeeze wheezy jessie stretch buster bullseye bookworm trixie"))
	case "devuan":
		return line(unreleased(s.text("/etc/devuan_version"), "/ceres", 1, "ascii beowulf chimaera"))
	case "ubuntu":
		return line(cmp.Or(s.lsb().release, s.osRelease("VERSION_ID"), s.variable("/etc/lsb-release", "DISTRIB_RELEASE")))
	case "macosx":
		return line(s.value("sw_vers", "ProductVersion"))
	}
	if strings.HasSuffix(os, "bsd") || os == "solaris" {
		return line(cmp.Or(s.text("freebsd-version -u"), s.kernelRelease))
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

func (s system) checkpointWord(fromEnd int) string {
	words := strings.Fields(s.text("/etc/cp-release"))
	return word(words, len(words)-fromEnd)
}

type distribution struct{ id, description, release, codename string }

func (s system) lsbExplorers(os string) distribution {
	switch os {
	case "checkpoint":
		major := positive(number(strings.TrimPrefix(s.checkpointWord(1), "R")))
		return distribution{"CheckPoint", s.text("/etc/cp-release"), major, s.checkpointWord(2)}
	case "openwrt":
		get := func(key string) string { return s.variable("/etc/openwrt_release", "DISTRIB_"+key) }
		return distribution{get("ID"), get("DESCRIPTION"), get("RELEASE"), get("CODENAME")}
	}
	return s.lsb()
}

// lsb gives what lsb_release prints, or nothing where it is not installed.
func (s system) lsb() distribution {
	const command = "lsb_release -idrc"
	if s.has(command) {
		return distribution{
			s.value(command, "Distributor ID"), cmp.Or(s.text("lsb_release -sd"), s.value(command, "Description")),
			s.value(command, "Release"), s.value(command, "Codename"),
		}
	}
	if !s.hasCommand("lsb_release") {
		return distribution{}
	}
	found := s.osReleaseDistribution()
	return distribution{
		cmp.Or(found.id, "n/a"), cmp.Or(found.description, "n/a"),
		cmp.Or(found.release, "n/a"), cmp.Or(found.codename, "n/a"),
	}
}

func (s system) osReleaseDistribution() distribution {
	id := capitalized(s.osRelease("ID"))
	if name := s.osRelease("NAME"); strings.EqualFold(name, id) {
		id = name
	}
	return distribution{id, s.osRelease("PRETTY_NAME"), s.osRelease("VERSION_ID"), s.osRelease("VERSION_CODENAME")}
}

func (s system) osReleaseFile() string {
	for _, path := range []string{"/etc/os-release", "/usr/lib/os-release"} {
		if s.has(path) {
			return path
		}
	}
	return "/var/run/os-release"
}

func (s system) osRelease(key string) string { return s.variable(s.osReleaseFile(), key) }

// initSystem names process 1. Many call themselves "init", and are told apart
// by what they leave in the file system.
func (s system) initSystem() string {
	switch s.kernel {
	case "Darwin":
		return "launchd"
	case "SunOS":
		return "smf"
	case "FreeBSD", "NetBSD", "OpenBSD", "DragonFly":
		return "init"
	}
	name := ""
	if program := s.text("init"); program != "" {
		name = path.Base(program)
	} else if s.hasCommand("pgrep") || s.exists("/run/systemd/system") {
		name = s.text("/proc/1/comm")
	}
	stacked := ""
	if s.exists("/run/openrc/softlevel") {
		stacked = "+openrc"
	}
	upstart := strings.Contains(s.text("initctl version"), "(upstart ")
	switch {
	case name == "busybox":
		return "busybox-init" + stacked
	case name != "init":
		return name
	case s.exists("/run/systemd/system"):
		return "systemd"
	case s.text("sysvinit") != "":
		return "sysvinit" + stacked
	case upstart && s.exists("/etc/event.d") && !s.exists("/etc/init"):
		return "upstart-legacy"
	case upstart:
		return "upstart"
	case s.exists("/run/runit"):
		return "runit"
	case s.exists("/sbin/procd"):
		return "procd"
	}
	return name
}

func (s system) runlevel() string {
	switch {
	case s.has("runlevel") && s.text("runlevel") != "":
		return word(strings.Fields(s.text("runlevel")), 1) + "\n"
	case s.has("runlevel"), !s.hasCommand("runlevel"), s.has("chroot"):
		return ""
	}
	return wordAfter(strings.Fields(s.text("who -r")), "run-level") + "\n"
}
