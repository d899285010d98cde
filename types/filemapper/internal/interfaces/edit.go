package interfaces

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"cdist/cconfig"
	"cdist/types/filemapper/internal/format"
	"cdist/types/filemapper/internal/iface"
	"cdist/types/filemapper/internal/lines"
)

func (e *editor) find(w iface.Request) []*stanza {
	return format.Filter(e.stanzas[w.Name], func(s *stanza) bool { return s.Fields[ifaceFamily] == w.Family })
}

// withAddress gives the position of the stanza that has the wanted address, if need
// be with another prefix length, or -1.
func withAddress(stanzas []*stanza, w iface.Request) int {
	wanted := w.Given.Get("address")
	if i := slices.IndexFunc(stanzas, func(s *stanza) bool { return s.field("address") == wanted }); i >= 0 && wanted != "" {
		return i
	}
	wanted, _, _ = strings.Cut(wanted, "/")
	return slices.IndexFunc(stanzas, func(s *stanza) bool {
		address, _, _ := strings.Cut(s.field("address"), "/")
		return address != "" && address == wanted
	})
}

// fitTo restates a wish for the stanza that it changes, in which a netmask line
// beats the address's prefix length.
func fitTo(w iface.Request, s *stanza) iface.Request {
	w.Given = maps.Clone(w.Given)
	address, length, _ := strings.Cut(w.Given.Get("address"), "/")
	_, oldLength, _ := strings.Cut(s.field("address"), "/")
	switch netmask := s.field("netmask"); {
	case address == "" || w.Given.Has("netmask"):
	case length != "" && netmask != "" && iface.PrefixLength(netmask) != length:
		w.Given["netmask"] = []string{""}
	case length == "" && netmask == "" && oldLength != "":
		// Without it, ifup would fall back on the address's class.
		w.Given["address"] = []string{address + "/" + oldLength}
	}
	return w
}

func (e *editor) properties(s *stanza) (cconfig.Parameters, []iface.Option) {
	p := cconfig.Parameters{"method": {s.Fields[ifaceMethod]}, "onboot": {strconv.FormatBool(len(e.autos[s.Fields[ifaceName]]) > 0)}}
	for _, name := range iface.AddressFields() {
		if field := s.field(name); field != "" {
			p[name] = []string{field}
		}
	}
	_, options := s.further()
	return p, options
}

func (e *editor) Plan(wish format.Wish) (result format.Edit, err error) {
	w, err := readWish(wish)
	if err != nil {
		return format.Edit{}, err
	}
	if err := e.checkReadable(w); err != nil {
		return format.Edit{}, err
	}
	found := e.find(w)
	stops := w.Given.Get("onboot") == "false"
	switch {
	case wish.Absent && wish.Parameters.Get("state") == "present":
		// The stanza is in another file, and this one has an auto line against it.
		stops, result = true, e.remove(w, nil, true)
	case wish.Absent:
		stops = len(found) == len(e.stanzas[w.Name])
		result = e.remove(w, found, stops)
	case len(found) == 0:
		result, err = e.add(w)
	default:
		// Further stanzas of the family hold further addresses.
		s := found[max(0, withAddress(found, w))]
		w = fitTo(w, s)
		if differences := w.Differences(e.properties(s)); len(differences) > 0 {
			result, err = format.NewEdit(format.Update, w.Key(), differences, func() { e.update(w, s) }), e.checkUpdate(w, s)
		} else {
			err = e.checkInherited(w, s)
		}
	}
	if err != nil || result.Action == format.None {
		return format.Edit{}, err
	}
	if e.dangling != nil {
		return format.Edit{}, e.Errorf(e.dangling, "the last line ends in a backslash, which would join another to it; remove the backslash")
	}
	for _, auto := range e.autos[w.Name] {
		if stops && len(auto.options) > 0 {
			return format.Edit{}, e.Errorf(auto.options[0].first(), "this option belongs to no interface, and would join the one above; move or remove it")
		}
	}
	// The families of an interface share its auto line.
	for _, s := range e.stanzas[w.Name] {
		result.Touched = append(result.Touched, iface.Key(w.Name, s.Fields[ifaceFamily]))
	}
	return result, nil
}

