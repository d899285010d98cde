package filemapper

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"path"
	"slices"
	"strings"

	"cdist/cconfig"
	"cdist/internal/record"
	"cdist/types/filemapper/internal/lines"
)

// The address families that both styles of network configuration have.
const (
	inet  = "inet"
	inet6 = "inet6"
)

// networkMapper gives each file to the format of Debian or of Red Hat. In both,
// a record is an interface in one address family.
type networkMapper struct {
	base
	debian, redHat Mapper
}

func openNetwork(b base) (Mapper, error) {
	debian, err := openInterfaces(b)
	redHat, otherErr := openIfcfg(b)
	return networkMapper{b, debian, redHat}, errors.Join(err, otherErr)
}

func (m networkMapper) styleOf(file string) Mapper {
	if family, _ := m.Fact("os.family"); file == "" && family == "RedHat" || strings.HasPrefix(path.Base(file), ifcfgPrefix) {
		return m.redHat
	}
	return m.debian
}

func (m networkMapper) styleFor(wish Wish) Mapper {
	return m.styleOf(cmp.Or(wish.Parameters.Get("file"), m.defaultFile))
}

func (m networkMapper) Claim(wish Wish) (Claim, error) { return m.styleFor(wish).Claim(wish) }
func (m networkMapper) Handling(file string) Handling  { return m.styleOf(file).Handling(file) }

func (m networkMapper) TargetFiles(wish Wish, files Files) ([]string, error) {
	return m.styleFor(wish).TargetFiles(wish, files)
}

func (m networkMapper) SelectFile(wish Wish, files Files) (string, error) {
	return m.styleFor(wish).SelectFile(wish, files)
}

func (m networkMapper) ParseFile(file string, content []byte) (Document, error) {
	return m.styleOf(file).ParseFile(file, content)
}

// networkOption is a further setting of an interface.
type networkOption struct{ name, value string }

func (o networkOption) String() string { return strings.TrimSuffix(o.name+" "+o.value, " ") }

type networkWish struct {
	name, family string
	// given holds method, address, netmask, gateway and onboot where the call
	// has them. An empty value asks for the setting's removal.
	given cconfig.Parameters
	// options is nil where they are left as they are.
	options []networkOption
}

func networkAddressFields() []string { return []string{"address", "netmask", "gateway"} }

func isNetworkWord(word string) bool {
	return word != "" && word[0] != '#' && !strings.ContainsAny(word, " \t\\") && callable(word)
}

func readNetworkWish(wish Wish) (networkWish, error) {
	p := wish.Parameters
	w := networkWish{name: named(wish, "name"), family: cmp.Or(p.Get("family"), inet), given: cconfig.Parameters{}}
	if !p.Has("family") && strings.Contains(p.Get("address"), ":") {
		w.family = inet6
	}
	switch {
	case !isNetworkWord(w.name) || strings.ContainsAny(w.name, "/*?[="):
		return w, fmt.Errorf("%q is not the name of an interface; give one as the id or as --name", w.name)
	case !isNetworkWord(w.family):
		return w, fmt.Errorf("--family %q is not an address family, such as inet or inet6", w.family)
	case wish.Absent:
		return w, nil
	case p.Has("method") && !isNetworkWord(p.Get("method")):
		return w, fmt.Errorf("--method %q is not one word, such as static or dhcp", p.Get("method"))
	}
	for _, name := range append(networkAddressFields(), "method", "onboot") {
		if p.Has(name) {
			w.given[name] = []string{lines.Trim(p.Get(name))}
			if err := checkNetworkField(w.family, name, w.given.Get(name)); err != nil {
				return w, err
			}
		}
	}
	if p.Has("option") {
		w.options = []networkOption{}
	}
	for _, text := range those(p["option"], func(text string) bool { return text != "" }) {
		text = lines.Trim(text)
		end := strings.IndexAny(text+" ", " \t=")
		o := networkOption{text[:end], lines.Trim(text[min(end+1, len(text)):])}
		if !isNetworkWord(o.name) || !callable(text) {
			return w, fmt.Errorf("--option %q is not a name and a value on one line", text)
		}
		w.options = append(w.options, o)
	}
	return w, nil
}

