package core

import (
	"cmp"
	"slices"
	"strings"
)

// unnamed stands for a container or hypervisor that shows but gives no name.
const unnamed = "other"

// virtualization derives the chroot, container and hypervisor, and reads the firmware.
type virtualization struct{ *material }

// machineType gives the innermost layer's kind, then a line for each layer.
func (v virtualization) machineType() string {
	var kinds, details []string
	layer := func(kind, noun, preposition, name string) {
		kinds = append(kinds, kind)
		if name != unnamed {
			noun += " " + preposition + " " + name
		}
		details = append(details, noun+"\n")
	}
	if v.inChroot() {
		layer("chroot", "chroot", "at", cmp.Or(v.chrootDirectory(), unnamed))
	}
	if engine := v.container(); engine != "" {
		layer("container", "container", "on", engine)
	}
	if hypervisor := v.hypervisor(); hypervisor != "" {
		layer("virtual machine", "virtual", "by", hypervisor)
	}
	return cmp.Or(word(kinds, 0), "physical") + "\n" + strings.Join(details, "")
}

// inChroot falls back on the mounts for a user who may not see process 1's root.
func (v virtualization) inChroot() bool { return v.has("chroot") || v.chrootDirectory() != "" }

// chrootDirectory compares where process 1 and the probe see the same mount.
func (v virtualization) chrootDirectory() string {
	outside := map[string]string{}
	for _, mount := range v.lines("/proc/1/mountinfo") {
		fields := strings.Fields(mount)
		outside[word(fields, 0)] = word(fields, 4)
	}
	var roots []string
	for _, mount := range v.lines("/proc/self/mountinfo") {
		fields := strings.Fields(mount)
		roots = append(roots, strings.TrimSuffix(outside[word(fields, 0)], word(fields, 4)))
	}
	return word(distinct(roots), 0)
}

func (v virtualization) container() string {
	declared := cmp.Or(v.text("/run/systemd/container"), v.variable("container", "container"))
	groups := v.sections["/proc/self/cgroup"]
	switch {
	case declared == "systemd-nspawn":
		return "systemd_nspawn"
	case slices.Contains([]string{"lxc", "lxc-libvirt", "podman", "docker", "rkt", "wsl", "proot", "pouch"}, declared):
		return declared
	case v.exists("/run/.containerenv"), strings.Contains(groups, "/libpod-"):
		return "podman"
	case v.exists("/.dockerenv"), v.exists("/run/.dockerenv"), v.exists("/.dockerinit"), strings.Contains(groups, ":/docker/"):
		return "docker"
	case v.exists("/proc/vz") && !v.exists("/proc/bc"):
		return "openvz"
	case strings.Contains(strings.ToLower(v.kernelRelease), "microsoft"), strings.Contains(v.kernelRelease, "WSL"):
		return "wsl"
	case v.exists("/var/.cagefs"):
		return "cagefs"
	case v.sysctl("security.jail.jailed") == "1":
		return "jail"
	case v.text("zonename") != "" && v.text("zonename") != "global":
		return "zone"
	case declared != "":
		return unnamed
	}
	return ""
}

// hypervisor gives cdist's name for it, from the most reliable witness.
func (v virtualization) hypervisor() string {
	reported := strings.ToLower(cmp.Or(v.systemdHypervisor(), v.sysctl("kern.vm_guest"), v.sysctl("machdep.hypervisor")))
	generic := reported == "vm-other" || reported == "generic"
	if reported != "" && reported != "none" && !generic {
		return cmp.Or(translate("reported_hypervisor", reported), reported)
	}
	if v.xenControlDomain() {
		return ""
	}
	tree := v.sections["/proc/device-tree/hypervisor/compatible"]
	model := " " + cmp.Or(v.value("/proc/cpuinfo", "model name"), v.sysctl("hw.model")) + " "
	switch firmware := v.firmwareHypervisor(); {
	case v.exists("/proc/xen"), v.text("/sys/hypervisor/type") == "xen", v.dmi("sys_vendor") == "Xen", strings.Contains(tree, "xen"):
		return "xen"
	case strings.Contains(tree, "vmware"):
		return "vmware"
	case strings.Contains(tree, "linux,kvm"):
		return "kvm-spapr"
	case firmware != "":
		return firmware
	case strings.Contains(v.sections["/proc/sysinfo"], "Control Program: KVM/Linux"):
		return "kvm-s390"
	case strings.Contains(v.sections["/proc/sysinfo"], "Control Program: z/VM"):
		return "zvm"
	case v.value("/proc/cpuinfo", "vendor_id") == "User Mode Linux":
		return "uml"
	case strings.Contains(model, " KVM "):
		return "kvm"
	case strings.Contains(model, " QEMU "):
		return "qemu"
	case generic, v.sysctl("kern.hv_vmm_present") == "1",
		slices.Contains(strings.Fields(v.value("/proc/cpuinfo", "flags")), "hypervisor"):
		return unnamed
	}
	return ""
}

// systemdHypervisor gives the answer of systemd-detect-virt, which cdist trusts
// most. The probe runs it only where firmware and clock cannot foretell that.
func (v virtualization) systemdHypervisor() string {
	if v.has("systemd-detect-virt") || !v.hasCommand("systemd-detect-virt") {
		return v.text("systemd-detect-virt")
	}
	switch firmware := v.firmwareHypervisor(); {
	case firmware == "aws-ec2":
		return "amazon"
	case firmware != "virtualbox" && firmware != "parallels" && v.hasKVMClock():
		return "kvm"
	}
	return ""
}

func (v virtualization) hasKVMClock() bool { return strings.Contains(v.text("clocks"), "kvm-clock") }

func (v virtualization) xenControlDomain() bool {
	return strings.Contains(v.sections["/proc/xen/capabilities"], "control_d")
}

func (v virtualization) dmi(field string) string { return v.text("/sys/class/dmi/id/" + field) }

func (v virtualization) vendorAndProduct() (vendor, product string) {
	return cmp.Or(v.dmi("sys_vendor"), v.sysctl("hw.vendor"), v.sysctl("machdep.dmi.system-vendor")),
		cmp.Or(v.dmi("product_name"), v.sysctl("hw.product"), v.sysctl("machdep.dmi.system-product"))
}

func (v virtualization) firmwareHypervisor() string {
	vendor, product := v.vendorAndProduct()
	if strings.HasSuffix(product, ".metal") {
		return ""
	}
	for _, text := range []string{product, vendor, v.dmi("bios_vendor")} {
		for _, sign := range table("firmware_hypervisor").Pairs() {
			if strings.HasPrefix(text, sign.Key) {
				return sign.Value.Text()
			}
		}
	}
	return ""
}

// virtual gives Facter's name for the innermost layer.
func (v virtualization) virtual() (name string, isVirtual bool) {
	if engine := v.container(); engine != "" {
		return cmp.Or(map[string]string{"openvz": "openvzve", "lxc-libvirt": "lxc", unnamed: "container_other"}[engine], engine), true
	}
	if v.xenControlDomain() {
		return "xen0", false
	}
	hypervisor := v.hypervisor()
	if hypervisor == "" {
		return "physical", false
	} else if hypervisor == unnamed && v.hasKVMClock() {
		return "kvm", true
	}
	if _, product := v.vendorAndProduct(); product == "Google Compute Engine" {
		return "gce", true
	} else if product == "HVM domU" {
		return "xenhvm", true
	}
	return cmp.Or(translate("facter_hypervisor", hypervisor), hypervisor), true
}