func (e *editor) add(w iface.Request) (format.Edit, error) {
	method, err := w.NewMethod()
	if err = cmp.Or(err, checkMethod(w.Family, method)); err != nil {
		return format.Edit{}, err
	}
	return format.NewEdit(format.Add, w.Key(), w.Differences(nil, nil), func() {
		s := &stanza{joinedLine: e.insert(e.Last(), "iface "+w.Key()+" "+method, 0)}
		e.note(s)
		e.update(w, s)
	}), nil
}

func (e *editor) remove(w iface.Request, found []*stanza, stops bool) format.Edit {
	var result format.Edit
	do := func() {
		for _, s := range found {
			for _, l := range append(s.options, s.joinedLine) {
				e.Remove(l.physical...)
			}
		}
		if e.stanzas[w.Name] = format.Filter(e.stanzas[w.Name], func(s *stanza) bool { return !slices.Contains(found, s) }); stops {
			e.stop(w.Name)
		}
	}
	if len(found) > 0 {
		result = format.Replace(w.Key(), "method", []string{found[0].Fields[ifaceMethod]}, nil, do)
	} else if stops && len(e.autos[w.Name]) > 0 {
		result = format.Replace(w.Key(), "onboot", []string{"true"}, nil, do)
	}
	return result
}

// stop takes an interface off the auto lines, and those away that name no other.
func (e *editor) stop(name string) {
	for _, auto := range e.autos[name] {
		others := format.Filter(auto.Fields[1:], func(word string) bool { return word != name })
		if auto.Fields = append(auto.Fields[:1], others...); len(others) > 0 {
			e.store(auto.joinedLine)
		} else {
			e.Remove(auto.physical...)
		}
	}
	delete(e.autos, name)
}

func (e *editor) update(w iface.Request, s *stanza) {
	if method := w.Given.Get("method"); method != "" && method != s.Fields[ifaceMethod] {
		s.Fields[ifaceMethod] = method
		e.store(s.joinedLine)
	}
	for _, name := range format.Filter(iface.AddressFields(), w.Given.Has) {
		same := s.named(name)
		if value := w.Given.Get(name); value == "" {
			e.setOptions(s, same, nil)
		} else {
			e.setOptions(s, same, []iface.Option{{Name: name, Value: value}})
		}
	}
	if w.Options != nil {
		further, _ := s.further()
		e.setOptions(s, further, w.Options)
	}
	if onboot := w.Given.Get("onboot"); onboot == "false" {
		e.stop(w.Name)
	} else if onboot == "true" && len(e.autos[w.Name]) == 0 {
		e.note(&stanza{joinedLine: e.insert(s.first().Prev(), "auto "+w.Name, 0)})
	}
}

// setOptions turns some lines of a stanza into the wanted options. Each option
// takes the first free line of its name, so that commands such as up keep their order.
func (e *editor) setOptions(s *stanza, free []*joinedLine, wanted []iface.Option) {
	for _, o := range wanted {
		i := slices.IndexFunc(free, func(l *joinedLine) bool { return l.Fields[0] == o.Name })
		if i < 0 {
			last, indent := s.joinedLine, "\t"
			if n := len(s.options); n > 0 {
				last = s.options[n-1]
				indent = lines.Indent(last.String())
			}
			s.options = append(s.options, e.insert(last.last(), indent+o.String(), 2))
			continue
		}
		if l := free[i]; l.option() != o {
			l.Fields = []string{o.Name, o.Value}
			e.store(l)
		}
		free = slices.Delete(free, i, i+1)
	}
	for _, l := range free {
		e.Remove(l.physical...)
	}
	s.options = format.Filter(s.options, func(l *joinedLine) bool { return !slices.Contains(free, l) })
}

func (e *editor) Entries(cconfig.Parameters) []format.Entry {
	list := format.NewEntryList()
	for line := range e.All() {
		if s := e.headers[line]; s != nil && !list.Keys[iface.Key(s.Fields[ifaceName], s.Fields[ifaceFamily])] {
			properties, options := e.properties(s)
			iface.AddEntry(list, e, s.Fields[ifaceName], s.Fields[ifaceFamily], properties, options)
		}
	}
	return list.Entries
}
