package core

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"cdist/internal/value"
)

// Facts returns the core facts, under Facter's names.
func (d *Dump) Facts() []value.Pair {
	sys, hw, layers := system{d.material}, hardware{d.material}, virtualization{d.material}
	virtual, isVirtual := layers.virtual()
	vendor, product := layers.vendorAndProduct()
	version := cmp.Or(strings.TrimRight(leading(d.kernelRelease, "0123456789."), "."), d.kernelRelease)
	parts := strings.Split(version, ".")
	tree := mapping(
		pair("disks", hw.disks()),
		pair("dmi", mapping(
			pair("bios", mapping(text("vendor", layers.dmi("bios_vendor")), text("version", layers.dmi("bios_version")))),
			text("manufacturer", vendor), pair("product", mapping(text("name", product))))),
		pair("identity", d.identity()),
		pair("is_virtual", value.Bool(isVirtual)),
		text("kernel", d.kernel),
		text("kernelmajversion", strings.Join(parts[:min(2, len(parts))], ".")),
		text("kernelrelease", d.kernelRelease),
		text("kernelversion", strings.Join(parts[:min(3, len(parts))], ".")),
		pair("load_averages", d.loadAverages()),
		pair("memory", hw.memory()),
		pair("networking", network{d.material}.networking()),
		pair("os", sys.operatingSystem()),
		text("path", d.text("path")),
		pair("processors", hw.processors()),
		pair("system_uptime", d.uptime()),
		text("timezone", word(strings.Fields(d.text(dateCommand)), 1)),
		text("virtual", virtual))
	facts := slices.Clone(tree.Pairs())
	for _, legacy := range table("legacy_facts").Pairs() {
		if found, ok := tree.Dig(legacy.Value.Text()); ok {
			facts = append(facts, pair(legacy.Key, found))
		}
	}
	return facts
}

func (d *Dump) identity() value.Value {
	account := func(key string) (id int64, name string, found bool) {
		_, rest, found := strings.Cut(d.text("id"), key+"=")
		if rest, named := strings.CutPrefix(strings.TrimLeft(rest, "0123456789"), "("); named {
			name, _, _ = strings.Cut(rest, ")")
		}
		return number(rest), name, found
	}
	uid, user, found := account("uid")
	if !found {
		return value.Value{}
	}
	gid, group, _ := account("gid")
	return mapping(integer("gid", gid), text("group", group), pair("privileged", value.Bool(uid == 0)),
		integer("uid", uid), text("user", user))
}

func (d *Dump) loadAverages() value.Value {
	loads := strings.Fields(strings.Trim(cmp.Or(d.text("/proc/loadavg"), d.sysctl("vm.loadavg")), "{}"))
	var averages []value.Pair
	for i, period := range []string{"1m", "5m", "15m"} {
		if load := word(loads, i); load != "" && leading(load, "0123456789.") == load {
			averages = append(averages, pair(period, value.Number(load)))
		}
	}
	return mapping(averages...)
}

const dateCommand = "date +%s %Z"

func (d *Dump) uptime() value.Value {
	seconds := number(d.text("/proc/uptime"))
	if boot := number(strings.TrimPrefix(d.sysctl("kern.boottime"), "{ sec = ")); boot > 0 {
		seconds = number(d.text(dateCommand)) - boot
	}
	if seconds <= 0 {
		return value.Value{}
	}
	hours, days := seconds/3600, seconds/86400
	spoken := fmt.Sprintf("%d:%02d hours", hours, seconds/60%60)
	if days == 1 {
		spoken = "1 day"
	} else if days > 1 {
		spoken = fmt.Sprintf("%d days", days)
	}
	return mapping(integer("days", days), integer("hours", hours), integer("seconds", seconds), text("uptime", spoken))
}

// mapping leaves out null values, and is null itself if none remains.
func mapping(pairs ...value.Pair) value.Value {
	pairs = slices.DeleteFunc(pairs, func(p value.Pair) bool { return p.Value.Kind() == value.Null })
	if len(pairs) == 0 {
		return value.Value{}
	}
	return value.Map(pairs...)
}

func pair(key string, v value.Value) value.Pair { return value.Pair{Key: key, Value: v} }

func text(key, content string) value.Pair {
	if content == "" {
		return value.Pair{Key: key}
	}
	return pair(key, value.String(content))
}

func integer(key string, n int64) value.Pair {
	return pair(key, value.Number(strconv.FormatInt(n, 10)))
}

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
