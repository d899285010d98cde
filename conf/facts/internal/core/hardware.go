package core

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"cdist/internal/value"
)

const cpuInfo = "/proc/cpuinfo"

// hardware derives processors, memory and disks.
type hardware struct{ *material }

// coresExplorer counts as cdist does: distinct core ids, so those of one socket.
func (h hardware) coresExplorer() string {
	if h.has(cpuInfo) {
		return strconv.Itoa(max(1, len(distinct(h.values(cpuInfo, "core id")))))
	}
	return cmp.Or(h.sysctl("hw.physicalcpu"), h.sysctl("hw.ncpuonline"), h.sysctl("hw.ncpu"))
}

func (h hardware) socketsExplorer() string {
	if h.has(cpuInfo) {
		return strconv.Itoa(cmp.Or(len(distinct(h.values(cpuInfo, "physical id"))), len(h.values(cpuInfo, "processor"))))
	}
	return h.sysctl("hw.packages")
}

func (h hardware) processors() value.Value {
	count := cmp.Or(int64(len(h.values(cpuInfo, "processor"))), number(h.value(cpuInfo, "# processors")),
		number(h.sysctl("hw.logicalcpu")), number(h.sysctl("hw.ncpu")))
	sockets := max(1, int64(len(distinct(h.values(cpuInfo, "physical id")))), number(h.sysctl("hw.packages")))
	cores := cmp.Or(number(h.value(cpuInfo, "cpu cores")), number(h.sysctl("hw.physicalcpu"))/sockets,
		number(h.sysctl("kern.smp.cores")), count/sockets)
	if count == 0 || cores == 0 {
		return value.Value{}
	}
	models := h.values(cpuInfo, "model name")
	if model := cmp.Or(h.sysctl("machdep.cpu.brand_string"), h.sysctl("hw.model")); model != "" {
		const mostProcessors = 8192
		models = slices.Repeat([]string{model}, int(min(count, mostProcessors)))
	}
	speed := ""
	if megahertz := number(h.value(cpuInfo, "cpu MHz")); megahertz >= 1000 {
		speed = fmt.Sprintf("%.2f GHz", float64(megahertz)/1000)
	} else if megahertz > 0 {
		speed = fmt.Sprintf("%d.00 MHz", megahertz)
	}
	return mapping(
		integer("cores", cores), integer("count", count), text("isa", cmp.Or(h.text("uname -p"), h.machine)),
		pair("models", value.Strings(models...)), integer("physicalcount", sockets),
		text("speed", speed), integer("threads", max(1, count/sockets/cores)))
}

// installedMemory includes what the kernel keeps for itself, where that shows.
func (h hardware) installedMemory() int64 {
	const directory = "/sys/devices/system/memory/"
	blockSize, _ := strconv.ParseInt(h.text(directory+"block_size_bytes"), 16, 64)
	var online int64
	for _, block := range h.between(directory, "/state") {
		if h.text(directory+block+"/state") == "online" {
			online += blockSize
		}
	}
	return cmp.Or(online, number(h.sysctl("hw.realmem")), h.usableMemory())
}

func (h hardware) memInfo(key string) int64 { return number(h.value("/proc/meminfo", key)) << 10 }

func (h hardware) usableMemory() int64 {
	return cmp.Or(h.memInfo("MemTotal"), number(h.sysctl("hw.memsize")), number(h.sysctl("hw.physmem64")),
		number(h.sysctl("hw.physmem")), number(h.text("prtconf -m"))<<20)
}

func (h hardware) availableMemory() int64 {
	switch h.kernel {
	case "Darwin":
		pageSize := number(wordAfter(strings.Fields(h.text("vm_stat")), "of"))
		return number(h.value("vm_stat", "Pages free")) * pageSize
	case "FreeBSD":
		used := number(h.sysctl("vm.stats.vm.v_active_count")) + number(h.sysctl("vm.stats.vm.v_wire_count"))
		return h.usableMemory() - used*number(h.sysctl("hw.pagesize"))
	case "OpenBSD", "NetBSD":
		counters := map[string]int64{}
		for _, counter := range h.lines("vmstat -s") {
			amount, meaning, _ := strings.Cut(strings.TrimSpace(counter), " ")
			counters[meaning] = number(amount)
		}
		return counters["pages free"] * counters["bytes per page"]
	}
	return cmp.Or(h.memInfo("MemAvailable"), h.memInfo("MemFree")+h.memInfo("Buffers")+h.memInfo("Cached"))
}

func (h hardware) swap() (total, available int64) {
	// Each system words it differently, but the total comes first and the used amount second.
	var amounts []int64
	for _, field := range strings.Fields(h.text("swapctl -sk") + " " + h.sysctl("vm.swapusage")) {
		digits, megabytes := strings.CutSuffix(field, "M")
		amount, err := strconv.ParseFloat(digits, 64)
		if megabytes {
			amount *= 1024
		}
		if err == nil {
			amounts = append(amounts, int64(amount*1024))
		}
	}
	if len(amounts) >= 2 {
		return amounts[0], amounts[0] - amounts[1]
	}
	return h.memInfo("SwapTotal"), h.memInfo("SwapFree")
}

func (h hardware) memory() value.Value {
	return mapping(pair("swap", usage(h.swap())), pair("system", usage(h.usableMemory(), h.availableMemory())))
}

func usage(total, available int64) value.Value {
	if total <= 0 {
		return value.Value{}
	}
	used := total - available
	return mapping(
		text("available", humanSize(available)), integer("available_bytes", available),
		text("capacity", fmt.Sprintf("%.2f%%", 100*float64(used)/float64(total))),
		text("total", humanSize(total)), integer("total_bytes", total),
		text("used", humanSize(used)), integer("used_bytes", used))
}

func humanSize(bytes int64) string {
	if bytes < 1024 {
		return fmt.Sprintf("%d bytes", bytes)
	}
	size, unit := float64(bytes)/1024, 0
	for ; size >= 1023.995; unit++ {
		size /= 1024
	}
	return fmt.Sprintf("%.2f %ciB", size, "KMGTPE"[unit])
}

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
