package core

import (
	"cmp"
	"slices"
	"strings"
)

// unnamed stands for a container or hypervisor that shows but gives no name.
const unnamed = "other"

// machineType gives the innermost layer's kind, then a line for each layer.
func (d *Dump) machineType() string {
	var kinds, details []string
	layer := func(kind, noun, preposition, name string) {
		kinds = append(kinds, kind)
		if name != unnamed {
			noun += " " + preposition + " " + name
		}
		details = append(details, noun+"\n")
	}
	if d.inChroot() {
		layer("chroot", "chroot", "at", cmp.Or(d.chrootDirectory(), unnamed))
	}
	if engine := d.container(); engine != "" {
		layer("container", "container", "on", engine)
	}
	if hypervisor := d.hypervisor(); hypervisor != "" {
		layer("virtual machine", "virtual", "by", hypervisor)
	}
	return cmp.Or(word(kinds, 0), "physical") + "\n" + strings.Join(details, "")
}

// inChroot falls back on the mounts for a user who may not see process 1's root.
func (d *Dump) inChroot() bool { return d.has("chroot") || d.chrootDirectory() != "" }

// chrootDirectory compares where process 1 and the probe see the same mount.
func (d *Dump) chrootDirectory() string {
	outside := map[string]string{}
	for _, mount := range d.lines("/proc/1/mountinfo") {
		fields := strings.Fields(mount)
		outside[word(fields, 0)] = word(fields, 4)
	}
	var roots []string
	for _, mount := range d.lines("/proc/self/mountinfo") {
		fields := strings.Fields(mount)
		roots = append(roots, strings.TrimSuffix(outside[word(fields, 0)], word(fields, 4)))
	}
	return word(distinct(roots), 0)
}

func (d *Dump) container() string {
	declared := cmp.Or(d.text("/run/systemd/container"), d.variable("container", "container"))
	groups := d.sections["/proc/self/cgroup"]
	switch {
	case declared == "systemd-nspawn":
		return "systemd_nspawn"
	case slices.Contains([]string{"lxc", "lxc-libvirt", "podman", "docker", "rkt", "wsl", "proot", "pouch"}, declared):
		return declared
	case d.exists("/run/.containerenv"), strings.Contains(groups, "/libpod-"):
		return "podman"
	case d.exists("/.dockerenv"), d.exists("/run/.dockerenv"), d.exists("/.dockerinit"), strings.Contains(groups, ":/docker/"):
		return "docker"
	case d.exists("/proc/vz") && !d.exists("/proc/bc"):
		return "openvz"
	case strings.Contains(strings.ToLower(d.kernelRelease), "microsoft"), strings.Contains(d.kernelRelease, "WSL"):
		return "wsl"
	case d.exists("/var/.cagefs"):
		return "cagefs"
	case d.sysctl("security.jail.jailed") == "1":
		return "jail"
	case d.text("zonename") != "" && d.text("zonename") != "global":
		return "zone"
	case declared != "":
		return unnamed
	}
	return ""
}

// hypervisor gives cdist's name for it, from the most reliable witness.
func (d *Dump) hypervisor() string {
	reported := strings.ToLower(cmp.Or(d.systemdHypervisor(), d.sysctl("kern.vm_guest"), d.sysctl("machdep.hypervisor")))
	generic := reported == "vm-other" || reported == "generic"
	if reported != "" && reported != "none" && !generic {
		return cmp.Or(map[string]string{
			"amazon": "aws", "bochs": "kvm", "microsoft": "hyperv", "hv": "hyperv", "hyper-v": "hyperv",
			"oracle": "virtualbox", "vbox": "virtualbox", "xenhvm": "xen-hvm", "xenpv": "xen-pv",
			"xenpvh": "xen-pv", "xenpvhvm": "xen-pv",
		}[reported], reported)
	}
	if d.xenControlDomain() {
		return ""
	}
	tree := d.sections["/proc/device-tree/hypervisor/compatible"]
	model := " " + cmp.Or(d.value("/proc/cpuinfo", "model name"), d.sysctl("hw.model")) + " "
	switch firmware := d.firmwareHypervisor(); {
	case d.exists("/proc/xen"), d.text("/sys/hypervisor/type") == "xen", d.dmi("sys_vendor") == "Xen", strings.Contains(tree, "xen"):
		return "xen"
	case strings.Contains(tree, "vmware"):
		return "vmware"
	case strings.Contains(tree, "linux,kvm"):
		return "kvm-spapr"
	case firmware != "":
		return firmware
	case strings.Contains(d.sections["/proc/sysinfo"], "Control Program: KVM/Linux"):
		return "kvm-s390"
	case strings.Contains(d.sections["/proc/sysinfo"], "Control Program: z/VM"):
		return "zvm"
	case d.value("/proc/cpuinfo", "vendor_id") == "User Mode Linux":
		return "uml"
	case strings.Contains(model, " KVM "):
		return "kvm"
	case strings.Contains(model, " QEMU "):
		return "qemu"
	case generic, d.sysctl("kern.hv_vmm_present") == "1",
		slices.Contains(strings.Fields(d.value("/proc/cpuinfo", "flags")), "hypervisor"):
		return unnamed
	}
	return ""
}

