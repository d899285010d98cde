package filemapper

import (
	"slices"
	"strconv"

	"cdist/cconfig"
	"cdist/types/filemapper/internal/lines"
)

func (e *interfacesEditor) find(w networkWish) []*stanza {
	return those(e.stanzas[w.name], func(s *stanza) bool { return s.Fields[ifaceFamily] == w.family })
}

func (w networkWish) hasAddress(s *stanza) bool {
	address := s.field("address")
	return address != nil && address.option().value == w.given.Get("address")
}

func (e *interfacesEditor) properties(s *stanza) (cconfig.Parameters, []networkOption) {
	p := cconfig.Parameters{"method": {s.Fields[ifaceMethod]}, "onboot": {strconv.FormatBool(len(e.autos[s.Fields[ifaceName]]) > 0)}}
	for _, name := range networkAddressFields() {
		if field := s.field(name); field != nil {
			p[name] = []string{field.option().value}
		}
	}
	_, options := s.further()
	return p, options
}

func (e *interfacesEditor) plan(wish Wish) (result edit, err error) {
	w, err := readInterfacesWish(wish)
	if err != nil {
		return edit{}, err
	}
	found := e.find(w)
	stops := w.given.Get("onboot") == "false"
	switch {
	case wish.Absent && wish.Parameters.Get("state") == "present":
		// The stanza is in another file, and this one has an auto line against it.
		stops, result = true, e.remove(w, nil, true)
	case wish.Absent:
		stops = len(found) == len(e.stanzas[w.name])
		result = e.remove(w, found, stops)
	case len(found) == 0:
		result, err = e.add(w)
	default:
		// Further stanzas of the family hold further addresses.
		s := found[max(0, slices.IndexFunc(found, w.hasAddress))]
		if differences := w.differences(e.properties(s)); len(differences) > 0 {
			result = newEdit(Update, w.key(), differences, func() { e.update(w, s) })
		}
	}
	if err != nil || result.Action == None {
		return edit{}, err
	}
	if e.dangling != nil {
		return edit{}, e.Errorf(e.dangling, "the last line ends in a backslash, which would join another to it; remove the backslash")
	}
	for _, auto := range e.autos[w.name] {
		if stops && len(auto.options) > 0 {
			return edit{}, e.Errorf(auto.options[0].first(), "this option belongs to no interface, and would join the one above; move or remove it")
		}
	}
	// The families of an interface share its auto line.
	for _, s := range e.stanzas[w.name] {
		result.Touched = append(result.Touched, networkKey(w.name, s.Fields[ifaceFamily]))
	}
	return result, nil
}

func (e *interfacesEditor) add(w networkWish) (edit, error) {
	method, err := w.newMethod()
	if err != nil {
		return edit{}, err
	}
	return newEdit(Add, w.key(), w.differences(nil, nil), func() {
		s := &stanza{interfacesLine: e.insert(e.Last(), "iface "+w.key()+" "+method, 0)}
		e.note(s)
		e.update(w, s)
	}), nil
}

func (e *interfacesEditor) remove(w networkWish, found []*stanza, stops bool) edit {
	var result edit
	do := func() {
		for _, s := range found {
			for _, l := range append(s.options, s.interfacesLine) {
				e.Remove(l.physical...)
			}
		}
		if e.stanzas[w.name] = those(e.stanzas[w.name], func(s *stanza) bool { return !slices.Contains(found, s) }); stops {
			e.stop(w.name)
		}
	}
	if len(found) > 0 {
		result = newEdit(Remove, w.key(), differ("method", []string{found[0].Fields[ifaceMethod]}, nil), do)
	} else if stops && len(e.autos[w.name]) > 0 {
		result = newEdit(Remove, w.key(), differ("onboot", []string{"true"}, nil), do)
	}
	return result
}

// stop takes an interface off the auto lines, and those away that name no other.
func (e *interfacesEditor) stop(name string) {
	for _, auto := range e.autos[name] {
		others := those(auto.Fields[1:], func(word string) bool { return word != name })
		if auto.Fields = append(auto.Fields[:1], others...); len(others) > 0 {
			e.store(auto.interfacesLine)
		} else {
			e.Remove(auto.physical...)
		}
	}
	delete(e.autos, name)
}

func (e *interfacesEditor) update(w networkWish, s *stanza) {
	if method := w.given.Get("method"); method != "" && method != s.Fields[ifaceMethod] {
		s.Fields[ifaceMethod] = method
		e.store(s.interfacesLine)
	}
	for _, name := range those(networkAddressFields(), w.given.Has) {
		same := those(s.options, func(l *interfacesLine) bool { return l.Fields[0] == name })
		if value := w.given.Get(name); value == "" {
			e.setOptions(s, same, nil)
		} else {
			e.setOptions(s, same[:min(1, len(same))], []networkOption{{name, value}})
		}
	}
	if w.options != nil {
		further, _ := s.further()
		e.setOptions(s, further, w.options)
	}
	if onboot := w.given.Get("onboot"); onboot == "false" {
		e.stop(w.name)
	} else if onboot == "true" && len(e.autos[w.name]) == 0 {
		e.note(&stanza{interfacesLine: e.insert(s.first().Prev(), "auto "+w.name, 0)})
	}
}

// setOptions turns some lines of a stanza into the wanted options. Each option
// takes the first free line of its name, so that commands such as up keep their order.
func (e *interfacesEditor) setOptions(s *stanza, free []*interfacesLine, wanted []networkOption) {
	for _, o := range wanted {
		i := slices.IndexFunc(free, func(l *interfacesLine) bool { return l.Fields[0] == o.name })
		if i < 0 {
			last, indent := s.interfacesLine, "\t"
			if n := len(s.options); n > 0 {
				last = s.options[n-1]
				indent = lines.Indent(last.String())
			}
			s.options = append(s.options, e.insert(last.last(), indent+o.String(), 2))
			continue
		}
		if l := free[i]; l.option() != o {
			l.Fields = []string{o.name, o.value}
			e.store(l)
		}
		free = slices.Delete(free, i, i+1)
	}
	for _, l := range free {
		e.Remove(l.physical...)
	}
	s.options = those(s.options, func(l *interfacesLine) bool { return !slices.Contains(free, l) })
}

func (e *interfacesEditor) Entries(cconfig.Parameters) ([]Entry, error) {
	list := newEntryList()
	for line := range e.All() {
		if s := e.headers[line]; s != nil && !list.keys[networkKey(s.Fields[ifaceName], s.Fields[ifaceFamily])] {
			properties, options := e.properties(s)
			addNetworkEntry(list, e, s.Fields[ifaceName], s.Fields[ifaceFamily], properties, options)
		}
	}
	return list.entries, nil
}
