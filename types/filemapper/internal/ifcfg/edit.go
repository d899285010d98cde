package ifcfg

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"cdist/cconfig"
	"cdist/types/filemapper/internal/format"
	"cdist/types/filemapper/internal/iface"
	"cdist/types/filemapper/internal/shellvar"
)

// editor reads an interface's records out of a file's shell variables.
type editor struct{ *shellvar.Editor }

func (e editor) flag(name string, otherwise bool) bool {
	switch strings.ToLower(e.Get(name)) {
	case "yes", "y", "true", "t", "1":
		return true
	case "no", "n", "false", "f", "0":
		return false
	}
	return otherwise
}

// device gives the interface's name, which without DEVICE is in the file's name.
func (e editor) device() string {
	return cmp.Or(e.Get("DEVICE"), strings.TrimPrefix(path.Base(e.Path()), Prefix))
}

// has counts a file without any addressing, such as a bridge's port, as inet.
func (e editor) has(family string) bool {
	if family == iface.Inet6 {
		return e.flag("IPV6INIT", false)
	}
	return e.IsSet("BOOTPROTO") || e.IsSet("IPADDR") || len(e.Names()) > 0 && !e.has(iface.Inet6)
}

func (e editor) properties(family string) cconfig.Parameters {
	p := cconfig.Parameters{"onboot": {strconv.FormatBool(e.flag("ONBOOT", true))}}
	for field, variable := range addressVariables(family) {
		if e.IsSet(variable) {
			p[field] = []string{e.Get(variable)}
		}
	}
	method := strings.ToLower(e.Get("BOOTPROTO"))
	switch {
	case family == iface.Inet6 && e.flag("DHCPV6C", false):
		method = "dhcp"
	case family == iface.Inet6 && e.flag("IPV6_AUTOCONF", true):
		method = "auto"
	case family == iface.Inet6 || method == "" || method == "none":
		method = "static"
	}
	if p["method"] = []string{method}; family == iface.Inet && e.IsSet("PREFIX") {
		p["netmask"] = []string{dottedMask(e.Get("PREFIX"))}
	}
	return p
}

// options gives a family's further variables. Those that identify the interface
// count only where they are wanted, so that a list of options cannot remove them.
func (e editor) options(family string, wanted []iface.Option) (options []iface.Option) {
	for _, name := range e.Names() {
		isIdentity := slices.Contains([]string{"NAME", "UUID", "HWADDR", "TYPE"}, name)
		if !hasParameter(name) && familyOf(name) == family &&
			(!isIdentity || slices.ContainsFunc(wanted, func(o iface.Option) bool { return o.Name == name })) {
			options = append(options, iface.Option{Name: name, Value: e.Get(name)})
		}
	}
	return options
}

func (e editor) Plan(wish format.Wish) (format.Edit, error) {
	w, err := readWish(wish)
	if err != nil {
		return format.Edit{}, err
	}
	isOurs := e.device() == w.Name
	var result format.Edit
	switch exists := isOurs && e.has(w.Family); {
	case wish.Absent && !exists:
		return format.Edit{}, nil
	case wish.Absent:
		result, err = e.remove(w)
	case !isOurs && len(e.Names()) > 0:
		return format.Edit{}, fmt.Errorf("%s: the file configures %s, not %s; give each interface a file of its own", e.Path(), e.device(), w.Name)
	default:
		result, err = e.update(w, exists)
	}
	if result.Action != format.None {
		result.Touched = []string{iface.Key(w.Name, iface.Inet), iface.Key(w.Name, iface.Inet6)}
	}
	return result, err
}

// remove empties the file with its last family, since the network scripts would
// take even a file of comments for an interface.
func (e editor) remove(w iface.Request) (format.Edit, error) {
	differences := format.Differ("method", e.properties(w.Family)["method"], nil)
	if !e.has(iface.Inet) || !e.has(iface.Inet6) {
		return format.NewEdit(format.Remove, w.Key(), differences, e.Clear), nil
	}
	unwanted := []string{"BOOTPROTO", "IPADDR", "NETMASK", "PREFIX", "GATEWAY"}
	if w.Family == iface.Inet6 {
		unwanted = format.Filter(e.Names(), func(name string) bool { return familyOf(name) == iface.Inet6 })
	}
	do, err := e.assign(nil, unwanted)
	return format.NewEdit(format.Remove, w.Key(), differences, do), err
}

