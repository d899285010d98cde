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

// coresExplorer counts as cdist does: distinct core ids, so those of one socket.
func (d *Dump) coresExplorer() string {
	if d.has(cpuInfo) {
		return strconv.Itoa(max(1, len(distinct(d.values(cpuInfo, "core id")))))
	}
	return cmp.Or(d.sysctl("hw.physicalcpu"), d.sysctl("hw.ncpuonline"), d.sysctl("hw.ncpu"))
}

func (d *Dump) socketsExplorer() string {
	if d.has(cpuInfo) {
		return strconv.Itoa(cmp.Or(len(distinct(d.values(cpuInfo, "physical id"))), len(d.values(cpuInfo, "processor"))))
	}
	return d.sysctl("hw.packages")
}

func (d *Dump) processors() value.Value {
	count := cmp.Or(int64(len(d.values(cpuInfo, "processor"))), number(d.value(cpuInfo, "# processors")),
		number(d.sysctl("hw.logicalcpu")), number(d.sysctl("hw.ncpu")))
	sockets := max(1, int64(len(distinct(d.values(cpuInfo, "physical id")))), number(d.sysctl("hw.packages")))
	cores := cmp.Or(number(d.value(cpuInfo, "cpu cores")), number(d.sysctl("hw.physicalcpu"))/sockets,
		number(d.sysctl("kern.smp.cores")), count/sockets)
	if count == 0 || cores == 0 {
		return value.Value{}
	}
	var models []value.Value
	for _, model := range d.values(cpuInfo, "model name") {
		models = append(models, value.String(model))
	}
	if model := cmp.Or(d.sysctl("machdep.cpu.brand_string"), d.sysctl("hw.model")); model != "" {
		const mostProcessors = 8192
		models = slices.Repeat([]value.Value{value.String(model)}, int(min(count, mostProcessors)))
	}
	speed := ""
	if megahertz := number(d.value(cpuInfo, "cpu MHz")); megahertz >= 1000 {
		speed = fmt.Sprintf("%.2f GHz", float64(megahertz)/1000)
	} else if megahertz > 0 {
		speed = fmt.Sprintf("%d.00 MHz", megahertz)
	}
	return mapping(
		integer("cores", cores), integer("count", count), text("isa", cmp.Or(d.text("uname -p"), d.machine)),
		pair("models", value.List(models...)), integer("physicalcount", sockets),
		text("speed", speed), integer("threads", max(1, count/sockets/cores)))
}

// installedMemory includes what the kernel keeps for itself, where that shows.
func (d *Dump) installedMemory() int64 {
	const directory = "/sys/devices/system/memory/"
	blockSize, _ := strconv.ParseInt(d.text(directory+"block_size_bytes"), 16, 64)
	var online int64
	for _, block := range d.between(directory, "/state") {
		if d.text(directory+block+"/state") == "online" {
			online += blockSize
		}
	}
	return cmp.Or(online, number(d.sysctl("hw.realmem")), d.usableMemory())
}

func (d *Dump) memInfo(key string) int64 { return number(d.value("/proc/meminfo", key)) << 10 }

func (d *Dump) usableMemory() int64 {
	return cmp.Or(d.memInfo("MemTotal"), number(d.sysctl("hw.memsize")), number(d.sysctl("hw.physmem64")),
		number(d.sysctl("hw.physmem")), number(d.text("prtconf -m"))<<20)
}

func (d *Dump) availableMemory() int64 {
	switch d.kernel {
	case "Darwin":
		pageSize := number(wordAfter(strings.Fields(d.text("vm_stat")), "of"))
		return number(d.value("vm_stat", "Pages free")) * pageSize
	case "FreeBSD":
		used := number(d.sysctl("vm.stats.vm.v_active_count")) + number(d.sysctl("vm.stats.vm.v_wire_count"))
		return d.usableMemory() - used*number(d.sysctl("hw.pagesize"))
	case "OpenBSD", "NetBSD":
		counters := map[string]int64{}
		for _, counter := range d.lines("vmstat -s") {
			amount, meaning, _ := strings.Cut(strings.TrimSpace(counter), " ")
			counters[meaning] = number(amount)
		}
		return counters["pages free"] * counters["bytes per page"]
	}
	return cmp.Or(d.memInfo("MemAvailable"), d.memInfo("MemFree")+d.memInfo("Buffers")+d.memInfo("Cached"))
}

func (d *Dump) swap() (total, available int64) {
	// Each system words it differently, but the total comes first and the used amount second.
	var amounts []int64
	for _, field := range strings.Fields(d.text("swapctl -sk") + " " + d.sysctl("vm.swapusage")) {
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
	return d.memInfo("SwapTotal"), d.memInfo("SwapFree")
}

func (d *Dump) memory() value.Value {
	return mapping(pair("swap", usage(d.swap())), pair("system", usage(d.usableMemory(), d.availableMemory())))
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
