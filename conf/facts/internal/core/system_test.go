package core

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"cdist/internal/value"
)

// Each case is a system's files under /etc, as NAME:CONTENT with ; for a newline.
func TestLinuxFamilies(t *testing.T) {
	for want, files := range map[string][]string{
		"debian|12.11|Debian|Debian|12|amd64":            {"os-release:ID=debian", "debian_version:12.11"},
		"debian|12.99|Debian|Debian|trixie/sid|amd64":    {"os-release:ID=debian", "debian_version:trixie/sid"},
		"debian|11.7|Raspbian|Debian|11|amd64":           {"os-release:ID=raspbian;ID_LIKE=debian", "debian_version:11.7"},
		"devuan|3.99|Devuan|Debian|chimaera/ceres|amd64": {"os-release:ID=devuan", "debian_version:x", "devuan_version:chimaera/ceres"},
		"ubuntu|24.04|Ubuntu|Debian|24.04|amd64": {
			`os-release:ID=ubuntu;VERSION_ID="24.04"`, "debian_version:trixie/sid", "lsb-release:DISTRIB_ID=Ubuntu"},
		"redhat|Rocky Linux release 9.4 (Blue Onyx)|Rocky|RedHat|9|x86_64": {
			`os-release:ID="rocky";ID_LIKE="rhel centos fedora"`, "redhat-release:Rocky Linux release 9.4 (Blue Onyx)"},
		"centos|CentOS release 6.10 (Final)|CentOS|RedHat|6|x86_64": {"redhat-release:CentOS release 6.10 (Final)"},
		"fedora|Fedora release 40 (Forty)|Fedora|RedHat|40|x86_64": {
			"os-release:ID=fedora", "redhat-release:Fedora release 40 (Forty)", "fedora-release:Fedora release 40 (Forty)"},
		"amazon|Amazon Linux release 2 (Karoo)|Amazon|RedHat|2|x86_64": {
			`os-release:ID="amzn";VERSION_ID="2"`, "system-release:Amazon Linux release 2 (Karoo)"},
		`suse|ID="opensuse-leap"|openSUSE|Suse|15|x86_64`: {`os-release:ID="opensuse-leap";ID_LIKE="suse opensuse";VERSION_ID="15.6"`},
		"archlinux||Archlinux|Archlinux|6|x86_64":         {"os-release:ID=arch", "arch-release:"},
		"alpine|3.20.1|Alpine|Alpine|3|x86_64":            {"os-release:ID=alpine", "alpine-release:3.20.1"},
		"gentoo|Gentoo Base System release 2.15|Gentoo|Gentoo|2|amd64": {
			"os-release:ID='gentoo'", "gentoo-release:Gentoo Base System release 2.15"},
		"openwrt|r23809|OpenWrt|OpenWrt|23|x86_64": {`os-release:ID="openwrt";VERSION_ID="23.05.3"`, "openwrt_version:r23809"},
		"void||Void|Void|6|x86_64":                 {`os-release:ID="void"`},
		"unknown||Linux|Linux|6|x86_64":            {},
	} {
		root := t.TempDir()
		if err := os.Mkdir(root+"/etc", 0o700); err != nil {
			t.Fatal(err)
		}
		sections := "==> uname <==\nLinux box 6.9.1-1 x86_64\n"
		for _, file := range files {
			name, content, _ := strings.Cut(strings.ReplaceAll(file, ";", "\n"), ":")
			if err := os.WriteFile(filepath.Join(root, "etc", name), []byte(content), 0o600); err != nil {
				t.Fatal(err)
			}
			sections += "==> /etc/" + name + " <==\n" + content + "\n"
		}
		name, err := exec.Command("sh", "-ec", osFunctions+"cdist_sysroot=$0; cdist_os Linux", root).Output()
		if err != nil {
			t.Fatal(err)
		}
		dump, err := Parse([]byte(framed(sections + "==> os <==\n" + string(name))))
		if err != nil {
			t.Fatal(err)
		}
		version, _, _ := strings.Cut(dump.Explorers("")["os_version"], "\n")
		got := dump.text("os") + "|" + version
		for _, fact := range []string{"os.name", "os.family", "os.release.major", "os.architecture"} {
			found, _ := value.Map(dump.Facts()...).Dig(fact)
			got += "|" + found.Text()
		}
		if got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}
