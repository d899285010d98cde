package filemapper

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"path"
	"slices"
	"strconv"
	"strings"

	"cdist/cconfig"
)

const (
	ifcfgDirectory = "/etc/sysconfig/network-scripts"
	ifcfgPrefix    = "ifcfg-"
)

// ifcfgMapper reads Red Hat's ifcfg files: shell variables, a file per interface.
type ifcfgMapper struct{ base }

func openIfcfg(b base) (Mapper, error) { return ifcfgMapper{b}, nil }

// ifcfgVariables names the variables behind a family's address fields.
func ifcfgVariables(family string) map[string]string {
	if family == inet6 {
		return map[string]string{"address": "IPV6ADDR", "gateway": "IPV6_DEFAULTGW"}
	}
	return map[string]string{"address": "IPADDR", "netmask": "NETMASK", "gateway": "GATEWAY"}
}

// hasIfcfgParameter tells the variables that --option cannot set.
func hasIfcfgParameter(variable string) bool {
	return slices.Contains([]string{
		"DEVICE", "ONBOOT", "BOOTPROTO", "IPADDR", "NETMASK", "PREFIX", "GATEWAY", "IPV6INIT", "IPV6_AUTOCONF", "DHCPV6C", "IPV6ADDR", "IPV6_DEFAULTGW",
	}, variable)
}

func ifcfgFamilyOf(variable string) string {
	if strings.HasPrefix(variable, "IPV6") || strings.HasPrefix(variable, "DHCPV6") {
		return inet6
	}
	return inet
}

// readIfcfgWish gives the address and the netmask in the form of the file's
// properties: apart and as a mask for inet, joined for inet6.
func readIfcfgWish(wish Wish) (networkWish, error) {
	w, err := readNetworkWish(wish)
	methods := map[string][]string{inet: {"static", "dhcp", "bootp", "manual", "none", "loopback"}, inet6: {"static", "auto", "dhcp"}}[w.family]
	switch method := w.given.Get("method"); {
	case err != nil:
		return w, err
	case methods == nil:
		return w, fmt.Errorf("an ifcfg file has no family %s; choose inet or inet6", w.family)
	case method != "" && !slices.Contains(methods, method):
		return w, fmt.Errorf("an ifcfg file has no method %s for %s; choose one of %s", method, w.family, strings.Join(methods, ", "))
	case w.family == inet && slices.Contains([]string{"manual", "none", "loopback"}, method):
		w.given["method"] = []string{"static"}
	}
	for i, o := range w.options {
		w.options[i].name = strings.ToUpper(o.name)
		name := w.options[i].name
		switch {
		case !isShellName(name) || hasIfcfgParameter(name):
			return w, fmt.Errorf("--option cannot set %s, which is no further variable of an ifcfg file", o.name)
		case ifcfgFamilyOf(name) != w.family:
			return w, fmt.Errorf("--option %s belongs to the object with --family %s", name, ifcfgFamilyOf(name))
		case slices.ContainsFunc(w.options[:i], func(other networkOption) bool { return other.name == name }):
			return w, fmt.Errorf("--option %s is given twice, but a variable has one value", name)
		}
	}
	address, length, hasLength := strings.Cut(w.given.Get("address"), "/")
	netmask := cmp.Or(length, w.given.Get("netmask"))
	if w.family == inet {
		if hasLength {
			w.given["address"] = []string{address}
		}
		if netmask != "" {
			w.given["netmask"] = []string{dottedMask(netmask)}
		}
		return w, nil
	}
	if delete(w.given, "netmask"); netmask != "" {
		if address == "" {
			return w, errors.New("--netmask needs --address, since an ifcfg file keeps both in IPV6ADDR")
		}
		if mask, err := netip.ParseAddr(netmask); err == nil {
			netmask = strconv.Itoa(maskLength(mask))
		}
		w.given["address"] = []string{address + "/" + netmask}
	}
	return w, nil
}

// dottedMask turns a prefix length into an IPv4 mask, and leaves anything else.
func dottedMask(netmask string) string {
	prefix, err := netip.ParsePrefix("255.255.255.255/" + netmask)
	if err != nil {
		return netmask
	}
	return prefix.Masked().Addr().String()
}

func (ifcfgMapper) Claim(wish Wish) (Claim, error) {
	w, err := readIfcfgWish(wish)
	return w.claim(wish), err
}

func (m ifcfgMapper) Handling(string) Handling {
	handling := m.handling
	handling.UnlinkEmpty = true
	return handling
}

// isIfcfgBackup tells the files that the network scripts ignore.
func isIfcfgBackup(file string) bool {
	return slices.ContainsFunc([]string{"~", ".bak", ".old", ".orig", ".rej", ".rpmnew", ".rpmorig", ".rpmsave", ".augnew", ".augtmp"}, func(suffix string) bool {
		return strings.HasSuffix(file, suffix)
	})
}

// candidates gives the named file, or else all ifcfg files that are in force.
func (m ifcfgMapper) candidates(wish Wish, files Files) (paths []string, isNamed bool, err error) {
	if wish.Parameters.Has("file") || m.defaultFile != "" {
		file, err := m.base.SelectFile(wish, files)
		return []string{file}, true, err
	}
	paths, err = files.Glob(path.Join(ifcfgDirectory, ifcfgPrefix+"*"))
	return those(paths, func(file string) bool { return !isIfcfgBackup(file) }), false, err
}

// SelectFile takes the file of the interface's name, unless only another one names it as DEVICE.
func (m ifcfgMapper) SelectFile(wish Wish, files Files) (string, error) {
	paths, isNamed, err := m.candidates(wish, files)
	if err != nil {
		return "", err
	} else if isNamed {
		return paths[0], nil
	}
	name := named(wish, "name")
	own := path.Join(ifcfgDirectory, ifcfgPrefix+name)
	if slices.Contains(paths, own) {
		paths = slices.Insert(paths, 0, own)
	}
	for _, file := range paths {
		e, err := openEditor[ifcfgEditor](files, file)
		if err != nil {
			return "", err
		}
		if e.device() == name {
			return file, nil
		}
	}
	return own, nil
}

func (m ifcfgMapper) TargetFiles(wish Wish, files Files) ([]string, error) {
	if wish.ID != "" {
		file, err := m.SelectFile(wish, files)
		return []string{file}, err
	}
	paths, _, err := m.candidates(wish, files)
	return paths, err
}

func (ifcfgMapper) ParseFile(name string, content []byte) (Document, error) {
	variables, err := parseShellvar(name, content)
	if err != nil {
		return nil, err
	}
	return document{ifcfgEditor{variables}}, nil
}

func (e ifcfgEditor) Entries(cconfig.Parameters) ([]Entry, error) {
	list := newEntryList()
	for _, family := range those([]string{inet, inet6}, e.has) {
		addNetworkEntry(list, e, e.device(), family, e.properties(family), e.options(family, nil))
	}
	return list.entries, nil
}
