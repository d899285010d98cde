// Package iface holds what the formats interfaces and ifcfg share: the call for a
// network interface, its checks, and its comparison with a record.
package iface

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"cdist/cconfig"
	"cdist/internal/record"
	"cdist/types/filemapper/internal/format"
	"cdist/types/filemapper/internal/lines"
)

// The address families that both styles of network configuration have.
const (
	Inet  = "inet"
	Inet6 = "inet6"
)

// Option is a further setting of an interface.
type Option struct{ Name, Value string }

func (o Option) String() string { return strings.TrimSuffix(o.Name+" "+o.Value, " ") }

// Request is a checked call for an interface in one address family.
type Request struct {
	Name, Family string
	// Given holds method, address, netmask, gateway and onboot where the call
	// has them. An empty value asks for the setting's removal.
	Given cconfig.Parameters
	// Options is nil where they are left as they are.
	Options []Option
}

func AddressFields() []string { return []string{"address", "netmask", "gateway"} }

func isWord(word string) bool {
	return word != "" && word[0] != '#' && !strings.ContainsAny(word, " \t\\") && format.Callable(word)
}

// ReadWish refuses what neither style of configuration could hold.
func ReadWish(wish format.Wish) (Request, error) {
	p := wish.Parameters
	w := Request{Name: format.Named(wish, "name"), Family: cmp.Or(p.Get("family"), Inet), Given: cconfig.Parameters{}}
	if !p.Has("family") && strings.Contains(p.Get("address"), ":") {
		w.Family = Inet6
	}
	switch {
	case !isWord(w.Name) || strings.ContainsAny(w.Name, "/*?[="):
		return w, fmt.Errorf("%q is not the name of an interface; give one as the id or as --name", w.Name)
	case !isWord(w.Family):
		return w, fmt.Errorf("--family %q is not an address family, such as inet or inet6", w.Family)
	case wish.Absent:
		return w, nil
	case p.Has("method") && !isWord(p.Get("method")):
		return w, fmt.Errorf("--method %q is not one word, such as static or dhcp", p.Get("method"))
	}
	for _, name := range append(AddressFields(), "method", "onboot") {
		if p.Has(name) {
			w.Given[name] = []string{lines.Trim(p.Get(name))}
			if err := checkField(w.Family, name, w.Given.Get(name)); err != nil {
				return w, err
			}
		}
	}
	if _, length, _ := strings.Cut(w.Given.Get("address"), "/"); length != "" && w.Given.Get("netmask") != "" && PrefixLength(w.Given.Get("netmask")) != length {
		return w, fmt.Errorf("--address %s and --netmask %s disagree; give one of the two lengths", w.Given.Get("address"), w.Given.Get("netmask"))
	}
	if p.Has("option") {
		w.Options = []Option{}
	}
	for _, text := range format.Filter(p["option"], func(text string) bool { return text != "" }) {
		text = lines.Trim(text)
		end := strings.IndexAny(text+" ", " \t=")
		o := Option{text[:end], lines.Trim(text[min(end+1, len(text)):])}
		if !isWord(o.Name) || !format.Callable(text) {
			return w, fmt.Errorf("--option %q is not a name and a value on one line", text)
		}
		w.Options = append(w.Options, o)
	}
	return w, nil
}

// checkField refuses an address that would leave the interface down.
func checkField(family, name, value string) error {
	if value == "" || !slices.Contains(AddressFields(), name) {
		return nil
	}
	address, err := netip.ParseAddr(value)
	if prefix, prefixErr := netip.ParsePrefix(value); prefixErr == nil && name == "address" {
		address, err = prefix.Addr(), nil
	}
	if name == "netmask" {
		zero := map[bool]string{false: "0.0.0.0/", true: "::/"}[family == Inet6]
		if _, lengthErr := netip.ParsePrefix(zero + value); lengthErr == nil {
			return nil
		}
		if err != nil || maskLength(address) < 0 {
			return fmt.Errorf("--netmask %q is neither a mask such as 255.255.255.0 nor a prefix length", value)
		}
	}
	switch {
	case err != nil || !isWord(value):
		return fmt.Errorf("--%s %q is not an IP address", name, value)
	case address.Is6() != (family == Inet6):
		return fmt.Errorf("--%s %s does not belong to the family %s", name, value, family)
	}
	return nil
}

// PrefixLength gives a netmask as a length, whichever way it is written.
func PrefixLength(netmask string) string {
	if mask, err := netip.ParseAddr(netmask); err == nil {
		return strconv.Itoa(maskLength(mask))
	}
	return netmask
}

// maskLength counts the leading ones of a mask, or gives -1 if more follow.
func maskLength(mask netip.Addr) int {
	if ones, bits := net.IPMask(mask.AsSlice()).Size(); bits > 0 {
		return ones
	}
	return -1
}

func Key(name, family string) string { return name + " " + family }
func (w Request) Key() string        { return Key(w.Name, w.Family) }

func (w Request) Want() string { return fmt.Sprintf("%q with the options %q", w.Given, w.Options) }

// NewMethod gives the method of a record that does not exist yet.
func (w Request) NewMethod() (string, error) {
	if w.Given.Has("method") || w.Given.Get("address") != "" {
		return cmp.Or(w.Given.Get("method"), "static"), nil
	}
	return "", errors.New("--method or --address is required to add " + w.Key())
}

// Differences compares the wish with a record's properties, in which an unset
// one may be missing. The order of options matters only among those of one name.
func (w Request) Differences(old cconfig.Parameters, options []Option) []record.Difference {
	var differences []record.Difference
	for _, name := range w.Given.Names() {
		if w.Given.Get(name) != old.Get(name) {
			differences = append(differences, format.Differ(name, old[name], format.Filter(w.Given[name], func(value string) bool { return value != "" }))...)
		}
	}
	sorted := func(options []Option) []Option {
		return slices.SortedStableFunc(slices.Values(options), func(a, b Option) int { return strings.Compare(a.Name, b.Name) })
	}
	if w.Options != nil && !slices.Equal(sorted(options), sorted(w.Options)) {
		differences = append(differences, format.Differ("option", format.Map(options, Option.String), format.Map(w.Options, Option.String))...)
	}
	return differences
}

// AddEntry lists a record with those of its properties that a call can
// hold. It leaves out onboot where that is off, since another file may turn it on.
func AddEntry(list *format.EntryList, e format.Editor, name, family string, properties cconfig.Parameters, options []Option) {
	id, p := format.EntryID(name), cconfig.Parameters{"family": {family}}
	if family != Inet {
		id = format.EntryID(name + "/" + family)
	}
	if id != name {
		p["name"] = []string{name}
	}
	if !format.IsMet(e, id, p) {
		return
	}
	if len(options) > 0 {
		properties["option"] = format.Map(options, Option.String)
	}
	for _, property := range properties.Names() {
		if p[property] = properties[property]; p.Get(property) == "" || p.Get(property) == "false" && property == "onboot" || !format.IsMet(e, id, p) {
			delete(p, property)
		}
	}
	list.Add(Key(name, family), id, p)
}