func (e editor) update(w iface.Request, exists bool) (format.Edit, error) {
	action, old := format.Update, e.properties(w.Family)
	var wanted []iface.Option
	var unwanted []string
	if !exists {
		method, err := w.NewMethod()
		if err != nil {
			return format.Edit{}, err
		}
		action, w.Given["method"] = format.Add, []string{method}
		delete(old, "method")
		if wanted = []iface.Option{{Name: "DEVICE", Value: w.Name}}; !e.IsSet("ONBOOT") {
			delete(old, "onboot")
		}
	}
	if w.Family == iface.Inet6 && !exists {
		if e.has(iface.Inet) && !e.IsSet("BOOTPROTO") && !e.IsSet("IPADDR") {
			// Without it, the file would cease to count as inet.
			wanted = append(wanted, iface.Option{Name: "BOOTPROTO", Value: "none"})
		}
		wanted = append(wanted, iface.Option{Name: "IPV6INIT", Value: "yes"})
	}
	options := e.options(w.Family, w.Options)
	differences := w.Differences(old, options)
	if len(differences) == 0 {
		return format.Edit{}, nil
	}
	for _, property := range append(append([]string{"method"}, iface.AddressFields()...), "onboot") {
		if value := w.Given.Get(property); w.Given.Has(property) && value != old.Get(property) {
			for _, o := range e.spell(w.Family, property, value) {
				if o.Value == "" {
					unwanted = append(unwanted, o.Name)
				} else {
					wanted = append(wanted, o)
				}
			}
		}
	}
	if slices.Contains(unwanted, "IPADDR") && !e.IsSet("BOOTPROTO") && !slices.ContainsFunc(wanted, func(o iface.Option) bool { return o.Name == "BOOTPROTO" }) {
		wanted = append(wanted, iface.Option{Name: "BOOTPROTO", Value: "none"})
	}
	for _, o := range options {
		if w.Options != nil && !slices.ContainsFunc(w.Options, func(other iface.Option) bool { return other.Name == o.Name }) {
			unwanted = append(unwanted, o.Name)
		}
	}
	do, err := e.assign(append(wanted, format.Filter(w.Options, func(o iface.Option) bool { return !slices.Contains(options, o) })...), unwanted)
	return format.NewEdit(action, w.Key(), differences, do), err
}

// spell gives the variables that express a property; an empty one is to be unset.
func (e editor) spell(family, property, value string) []iface.Option {
	yes := map[bool]string{true: "yes", false: "no"}
	switch {
	case property == "onboot":
		return []iface.Option{{Name: "ONBOOT", Value: yes[value == "true"]}}
	case property == "method" && family == iface.Inet6:
		return []iface.Option{{Name: "IPV6_AUTOCONF", Value: yes[value == "auto"]}, {Name: "DHCPV6C", Value: map[bool]string{true: "yes"}[value == "dhcp"]}}
	case property == "method":
		return []iface.Option{{Name: "BOOTPROTO", Value: strings.Replace(value, "static", "none", 1)}}
	case property == "netmask" && e.IsSet("PREFIX"):
		length := iface.PrefixLength(value)
		if !e.IsSet("NETMASK") {
			value = ""
		}
		return []iface.Option{{Name: "PREFIX", Value: length}, {Name: "NETMASK", Value: value}}
	}
	return []iface.Option{{Name: addressVariables(family)[property], Value: value}}
}

// assign plans changes to distinct variables as one.
func (e editor) assign(wanted []iface.Option, unwanted []string) (func(), error) {
	wishes := format.Map(wanted, func(o iface.Option) format.Wish {
		return format.Wish{ID: o.Name, Parameters: cconfig.Parameters{"value": {o.Value}}}
	})
	for _, name := range unwanted {
		wishes = append(wishes, format.Wish{ID: name, Absent: true})
	}
	var steps []func()
	for _, wish := range wishes {
		planned, err := e.Editor.Plan(wish)
		if err != nil {
			return nil, err
		}
		if planned.Action != format.None {
			steps = append(steps, planned.Do)
		}
	}
	return func() {
		for _, do := range steps {
			do()
		}
	}, nil
}
