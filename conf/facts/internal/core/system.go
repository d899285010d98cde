package core

import (
	"cmp"
	"slices"
	"strings"

	"cdist/internal/value"
)

func (d *Dump) operatingSystem() value.Value {
	name, family := d.nameAndFamily()
	release := d.release(name, family)
	architecture := d.machine
	if architecture == "x86_64" && (family == "Debian" || family == "Gentoo") {
		architecture = "amd64"
	} else if len(architecture) == 4 && architecture[0] == 'i' && architecture[2:] == "86" {
		architecture = "i386"
	}
	return mapping(
		text("architecture", architecture), pair("distro", d.distro(name, family, release)),
		text("family", family), text("hardware", d.machine), pair("macosx", d.macOS()),
		text("name", name), pair("release", release), pair("selinux", d.selinux()))
}

// distributionID is the ID of os-release, or else cdist's name for the system.
func (d *Dump) distributionID() string {
	return strings.ToLower(cmp.Or(d.osRelease("ID"), d.text("os")))
}

func (d *Dump) nameAndFamily() (name, family string) {
	id := d.distributionID()
	if d.kernel == "SunOS" {
		return "Solaris", "Solaris"
	} else if d.kernel != "Linux" || id == "unknown" {
		return d.kernel, d.kernel
	}
	name = cmp.Or(map[string]string{
		"rhel": "RedHat", "redhat": "RedHat", "centos": "CentOS", "almalinux": "AlmaLinux", "ol": "OracleLinux",
		"amzn": "Amazon", "cloudlinux": "CloudLinux", "virtuozzo": "VirtuozzoLinux", "sles": "SLES", "sles_sap": "SLES",
		"sled": "SLED", "suse": "SuSE", "arch": "Archlinux", "archarm": "Archlinux", "manjaro": "ManjaroLinux",
		"openwrt": "OpenWrt", "nixos": "NixOS", "photon": "PhotonOS",
	}[id], capitalized(id))
	if strings.HasPrefix(id, "opensuse") {
		name = "openSUSE"
	}
	relatives := slices.Concat([]string{id}, strings.Fields(d.osRelease("ID_LIKE")), []string{d.text("os")})
	for _, relative := range relatives {
		switch relative {
		case "debian", "ubuntu", "devuan":
			return name, "Debian"
		case "rhel", "redhat", "fedora", "centos", "amzn", "amazon", "scientific":
			return name, "RedHat"
		case "suse", "opensuse", "sles", "sled":
			return name, "Suse"
		case "arch", "archlinux":
			return name, "Archlinux"
		case "gentoo", "alpine":
			return name, capitalized(relative)
		case "openwrt":
			return name, "OpenWrt"
		}
	}
	return name, name
}

func (d *Dump) release(name, family string) value.Value {
	full := d.osRelease("VERSION_ID")
	switch {
	case d.kernel != "Linux":
		full = cmp.Or(d.text("freebsd-version -u"), d.kernelRelease)
	case name == "Debian", name == "Raspbian":
		full = cmp.Or(d.text("/etc/debian_version"), full)
	case name == "Devuan":
		full = cmp.Or(d.text("/etc/devuan_version"), full)
	case name == "Ubuntu":
		// The month is part of an Ubuntu release's major version.
		full = cmp.Or(full, d.variable("/etc/lsb-release", "DISTRIB_RELEASE"))
		return mapping(text("full", full), text("major", full))
	case name == "Alpine":
		full = cmp.Or(d.text("/etc/alpine-release"), full)
	case name == "OpenWrt":
		full = cmp.Or(full, d.variable("/etc/openwrt_release", "DISTRIB_RELEASE"))
	case name == "Amazon":
		full = cmp.Or(full, d.releaseWord("/etc/system-release"))
	case family == "RedHat":
		full = cmp.Or(d.releaseWord("/etc/oracle-release"), d.releaseWord("/etc/redhat-release"), full)
	case family == "Gentoo":
		full = cmp.Or(d.releaseWord("/etc/gentoo-release"), full)
	case family == "Archlinux":
		full = d.kernelRelease
	}
	full = cmp.Or(full, d.kernelRelease)
	numbers, branch, _ := strings.Cut(full, "-")
	parts := strings.Split(numbers, ".")
	patchLevel := ""
	if d.kernel == "FreeBSD" {
		_, patchLevel, _ = strings.Cut(branch, "-p")
	} else {
		branch = ""
	}
	return mapping(text("branch", branch), text("full", full), text("major", parts[0]),
		text("minor", word(parts, 1)), text("patchlevel", patchLevel))
}

func (d *Dump) releaseWord(file string) string {
	return wordAfter(strings.Fields(d.text(file)), "release")
}

func (d *Dump) distro(name, family string, release value.Value) value.Value {
	found := d.osReleaseDistribution()
	if d.kernel != "Linux" {
		return value.Value{}
	}
	if description := d.text("/etc/redhat-release"); family == "RedHat" && description != "" {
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

func (d *Dump) macOS() value.Value {
	full := d.value("sw_vers", "ProductVersion")
	parts := strings.Split(full, ".")
	major, minor, patch := parts[0], word(parts, 1), cmp.Or(word(parts, 2), "0")
	if major == "10" {
		major, minor, patch = major+"."+minor, patch, ""
	} else if full == "" {
		return value.Value{}
	}
	return mapping(text("build", d.value("sw_vers", "BuildVersion")), text("product", d.value("sw_vers", "ProductName")),
		pair("version", mapping(text("full", full), text("major", major), text("minor", minor), text("patch", patch))))
}

func (d *Dump) selinux() value.Value {
	if d.kernel != "Linux" {
		return value.Value{}
	}
	mode := map[string]string{"0": "permissive", "1": "enforcing"}[d.text("/sys/fs/selinux/enforce")]
	if mode == "" {
		return mapping(pair("enabled", value.Bool(false)))
	}
	return mapping(text("current_mode", mode), pair("enabled", value.Bool(true)), pair("enforced", value.Bool(mode == "enforcing")))
}