// checkNetworkField refuses an address that would leave the interface down.
func checkNetworkField(family, name, value string) error {
	if value == "" || !slices.Contains(networkAddressFields(), name) {
		return nil
	}
	address, err := netip.ParseAddr(value)
	if prefix, prefixErr := netip.ParsePrefix(value); prefixErr == nil && name == "address" {
		address, err = prefix.Addr(), nil
	}
	if name == "netmask" {
		zero := map[bool]string{false: "0.0.0.0/", true: "::/"}[family == inet6]
		if _, lengthErr := netip.ParsePrefix(zero + value); lengthErr == nil {
			return nil
		}
		if err != nil || maskLength(address) < 0 {
			return fmt.Errorf("--netmask %q is neither a mask such as 255.255.255.0 nor a prefix length", value)
		}
	}
	switch {
	case err != nil || !isNetworkWord(value):
		return fmt.Errorf("--%s %q is not an IP address", name, value)
	case address.Is6() != (family == inet6):
		return fmt.Errorf("--%s %s does not belong to the family %s", name, value, family)
	}
	return nil
}

// maskLength counts the leading ones of a mask, or gives -1 if more follow.
func maskLength(mask netip.Addr) int {
	var bits strings.Builder
	for _, b := range mask.AsSlice() {
		fmt.Fprintf(&bits, "%08b", b)
	}
	ones := strings.TrimRight(bits.String(), "0")
	if strings.Contains(ones, "0") {
		return -1
	}
	return len(ones)
}

func networkKey(name, family string) string { return name + " " + family }
func (w networkWish) key() string           { return networkKey(w.name, w.family) }

func (w networkWish) claim(wish Wish) Claim {
	return claim(wish, w.key(), fmt.Sprintf("%q with the options %q", w.given, w.options))
}

// newMethod gives the method of a record that does not exist yet.
func (w networkWish) newMethod() (string, error) {
	if w.given.Has("method") || w.given.Get("address") != "" {
		return cmp.Or(w.given.Get("method"), "static"), nil
	}
	return "", errors.New("--method or --address is required to add " + w.key())
}

// differences compares the wish with a record's properties, in which an unset
// one may be missing. The order of options matters only among those of one name.
func (w networkWish) differences(old cconfig.Parameters, options []networkOption) []record.Difference {
	var differences []record.Difference
	for _, name := range w.given.Names() {
		if w.given.Get(name) != old.Get(name) {
			differences = append(differences, differ(name, old[name], those(w.given[name], func(value string) bool { return value != "" }))...)
		}
	}
	sorted := func(options []networkOption) []networkOption {
		return slices.SortedStableFunc(slices.Values(options), func(a, b networkOption) int { return strings.Compare(a.name, b.name) })
	}
	if w.options != nil && !slices.Equal(sorted(options), sorted(w.options)) {
		differences = append(differences, differ("option", optionTexts(options), optionTexts(w.options))...)
	}
	return differences
}

func optionTexts(options []networkOption) (texts []string) {
	for _, o := range options {
		texts = append(texts, o.String())
	}
	return texts
}

// addNetworkEntry lists a record with those of its properties that a call can
// hold. It leaves out onboot where that is off, since another file may turn it on.
func addNetworkEntry(list *entryList, e editor, name, family string, properties cconfig.Parameters, options []networkOption) {
	id, p := entryID(name), cconfig.Parameters{"family": {family}}
	if family != inet {
		id = entryID(name + "/" + family)
	}
	if id != name {
		p["name"] = []string{name}
	}
	if !isMet(e, id, p) {
		return
	}
	if len(options) > 0 {
		properties["option"] = optionTexts(options)
	}
	for _, property := range properties.Names() {
		if p[property] = properties[property]; p.Get(property) == "" || p.Get(property) == "false" && property == "onboot" || !isMet(e, id, p) {
			delete(p, property)
		}
	}
	list.add(networkKey(name, family), id, p)
}
