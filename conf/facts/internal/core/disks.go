package core

import (
	"cmp"
	"slices"
	"strings"

	"cdist/internal/value"
)

func (h hardware) block(name, file string) string { return h.text("/sys/block/" + name + "/" + file) }

// diskNames lists what cdist's explorer does. That asks lsblk where it is
// installed, so lsblk's choice and order are followed there.
func (h hardware) diskNames() []string {
	if h.kernel != "Linux" {
		return h.bsdDiskNames()
	}
	const ramDisk, floppy, loop, cdROM = 1, 2, 7, 11
	major := func(name string) int64 { return number(h.block(name, "dev")) }
	minor := func(name string) int64 { return number(word(strings.Split(h.block(name, "dev"), ":"), 1)) }
	names := slices.DeleteFunc(h.between("/sys/block/", "/dev"), func(name string) bool {
		return slices.Contains([]int64{ramDisk, floppy, cdROM}, major(name))
	})
	if !h.hasCommand("lsblk") {
		return distinct(names)
	}
	names = slices.DeleteFunc(names, func(name string) bool {
		stacked := strings.Contains(h.sections["existing"], "/sys/block/"+name+"/slaves/")
		return stacked || h.block(name, "hidden") == "1" || major(name) == loop && h.block(name, "size") == "0"
	})
	slices.SortFunc(names, func(a, b string) int {
		return cmp.Or(cmp.Compare(major(a), major(b)), cmp.Compare(minor(a), minor(b)))
	})
	return names
}

func (h hardware) bsdDiskNames() []string {
	names := strings.Fields(h.sysctl("kern.disks"))
	for _, entry := range strings.Fields(strings.ReplaceAll(h.sysctl("hw.disknames"), ",", " ")) {
		name, _, _ := strings.Cut(entry, ":")
		if driver := strings.TrimRight(name, "0123456789"); driver == "ld" || driver == "sd" || driver == "wd" {
			names = append(names, name)
		}
	}
	return names
}

func (h hardware) disks() value.Value {
	const sectorSize = 512
	var disks []value.Pair
	for _, name := range h.between("/sys/block/", "/dev") {
		if !h.exists("/sys/block/" + name + "/device") {
			continue
		}
		size := number(h.block(name, "size")) * sectorSize
		disks = append(disks, pair(name, mapping(
			text("model", h.block(name, "device/model")), text("size", humanSize(size)), integer("size_bytes", size),
			text("type", map[string]string{"0": "ssd", "1": "hdd"}[h.block(name, "queue/rotational")]),
			text("vendor", h.block(name, "device/vendor")))))
	}
	return mapping(disks...)
}
