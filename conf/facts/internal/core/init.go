package core

import (
	"path"
	"strings"
)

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
