// Package ifcfg reads Red Hat's ifcfg files: shell variables, a file per interface.
package ifcfg

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"cdist/cconfig"
	"cdist/types/filemapper/internal/format"
	"cdist/types/filemapper/internal/iface"
	"cdist/types/filemapper/internal/shellvar"
)

const (
	Directory = "/etc/sysconfig/network-scripts"
	Prefix    = "ifcfg-"
)

type mapper struct{ format.Base }

func Open(b format.Base) (format.Mapper, error) { return mapper{b}, nil }

// addressVariables names the variables behind a family's address fields.
func addressVariables(family string) map[string]string {
	if family == iface.Inet6 {
		return map[string]string{"address": "IPV6ADDR", "gateway": "IPV6_DEFAULTGW"}
	}
	return map[string]string{"address": "IPADDR", "netmask": "NETMASK", "gateway": "GATEWAY"}
}

// hasParameter tells the variables that --option cannot set.
func hasParameter(variable string) bool {
	return slices.Contains([]string{
		"DEVICE", "ONBOOT", "BOOTPROTO", "IPADDR", "NETMASK", "PREFIX", "GATEWAY", "IPV6INIT", "IPV6_AUTOCONF", "DHCPV6C", "IPV6ADDR", "IPV6_DEFAULTGW",
	}, variable)
}

func familyOf(variable string) string {
	if strings.HasPrefix(variable, "IPV6") || strings.HasPrefix(variable, "DHCPV6") {
		return iface.Inet6
	}
	return iface.Inet
}

// readWish gives the address and the netmask in the form of the file's
// properties: apart and as a mask for inet, joined for inet6.
func readWish(wish format.Wish) (iface.Request, error) {
	w, err := iface.ReadWish(wish)
	methods := map[string][]string{iface.Inet: {"static", "dhcp", "bootp", "manual", "none", "loopback"}, iface.Inet6: {"static", "auto", "dhcp"}}[w.Family]
	switch method := w.Given.Get("method"); {
	case err != nil:
		return w, err
	case methods == nil:
		return w, fmt.Errorf("an ifcfg file has no family %s; choose inet or inet6", w.Family)
	case method != "" && !slices.Contains(methods, method):
		return w, fmt.Errorf("an ifcfg file has no method %s for %s; choose one of %s", method, w.Family, strings.Join(methods, ", "))
	case w.Family == iface.Inet && slices.Contains([]string{"manual", "none", "loopback"}, method):
		w.Given["method"] = []string{"static"}
	}
	for i, o := range w.Options {
		w.Options[i].Name = strings.ToUpper(o.Name)
		name := w.Options[i].Name
		switch {
		case !syntax.ValidName(name) || hasParameter(name):
			return w, fmt.Errorf("--option cannot set %s, which is no further variable of an ifcfg file", o.Name)
		case familyOf(name) != w.Family:
			return w, fmt.Errorf("--option %s belongs to the object with --family %s", name, familyOf(name))
		case slices.ContainsFunc(w.Options[:i], func(other iface.Option) bool { return other.Name == name }):
			return w, fmt.Errorf("--option %s is given twice, but a variable has one value", name)
		}
	}
	address, length, hasLength := strings.Cut(w.Given.Get("address"), "/")
	netmask := cmp.Or(length, w.Given.Get("netmask"))
	if w.Family == iface.Inet {
		if hasLength {
			w.Given["address"] = []string{address}
		}
		if netmask != "" {
			w.Given["netmask"] = []string{dottedMask(netmask)}
		}
		return w, nil
	}
	if delete(w.Given, "netmask"); netmask != "" {
		if address == "" {
			return w, errors.New("--netmask needs --address, since an ifcfg file keeps both in IPV6ADDR")
		}
		w.Given["address"] = []string{address + "/" + iface.PrefixLength(netmask)}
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

func (mapper) Claim(wish format.Wish) (key, want string, err error) {
	w, err := readWish(wish)
	return w.Key(), w.Want(), err
}

func (m mapper) Handling(file string) format.Handling {
	handling := m.Base.Handling(file)
	handling.UnlinkEmpty = true
	return handling
}

// isBackup tells the files that the network scripts ignore.
func isBackup(file string) bool {
	return slices.ContainsFunc([]string{"~", ".bak", ".old", ".orig", ".rej", ".rpmnew", ".rpmorig", ".rpmsave", ".augnew", ".augtmp"}, func(suffix string) bool {
		return strings.HasSuffix(file, suffix)
	})
}

// candidates gives the named file, or else all ifcfg files that are in force.
func (m mapper) candidates(wish format.Wish, files format.Files) (paths []string, isNamed bool, err error) {
	if wish.Parameters.Has("file") || m.DefaultFile != "" {
		file, err := m.Base.SelectFile(wish, files)
		return []string{file}, true, err
	}
	paths, err = files.Glob(path.Join(Directory, Prefix+"*"))
	return format.Filter(paths, func(file string) bool { return !isBackup(file) }), false, err
}

// SelectFile takes the file of the interface's name, unless only another one names it as DEVICE.
func (m mapper) SelectFile(wish format.Wish, files format.Files) (string, error) {
	paths, isNamed, err := m.candidates(wish, files)
	if err != nil {
		return "", err
	} else if isNamed {
		return paths[0], nil
	}
	name := format.Named(wish, "name")
	own := path.Join(Directory, Prefix+name)
	if slices.Contains(paths, own) {
		paths = slices.Insert(paths, 0, own)
	}
	for _, file := range paths {
		e, err := format.OpenEditor[editor](files, file)
		if err != nil {
			return "", err
		}
		if e.device() == name {
			return file, nil
		}
	}
	return own, nil
}

func (m mapper) TargetFiles(wish format.Wish, files format.Files) ([]string, error) {
	if wish.ID != "" {
		file, err := m.SelectFile(wish, files)
		return []string{file}, err
	}
	paths, _, err := m.candidates(wish, files)
	return paths, err
}

func (mapper) ParseFile(name string, content []byte) (format.Editor, error) {
	variables, err := shellvar.Parse(name, content)
	return editor{variables}, err
}

func (e editor) Entries(cconfig.Parameters) []format.Entry {
	list := format.NewEntryList()
	for _, family := range format.Filter([]string{iface.Inet, iface.Inet6}, e.has) {
		iface.AddEntry(list, e, e.device(), family, e.properties(family), e.options(family, nil))
	}
	return list.Entries
}
