package core

import (
	"cmp"
	"net"
	"net/netip"
	"slices"
	"strings"

	"cdist/internal/value"
)

// network derives interfaces, addresses and the host's names.
type network struct{ *material }

func (n network) networking() value.Value {
	hostname, domain := n.hostAndDomain()
	links := n.links()
	primary := n.primary(links)
	var interfaces []value.Pair
	for _, l := range links {
		interfaces = append(interfaces, pair(l.name(), mapping(slices.Concat(l.bindings(), l.summary())...)))
	}
	facts := append(primary.summary(),
		text("domain", domain), text("fqdn", strings.TrimSuffix(hostname+"."+domain, ".")),
		text("hostname", hostname), pair("interfaces", mapping(interfaces...)), text("primary", primary.name()))
	slices.SortFunc(facts, func(a, b value.Pair) int { return cmp.Compare(a.Key, b.Key) })
	return mapping(facts...)
}

// hostAndDomain reads the resolver's files rather than asking it.
func (n network) hostAndDomain() (hostname, domain string) {
	hostname, domain, _ = strings.Cut(n.nodeName, ".")
	if domain != "" {
		return hostname, domain
	}
	for line := range strings.Lines(n.sections["/etc/hosts"]) {
		line, _, _ = strings.Cut(line, "#")
		if !strings.Contains(line, hostname) {
			continue
		}
		if domain, ok := strings.CutPrefix(word(strings.Fields(line), 1), hostname+"."); ok {
			return hostname, strings.TrimSuffix(domain, ".")
		}
	}
	settings := map[string]string{}
	for _, line := range n.lines("/etc/resolv.conf") {
		words := strings.Fields(line)
		settings[word(words, 0)] = word(words, 1)
	}
	return hostname, strings.TrimSuffix(cmp.Or(settings["domain"], settings["search"]), ".")
}

// primary is the interface of the default route, else the first with an
// address that others can reach, else the first with any.
func (n network) primary(links []link) link {
	defaults := []string{n.value("route -n get default", "interface")}
	for _, r := range n.routes() {
		if r.network.Bits() == 0 {
			defaults = append(defaults, r.device)
		}
	}
	for _, line := range n.lines("/proc/net/ipv6_route") {
		if words := strings.Fields(line); word(words, 1) == "00" && word(words, 9) != "lo" {
			defaults = append(defaults, word(words, 9))
		}
	}
	for _, name := range defaults {
		if index := slices.IndexFunc(links, func(l link) bool { return l.name() == name }); index >= 0 {
			return links[index]
		}
	}
	for _, suits := range []func(netip.Prefix) bool{reachable, netip.Prefix.IsValid} {
		for _, l := range links {
			if slices.ContainsFunc(l.addresses, suits) {
				return l
			}
		}
	}
	return link{}
}

func reachable(address netip.Prefix) bool { return address.Addr().IsGlobalUnicast() }

// family lists the IPv4 addresses for the suffix "", and the IPv6 ones for "6".
func (l link) family(suffix string) []netip.Prefix {
	return slices.DeleteFunc(slices.Clone(l.addresses), func(p netip.Prefix) bool { return p.Addr().Is4() != (suffix == "") })
}

func (l link) bindings() []value.Pair {
	var pairs []value.Pair
	for _, suffix := range []string{"", "6"} {
		var bindings []value.Value
		for _, address := range l.family(suffix) {
			bindings = append(bindings, mapping(describe(address, "address", "")...))
		}
		if bindings != nil {
			pairs = append(pairs, pair("bindings"+suffix, value.List(bindings...)))
		}
	}
	return pairs
}

func (l link) summary() []value.Pair {
	pairs := []value.Pair{text("mac", l.mac)}
	if l.mtu > 0 {
		pairs = append(pairs, integer("mtu", l.mtu))
	}
	for _, suffix := range []string{"", "6"} {
		if addresses := l.family(suffix); len(addresses) > 0 {
			pairs = append(pairs, describe(addresses[max(0, slices.IndexFunc(addresses, reachable))], "ip", suffix)...)
		}
	}
	return pairs
}

func describe(prefix netip.Prefix, key, suffix string) []value.Pair {
	address := prefix.Addr()
	mask, _ := netip.AddrFromSlice(net.CIDRMask(prefix.Bits(), address.BitLen()))
	scope := "global"
	switch {
	case address.Is4():
		scope = ""
	case address.IsLoopback():
		scope = "host"
	case address.IsLinkLocalUnicast():
		scope = "link"
	}
	return []value.Pair{
		text(key+suffix, address.String()), text("netmask"+suffix, mask.String()),
		text("network"+suffix, prefix.Masked().Addr().String()), text("scope6", scope),
	}
}
