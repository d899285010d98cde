package core

import (
	"encoding/binary"
	"encoding/hex"
	"maps"
	"math/bits"
	"net/netip"
	"slices"
	"strconv"
	"strings"
)

// link is a network interface. Its label may name a parent, as in eth0.7@eth0.
type link struct {
	label, mac string
	mtu        int64
	addresses  []netip.Prefix
}

func (l link) name() string {
	name, _, _ := strings.Cut(l.label, "@")
	return name
}

func (n network) links() []link {
	for _, command := range []string{"ip addr", "ifconfig -a"} {
		if n.has(command) {
			return parseLinks(n.lines(command))
		}
	}
	return n.kernelLinks()
}

func (n network) interfaceLabels() []string {
	var labels []string
	for _, l := range n.links() {
		labels = append(labels, l.label)
	}
	return distinct(labels)
}

// parseLinks reads ip's and every ifconfig's listing: all have a heading per
// interface, then indented lines of keywords and values.
func parseLinks(lines []string) []link {
	var links []link
	for _, line := range lines {
		words := strings.Fields(strings.NewReplacer("addr:", " ", "Mask:", "netmask ", "MTU:", "mtu ").Replace(line))
		if len(words) < 2 {
			continue
		}
		if line[0] != ' ' && line[0] != '\t' {
			label := words[0]
			if strings.TrimLeft(label, "0123456789") == ":" {
				label = words[1]
			}
			links = append(links, link{label: strings.TrimSuffix(label, ":")})
		}
		if len(links) == 0 {
			continue
		}
		current := &links[len(links)-1]
		if mtu := number(wordAfter(words, "mtu")); mtu > 0 {
			current.mtu = mtu
		}
		for _, key := range []string{"link/ether", "link/infiniband", "ether", "lladdr", "address:", "HWaddr"} {
			if mac := wordAfter(words, key); strings.Contains(mac, ":") {
				current.mac = strings.ToLower(mac)
			}
		}
		if words[0] == "inet" || words[0] == "inet6" {
			if address, ok := parseAddress(slices.DeleteFunc(words[1:], func(w string) bool { return w == "alias" })); ok {
				current.addresses = append(current.addresses, address)
			}
		}
	}
	return links
}

func parseAddress(words []string) (netip.Prefix, bool) {
	spelled, length, _ := strings.Cut(word(words, 0), "/")
	address, err := netip.ParseAddr(spelled)
	if err != nil {
		return netip.Prefix{}, false
	}
	if _, peerLength, ok := strings.Cut(wordAfter(words, "peer"), "/"); ok {
		length = peerLength
	}
	ones := address.BitLen()
	mask := wordAfter(words, "netmask")
	if n, err := strconv.Atoi(length + wordAfter(words, "prefixlen")); err == nil {
		ones = n
	} else if dotted, err := netip.ParseAddr(mask); err == nil && dotted.Is4() {
		ones = bits.OnesCount32(binary.BigEndian.Uint32(dotted.AsSlice()))
	} else if n, err := strconv.ParseUint(strings.TrimPrefix(mask, "0x"), 16, 32); err == nil {
		ones = bits.OnesCount64(n)
	}
	prefix := netip.PrefixFrom(address, ones)
	return prefix, prefix.IsValid()
}

// kernelLinks serves a Linux with neither ip nor ifconfig, as in many containers.
func (n network) kernelLinks() []link {
	addresses := map[string][]netip.Prefix{}
	routes := n.routes()
	trie := strings.Fields(n.sections["/proc/net/fib_trie"])
	var address netip.Addr
	for i, token := range trie {
		if token == "|--" {
			address, _ = netip.ParseAddr(word(trie, i+1))
		} else if token == "/32" && word(trie, i+2) == "LOCAL" {
			owner, prefix := "lo", netip.PrefixFrom(address, 8)
			if !address.IsLoopback() {
				index := slices.IndexFunc(routes, func(r route) bool { return r.network.Bits() > 0 && r.network.Contains(address) })
				if index < 0 {
					continue
				}
				owner, prefix = routes[index].device, netip.PrefixFrom(address, routes[index].network.Bits())
			}
			if !slices.Contains(addresses[owner], prefix) {
				addresses[owner] = append(addresses[owner], prefix)
			}
		}
	}
	for _, line := range n.lines("/proc/net/if_inet6") {
		words := strings.Fields(line)
		raw, _ := hex.DecodeString(word(words, 0))
		ones, _ := strconv.ParseUint(word(words, 2), 16, 8)
		address, _ := netip.AddrFromSlice(raw)
		if prefix := netip.PrefixFrom(address, int(ones)); prefix.IsValid() {
			addresses[word(words, 5)] = append(addresses[word(words, 5)], prefix)
		}
	}
	names := slices.AppendSeq(n.between("/sys/class/net/", "/mtu"), maps.Keys(addresses))
	var links []link
	for _, name := range distinct(names) {
		mac := n.text("/sys/class/net/" + name + "/address")
		if strings.Trim(mac, "0:") == "" {
			mac = ""
		}
		links = append(links, link{name, mac, number(n.text("/sys/class/net/" + name + "/mtu")), addresses[name]})
	}
	return links
}

type route struct {
	device  string
	network netip.Prefix
}

// routes reads Linux's IPv4 table, which is sorted by metric for each network
// and prints addresses in the target's byte order.
func (n network) routes() []route {
	var order binary.ByteOrder = binary.LittleEndian
	if slices.Contains([]string{"s390", "s390x", "ppc", "ppc64", "sparc64", "mips", "mips64", "m68k"}, n.machine) {
		order = binary.BigEndian
	}
	var routes []route
	for _, line := range n.lines("/proc/net/route") {
		words := strings.Fields(line)
		destination, err := strconv.ParseUint(word(words, 1), 16, 32)
		mask, maskErr := strconv.ParseUint(word(words, 7), 16, 32)
		if err == nil && maskErr == nil && words[0] != "*" {
			var raw [4]byte
			order.PutUint32(raw[:], uint32(destination))
			routes = append(routes, route{words[0], netip.PrefixFrom(netip.AddrFrom4(raw), bits.OnesCount64(mask))})
		}
	}
	return routes
}
