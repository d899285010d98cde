package filemapper

import (
	"cmp"
	"fmt"
	"net/netip"
	"path"
	"slices"
	"strconv"
	"strings"

	"cdist/cconfig"
)

// ifcfgEditor reads an interface's records out of a file's shell variables.
type ifcfgEditor struct{ *shellvarEditor }

func (e ifcfgEditor) flag(name string, otherwise bool) bool {
	switch strings.ToLower(e.get(name)) {
	case "yes", "y", "true", "t", "1":
		return true
	case "no", "n", "false", "f", "0":
		return false
	}
	return otherwise
}

// device gives the interface's name, which without DEVICE is in the file's name.
func (e ifcfgEditor) device() string {
	return cmp.Or(e.get("DEVICE"), strings.TrimPrefix(path.Base(e.path()), ifcfgPrefix))
}

// has counts a file without any addressing, such as a bridge's port, as inet.
func (e ifcfgEditor) has(family string) bool {
	if family == inet6 {
		return e.flag("IPV6INIT", false)
	}
	return e.isSet("BOOTPROTO") || e.isSet("IPADDR") || len(e.names()) > 0 && !e.has(inet6)
}

func (e ifcfgEditor) properties(family string) cconfig.Parameters {
	p := cconfig.Parameters{"onboot": {strconv.FormatBool(e.flag("ONBOOT", true))}}
	for field, variable := range ifcfgVariables(family) {
		if e.isSet(variable) {
			p[field] = []string{e.get(variable)}
		}
	}
	method := strings.ToLower(e.get("BOOTPROTO"))
	switch {
	case family == inet6 && e.flag("DHCPV6C", false):
		method = "dhcp"
	case family == inet6 && e.flag("IPV6_AUTOCONF", true):
		method = "auto"
	case family == inet6 || method == "" || method == "none":
		method = "static"
	}
	if p["method"] = []string{method}; family == inet && e.isSet("PREFIX") {
		p["netmask"] = []string{dottedMask(e.get("PREFIX"))}
	}
	return p
}

// options gives a family's further variables. Those that identify the interface
// count only where they are wanted, so that a list of options cannot remove them.
func (e ifcfgEditor) options(family string, wanted []networkOption) (options []networkOption) {
	for _, name := range e.names() {
		isIdentity := slices.Contains([]string{"NAME", "UUID", "HWADDR", "TYPE"}, name)
		if !hasIfcfgParameter(name) && ifcfgFamilyOf(name) == family &&
			(!isIdentity || slices.ContainsFunc(wanted, func(o networkOption) bool { return o.name == name })) {
			options = append(options, networkOption{name, e.get(name)})
		}
	}
	return options
}

func (e ifcfgEditor) plan(wish Wish) (edit, error) {
	w, err := readIfcfgWish(wish)
	if err != nil {
		return edit{}, err
	}
	isOurs := e.device() == w.name
	var result edit
	switch exists := isOurs && e.has(w.family); {
	case wish.Absent && !exists:
		return edit{}, nil
	case wish.Absent:
		result, err = e.remove(w)
	case !isOurs && len(e.names()) > 0:
		return edit{}, fmt.Errorf("%s: the file configures %s, not %s; give each interface a file of its own", e.path(), e.device(), w.name)
	default:
		result, err = e.update(w, exists)
	}
	if result.Action != None {
		result.Touched = []string{networkKey(w.name, inet), networkKey(w.name, inet6)}
	}
	return result, err
}

// remove empties the file with its last family, since the network scripts would
// take even a file of comments for an interface.
func (e ifcfgEditor) remove(w networkWish) (edit, error) {
	differences := differ("method", e.properties(w.family)["method"], nil)
	if !e.has(inet) || !e.has(inet6) {
		return newEdit(Remove, w.key(), differences, e.clear), nil
	}
	unwanted := []string{"BOOTPROTO", "IPADDR", "NETMASK", "PREFIX", "GATEWAY"}
	if w.family == inet6 {
		unwanted = those(e.names(), func(name string) bool { return ifcfgFamilyOf(name) == inet6 })
	}
	do, err := e.assign(nil, unwanted)
	return newEdit(Remove, w.key(), differences, do), err
}

