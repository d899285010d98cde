package core

import (
	"path"
	"strings"
)

// initSystem names process 1. Many call themselves "init", and are told apart
// by what they leave in the file system.
func (d *Dump) initSystem() string {
	switch d.kernel {
	case "Darwin":
		return "launchd"
	case "SunOS":
		return "smf"
	case "FreeBSD", "NetBSD", "OpenBSD", "DragonFly":
		return "init"
	}
	name := ""
	if program := d.text("init"); program != "" {
		name = path.Base(program)
	} else if d.hasCommand("pgrep") || d.exists("/run/systemd/system") {
		name = d.text("/proc/1/comm")
	}
	stacked := ""
	if d.exists("/run/openrc/softlevel") {
		stacked = "+openrc"
	}
	upstart := strings.Contains(d.text("initctl version"), "(upstart ")
	switch {
	case name == "busybox":
		return "busybox-init" + stacked
	case name != "init":
		return name
	case d.exists("/run/systemd/system"):
		return "systemd"
	case d.text("sysvinit") != "":
		return "sysvinit" + stacked
	case upstart && d.exists("/etc/event.d") && !d.exists("/etc/init"):
		return "upstart-legacy"
	case upstart:
		return "upstart"
	case d.exists("/run/runit"):
		return "runit"
	case d.exists("/sbin/procd"):
		return "procd"
	}
	return name
}

func (d *Dump) runlevel() string {
	switch {
	case d.has("runlevel") && d.text("runlevel") != "":
		return word(strings.Fields(d.text("runlevel")), 1) + "\n"
	case d.has("runlevel"), !d.hasCommand("runlevel"), d.has("chroot"):
		return ""
	}
	return wordAfter(strings.Fields(d.text("who -r")), "run-level") + "\n"
}
