package core

import (
	"cmp"
	"slices"
	"strings"

	"cdist/internal/value"
)

func (d *Dump) block(name, file string) string { return d.text("/sys/block/" + name + "/" + file) }

// diskNames lists what cdist's explorer does. That asks lsblk where it is
// installed, so lsblk's choice and order are followed there.
func (d *Dump) diskNames() []string {
	if d.kernel != "Linux" {
		return d.bsdDiskNames()
	}
	const ramDisk, floppy, loop, cdROM = 1, 2, 7, 11
	major := func(name string) int64 { return number(d.block(name, "dev")) }
	minor := func(name string) int64 { return number(word(strings.Split(d.block(name, "dev"), ":"), 1)) }
	names := slices.DeleteFunc(d.between("/sys/block/", "/dev"), func(name string) bool {
		return slices.Contains([]int64{ramDisk, floppy, cdROM}, major(name))
	})
	if !d.hasCommand("lsblk") {
		return distinct(names)
	}
	names = slices.DeleteFunc(names, func(name string) bool {
		stacked := strings.Contains(d.sections["existing"], "/sys/block/"+name+"/slaves/")
		return stacked || d.block(name, "hidden") == "1" || major(name) == loop && d.block(name, "size") == "0"
	})
	slices.SortFunc(names, func(a, b string) int {
		return cmp.Or(cmp.Compare(major(a), major(b)), cmp.Compare(minor(a), minor(b)))
	})
	return names
}

func (d *Dump) bsdDiskNames() []string {
	names := strings.Fields(d.sysctl("kern.disks"))
	for _, entry := range strings.Fields(strings.ReplaceAll(d.sysctl("hw.disknames"), ",", " ")) {
		name, _, _ := strings.Cut(entry, ":")
		if driver := strings.TrimRight(name, "0123456789"); driver == "ld" || driver == "sd" || driver == "wd" {
			names = append(names, name)
		}
	}
	return names
}

func (d *Dump) disks() value.Value {
	const sectorSize = 512
	var disks []value.Pair
	for _, name := range d.between("/sys/block/", "/dev") {
		if !d.exists("/sys/block/" + name + "/device") {
			continue
		}
		size := number(d.block(name, "size")) * sectorSize
		disks = append(disks, pair(name, mapping(
			text("model", d.block(name, "device/model")), text("size", humanSize(size)), integer("size_bytes", size),
			text("type", map[string]string{"0": "ssd", "1": "hdd"}[d.block(name, "queue/rotational")]),
			text("vendor", d.block(name, "device/vendor")))))
	}
	return mapping(disks...)
}
