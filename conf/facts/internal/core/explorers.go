package core

import (
	"cmp"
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
	sys, hw, layers := system{d.material}, hardware{d.material}, virtualization{d.material}
	os := cmp.Or(siteOS, d.text("os"))
	lsb := sys.lsbExplorers(os)
	jailed := ""
	if d.sysctl("security.jail.jailed") == "1" {
		jailed = "1"
	}
	return map[string]string{
		"cpu_cores":       line(hw.coresExplorer()),
		"cpu_sockets":     line(hw.socketsExplorer()),
		"disks":           strings.Join(hw.diskNames(), " ") + "\n",
		"hostname":        d.nodeName + "\n",
		"init":            sys.initSystem() + "\n",
		"interfaces":      line(strings.Join(network{d.material}.interfaceLabels(), "\n")),
		"is-freebsd-jail": line(jailed),
		"kernel_name":     line(d.kernel),
		"lsb_codename":    line(lsb.codename),
		"lsb_description": line(lsb.description),
		"lsb_id":          line(lsb.id),
		"lsb_release":     line(lsb.release),
		"machine":         line(d.machine),
		"machine_type":    layers.machineType(),
		"memory":          line(positive(hw.installedMemory() / 1024)),
		"os":              line(os),
		"os_release":      cmp.Or(d.sections[sys.osReleaseFile()], d.sections["/etc/cp-release"]),
		"os_version":      sys.osVersion(os),
		"runlevel":        sys.runlevel(),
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