// systemdHypervisor gives the answer of systemd-detect-virt, which cdist trusts
// most. The probe runs it only where firmware and clock cannot foretell that.
func (d *Dump) systemdHypervisor() string {
	if d.has("systemd-detect-virt") || !d.hasCommand("systemd-detect-virt") {
		return d.text("systemd-detect-virt")
	}
	switch firmware := d.firmwareHypervisor(); {
	case firmware == "aws-ec2":
		return "amazon"
	case firmware != "virtualbox" && firmware != "parallels" && d.hasKVMClock():
		return "kvm"
	}
	return ""
}

func (d *Dump) hasKVMClock() bool { return strings.Contains(d.text("clocks"), "kvm-clock") }

func (d *Dump) xenControlDomain() bool {
	return strings.Contains(d.sections["/proc/xen/capabilities"], "control_d")
}

func (d *Dump) dmi(field string) string { return d.text("/sys/class/dmi/id/" + field) }

func (d *Dump) vendorAndProduct() (vendor, product string) {
	return cmp.Or(d.dmi("sys_vendor"), d.sysctl("hw.vendor"), d.sysctl("machdep.dmi.system-vendor")),
		cmp.Or(d.dmi("product_name"), d.sysctl("hw.product"), d.sysctl("machdep.dmi.system-product"))
}

func (d *Dump) firmwareHypervisor() string {
	vendor, product := d.vendorAndProduct()
	if strings.HasSuffix(product, ".metal") {
		return ""
	}
	signs := [][2]string{
		{"BHYVE", "bhyve"}, {"Google Compute Engine", "gce"}, {"RHEV", "rhev"}, {"KVM", "kvm"}, {"Bochs", "kvm"},
		{"Parallels", "parallels"}, {"VirtualBox", "virtualbox"}, {"innotek", "virtualbox"}, {"VMware", "vmware"},
		{"Alibaba Cloud ECS", "alibaba-ecs"}, {"Alibaba", "alibaba"}, {"Amazon EC2", "aws-ec2"},
		{"SmartDC HVM", "kvm-smartdc_hvm"}, {"Virtual Machine", "hyperv"}, {"AHV", "nutanix_ahv"},
		{"oVirt", "ovirt"}, {"QEMU", "qemu"}, {"VMM", "openbsd_vmm"},
	}
	for _, text := range []string{product, vendor, d.dmi("bios_vendor")} {
		for _, sign := range signs {
			if strings.HasPrefix(text, sign[0]) {
				return sign[1]
			}
		}
	}
	return ""
}

// virtual gives Facter's name for the innermost layer.
func (d *Dump) virtual() (name string, isVirtual bool) {
	if engine := d.container(); engine != "" {
		return cmp.Or(map[string]string{"openvz": "openvzve", "lxc-libvirt": "lxc", unnamed: "container_other"}[engine], engine), true
	}
	if d.xenControlDomain() {
		return "xen0", false
	}
	hypervisor := d.hypervisor()
	if hypervisor == "" {
		return "physical", false
	} else if hypervisor == unnamed && d.hasKVMClock() {
		return "kvm", true
	}
	if _, product := d.vendorAndProduct(); product == "Google Compute Engine" {
		return "gce", true
	} else if product == "HVM domU" {
		return "xenhvm", true
	}
	return cmp.Or(map[string]string{
		"qemu": "kvm", "aws": "kvm", "aws-ec2": "kvm", "alibaba": "kvm", "alibaba-ecs": "kvm", "nutanix_ahv": "kvm",
		"kvm-spapr": "kvm", "kvm-s390": "kvm", "kvm-smartdc_hvm": "kvm", "xen": "xenu", "xen-pv": "xenu",
		"xen-hvm": "xenhvm", "openbsd_vmm": "vmm", "zvm": "zlinux", unnamed: "virtual",
	}[hypervisor], hypervisor), true
}
