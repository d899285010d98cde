package filemapper

import (
	"fmt"
	"testing"

	"cdist/internal/testhost"
	"cdist/types/filemapper/internal/ifcfg"
	"cdist/types/filemapper/internal/interfaces"
)

func interfacesLaws() laws {
	return laws{
		use: "interfaces",
		records: []string{
			"auto lo  eth0", "allow-auto eth1 \\\n eth0", "allow-hotplug eth0", "iface lo inet loopback", "source /etc/x/*", "mapping eth2\n script /s",
			"iface eth0 inet static\n  address   10.0.0.1\n  up a \\\n   M\xfcller\n  up b", "iface eth0 inet static inherits t\naddress 10.0.0.2/8",
			"iface eth0 inet6 auto\n\tmtu 1400", "iface eth1 inet static\n address db\n bare",
		},
		foreign: []string{"", "# M\xfcller", "  #iface eth0 inet dhcp \\", "#\x00"},
		wishes: []Wish{
			wish("eth0", "address=10.0.0.2/8", "gateway=10.0.0.9"), wish("eth0", "method=dhcp", "address=", "onboot=false"),
			wish("eth0", "address=fd00::1/64", "onboot=true"), wish("eth0", "method=static", "option=up b", "option=mtu=9000"), wish("eth1", "method=manual", "option="),
		},
		fresh:     []Wish{wish("new", "address=10.1.1.1", "netmask=24", "onboot=true", "option=mtu 1")},
		withValue: func(id, value string) Wish { return wish(id, "method=manual", "option=up "+value) },
		numbered: func(n int) (string, Wish) {
			return fmt.Sprintf("iface e%d inet dhcp", n), wish(fmt.Sprint("e", n), "method=manual", "onboot=true")
		},
	}
}

// ifcfgLaws has no foreign lines, since they go with the file's last record.
func ifcfgLaws() laws {
	const device = "DEVICE=eth0\n"
	return laws{
		use: "ifcfg",
		records: []string{
			device + "# M\xfcller\nBOOTPROTO=\"dhcp\"", device + "IPADDR=10.0.0.1 # main\nPREFIX=24", device + "NETMASK='255.0.0.0'\nONBOOT=no",
			device + "IPV6INIT=yes\nIPV6_PRIVACY=no", device + "UUID=1\nMTU=$x",
		},
		wishes: []Wish{
			wish("eth0", "address=10.0.0.2/16", "gateway=10.0.0.9"), wish("eth0", "method=dhcp", "address=", "netmask=", "onboot=true"),
			wish("eth0", "address=fd00::1", "netmask=64"), wish("eth0", "method=manual", "address=", "option=zone=a b"), wish("eth0", "family=inet6", "method=dhcp", "option="),
		},
		withValue: func(id, value string) Wish { return wish(id, "method=dhcp", "option=ZONE="+value) },
	}
}

func TestInterfacesLaws(t *testing.T)  { interfacesLaws().test(t) }
func FuzzInterfaces(f *testing.F)      { interfacesLaws().fuzz(f) }
func BenchmarkInterfaces(b *testing.B) { interfacesLaws().benchmark(b) }
func TestIfcfgLaws(t *testing.T)       { ifcfgLaws().test(t) }
func FuzzIfcfg(f *testing.F)           { ifcfgLaws().fuzz(f) }

func TestInterfaces(t *testing.T) {
	const four, six = "iface eth0 inet static\n  address  10.0.0.1\n  # c\n  mtu 1400\n", "iface eth0 inet6 auto\n"
	runExamples(t, "interfaces", []example{
		{name: "adds", wish: wish("eth0", "address=10.0.0.1/8", "onboot=true", "option=mtu=9"), after: "auto eth0\niface eth0 inet static\n\taddress 10.0.0.1/8\n\tmtu 9\n", says: "added"},
		{name: "own family", before: six + four, wish: wish("eth0", "address=10.0.0.2", "gateway=10.0.0.9"), after: six + "iface eth0 inet static\n  address  10.0.0.2\n  # c\n  mtu 1400\n  gateway 10.0.0.9\n"},
		{name: "options as a whole", before: four, wish: wish("eth0", "option=up x"), after: "iface eth0 inet static\n  address  10.0.0.1\n  # c\n  up x\n"},
		{name: "shared auto line", before: "auto lo eth0\n" + six, wish: wish("eth0", "family=inet6", "onboot=false"), after: "auto lo\n" + six},
		{name: "auto stays for the other family", before: "auto eth0\n" + four + six, wish: absent(wish("eth0")), after: "auto eth0\n  # c\n" + six},
		{name: "no new continuation", before: "auto a\\ eth0\n" + six, wish: absent(wish("eth0", "family=inet6")), after: "auto a\\ \n"},
		{name: "bad address", wish: wish("eth0", "address=10.0.0.256"), refused: "not an IP address"},
		{name: "bad mask", wish: wish("eth0", "netmask=255.0.255.0"), refused: "--netmask"},
		{name: "wrong family", wish: wish("eth0", "gateway=::1"), refused: "family inet"},
		{name: "option is a stanza", wish: wish("eth0", "option=auto eth1"), refused: "--option"},
		{name: "open continuation", before: "auto lo \\\n", wish: wish("eth0", "method=dhcp"), refused: "/etc/f:1:"},
	})
}