func (e ifcfgEditor) update(w networkWish, exists bool) (edit, error) {
	action, old := Update, e.properties(w.family)
	var wanted []networkOption
	var unwanted []string
	if !exists {
		method, err := w.newMethod()
		if err != nil {
			return edit{}, err
		}
		action, w.given["method"] = Add, []string{method}
		delete(old, "method")
		if wanted = []networkOption{{"DEVICE", w.name}}; !e.isSet("ONBOOT") {
			delete(old, "onboot")
		}
	}
	if w.family == inet6 && !exists {
		if e.has(inet) && !e.isSet("BOOTPROTO") && !e.isSet("IPADDR") {
			// Without it, the file would cease to count as inet.
			wanted = append(wanted, networkOption{"BOOTPROTO", "none"})
		}
		wanted = append(wanted, networkOption{"IPV6INIT", "yes"})
	}
	options := e.options(w.family, w.options)
	differences := w.differences(old, options)
	if len(differences) == 0 {
		return edit{}, nil
	}
	for _, property := range append(append([]string{"method"}, networkAddressFields()...), "onboot") {
		if value := w.given.Get(property); w.given.Has(property) && value != old.Get(property) {
			for _, o := range e.spell(w.family, property, value) {
				if o.value == "" {
					unwanted = append(unwanted, o.name)
				} else {
					wanted = append(wanted, o)
				}
			}
		}
	}
	if slices.Contains(unwanted, "IPADDR") && !e.isSet("BOOTPROTO") && !slices.ContainsFunc(wanted, func(o networkOption) bool { return o.name == "BOOTPROTO" }) {
		wanted = append(wanted, networkOption{"BOOTPROTO", "none"})
	}
	for _, o := range options {
		if w.options != nil && !slices.ContainsFunc(w.options, func(other networkOption) bool { return other.name == o.name }) {
			unwanted = append(unwanted, o.name)
		}
	}
	do, err := e.assign(append(wanted, those(w.options, func(o networkOption) bool { return !slices.Contains(options, o) })...), unwanted)
	return newEdit(action, w.key(), differences, do), err
}

// spell gives the variables that express a property; an empty one is to be unset.
func (e ifcfgEditor) spell(family, property, value string) []networkOption {
	yes := map[bool]string{true: "yes", false: "no"}
	switch {
	case property == "onboot":
		return []networkOption{{"ONBOOT", yes[value == "true"]}}
	case property == "method" && family == inet6:
		return []networkOption{{"IPV6_AUTOCONF", yes[value == "auto"]}, {"DHCPV6C", map[bool]string{true: "yes"}[value == "dhcp"]}}
	case property == "method":
		return []networkOption{{"BOOTPROTO", strings.Replace(value, "static", "none", 1)}}
	case property == "netmask" && e.isSet("PREFIX"):
		length := ""
		if mask, err := netip.ParseAddr(value); err == nil {
			length = strconv.Itoa(maskLength(mask))
		}
		if !e.isSet("NETMASK") {
			value = ""
		}
		return []networkOption{{"PREFIX", length}, {"NETMASK", value}}
	}
	return []networkOption{{ifcfgVariables(family)[property], value}}
}

// assign plans changes to distinct variables as one.
func (e ifcfgEditor) assign(wanted []networkOption, unwanted []string) (func(), error) {
	var wishes []Wish
	for _, o := range wanted {
		wishes = append(wishes, Wish{ID: o.name, Parameters: cconfig.Parameters{"value": {o.value}}})
	}
	for _, name := range unwanted {
		wishes = append(wishes, Wish{ID: name, Absent: true})
	}
	var steps []func()
	for _, wish := range wishes {
		planned, err := e.shellvarEditor.plan(wish)
		if err != nil {
			return nil, err
		}
		if planned.Action != None {
			steps = append(steps, planned.do)
		}
	}
	return func() {
		for _, do := range steps {
			do()
		}
	}, nil
}