func TestInterfacesFollowSource(t *testing.T) {
	const part, main = "/etc/network/d/eth0", interfaces.MainFile
	tree := []string{main, "auto eth0\nsource-directory d\n", part + ".bak", "iface eth1 inet dhcp\n", part, "iface eth0 inet dhcp\nsource ../interfaces\n"}
	runTreeExamples(t, "network", []treeExample{
		{name: "in place", before: tree, wish: wish("eth0", "method=manual"), changed: []string{part, "iface eth0 inet manual\nsource ../interfaces\n"}},
		{name: "joins its family", before: tree, wish: wish("eth0", "family=inet6", "method=auto"), changed: []string{part, tree[5] + "iface eth0 inet6 auto\n"}},
		{name: "not sourced", before: tree, wish: wish("eth1", "method=dhcp"), changed: []string{main, tree[1] + "iface eth1 inet dhcp\n"}},
		{name: "auto elsewhere", before: tree, wish: wish("eth0", "onboot=false", "state=present"), changed: []string{main, "source-directory d\n"}},
		{name: "absent", before: tree, wish: wish("eth0", "state=absent"), changed: []string{main, "source-directory d\n", part, "source ../interfaces\n"}},
	})
}

func TestInterfacesSuitIfquery(t *testing.T) {
	testhost.Need(t, "/usr/sbin/ifquery")
	output := programReads(t, "interfaces", "auto lo eth0\niface eth0 inet dhcp\n up a \\\n b",
		`ifquery -i "$1" --state-dir "${1%/*}" eth0; ifquery -i "$1" --state-dir "${1%/*}" --list | xargs`,
		wish("eth0", "method=static", "address=10.0.0.2/8", "onboot=false"), wish("eth0", "address=fd00::1/64"), wish("eth1", "method=dhcp", "onboot=true"))
	wantLines(t, output, "address: 10.0.0.2", "netmask: 255.0.0.0", "up: a  b", "address: fd00::1", "lo eth1")
}

func TestIfcfg(t *testing.T) {
	const file, other = ifcfg.Directory + "/ifcfg-eth0", ifcfg.Directory + "/ifcfg-Wired"
	const static = "# c\nUUID=1\nBOOTPROTO=static\nIPADDR=\"10.0.0.1\"\nPREFIX=8\nMTU=1\n"
	runTreeExamples(t, "ifcfg", []treeExample{
		{
			name: "backups are ignored", before: []string{file + ".bak", "DEVICE=eth0\n", file + "~", "DEVICE=eth0\n"}, wish: wish("eth0", "address=10.0.0.1/24", "onboot=true"),
			changed: []string{file, "DEVICE=eth0\nBOOTPROTO=none\nIPADDR=10.0.0.1\nNETMASK=255.255.255.0\nONBOOT=yes\n"},
		},
		{name: "found by DEVICE", before: []string{other, "DEVICE=eth0\n"}, wish: wish("eth0", "method=dhcp"), changed: []string{other, "DEVICE=eth0\nBOOTPROTO=dhcp\n"}},
		{name: "other spelling", before: []string{file, static}, wish: wish("eth0", "method=static", "netmask=255.0.0.0", "onboot=true", "option=mtu 1")},
		{
			name: "keeps PREFIX and UUID", before: []string{file, static}, wish: wish("eth0", "address=10.0.0.2/16", "option="),
			changed: []string{file, "# c\nUUID=1\nBOOTPROTO=static\nIPADDR=\"10.0.0.2\"\nPREFIX=16\n"},
		},
		{name: "one family goes", before: []string{file, static + "IPV6INIT=yes\nIPV6ADDR=::2\n"}, wish: absent(wish("eth0", "family=inet6")), changed: []string{file, static}},
		{name: "the file goes", before: []string{file, static}, wish: absent(wish("eth0")), changed: []string{file, ""}},
		{name: "file of another", before: []string{file, "DEVICE=eth1\n"}, wish: wish("eth0", "method=dhcp"), refused: "configures eth1"},
		{name: "unknown method", wish: wish("eth0", "method=ppp"), refused: "choose one of"},
	})
}
