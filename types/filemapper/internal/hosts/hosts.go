// Package hosts reads hosts(5). A record is a canonical name in one address family.
package hosts

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"cdist/cconfig"
	"cdist/internal/record"
	"cdist/types/filemapper/internal/format"
	"cdist/types/filemapper/internal/lines"
)

// markerPrefix, followed by the object's id, ends the lines that this format and
// cdist 7 add.
const markerPrefix = "# __hosts/"

type mapper struct{ format.LineBased }

func Open(b format.Base) (format.Mapper, error) { return mapper{b.WithEditor(newEditor)}, nil }

// hostLine is an address, a name and aliases.
type hostLine struct {
	lines.Row
	line    *lines.Line
	address netip.Addr
}

func parseLine(text string) (hostLine, bool) {
	body, _, _ := strings.Cut(text, "#")
	h := hostLine{Row: lines.Split(body, 0, "")}
	if len(h.Fields) < 2 {
		return h, false
	}
	h.Tail += text[len(body):]
	var err error
	h.address, err = netip.ParseAddr(h.Fields[0])
	return h, err == nil
}

func (h hostLine) aliases() []string { return h.Fields[2:] }
func (h hostLine) key() string       { return recordKey(h.Fields[1], h.address) }

func recordKey(name string, address netip.Addr) string {
	if address.Is6() {
		return strings.ToLower(name) + " (IPv6)"
	}
	return strings.ToLower(name)
}

type request struct {
	name, ip, marker string
	// address is not valid where an absent record has none.
	address netip.Addr
	// aliases is nil where they are left as they are.
	aliases []string
}

func readWish(wish format.Wish) (request, error) {
	p := wish.Parameters
	w := request{name: format.Named(wish, "name"), ip: strings.TrimSpace(p.Get("ip")), marker: markerPrefix + wish.ID}
	if w.name == "" || strings.ContainsAny(w.name, "# \t") || !format.Callable(w.name, wish.ID) {
		return w, fmt.Errorf("%q is not a host name: it must be one word without #", w.name)
	}
	var err error
	w.address, err = netip.ParseAddr(w.ip)
	switch {
	case wish.Absent:
		return w, nil
	case !p.Has("ip"):
		return w, fmt.Errorf("--ip is required to add %s", w.name)
	case err != nil || strings.ContainsAny(w.ip, "# \t\r\n"):
		return w, fmt.Errorf("--ip %q is not an IPv4 or IPv6 address", w.ip)
	}
	for _, alias := range p["alias"] {
		if strings.Contains(alias, "#") || !format.Callable(alias) {
			return w, fmt.Errorf("--alias %q is not a host name: it holds # or a line break", alias)
		}
	}
	if p.Has("alias") {
		w.aliases = append([]string{}, lines.Split(strings.Join(p["alias"], " "), 0, "").Fields...)
	}
	return w, nil
}

func (w request) key() string            { return recordKey(w.name, w.address) }
func (w request) wrote(h hostLine) bool  { return lines.Trim(h.Tail) == w.marker }
func (w request) sameIP(h hostLine) bool { return h.address == w.address }
func (w request) sameAliases(h hostLine) bool {
	return w.aliases == nil || slices.EqualFunc(h.aliases(), w.aliases, strings.EqualFold)
}

func (mapper) Claim(wish format.Wish) (key, want string, err error) {
	w, err := readWish(wish)
	return w.key(), strings.Join(append([]string{w.address.String()}, w.aliases...), " "), err
}

func newEditor(file *lines.File) format.Editor {
	return editor{file, file.Index(func(text string, add func(string)) {
		if h, ok := parseLine(text); ok {
			add(strings.ToLower(h.Fields[1]))
		}
	})}
}

type editor struct {
	*lines.File
	byName *lines.Index
}

func (e editor) find(name string) []hostLine {
	return format.Map(e.byName.Lines(strings.ToLower(name)), func(line *lines.Line) hostLine {
		h, _ := parseLine(line.Text())
		h.line = line
		return h
	})
}

func (e editor) Plan(wish format.Wish) (format.Edit, error) {
	w, err := readWish(wish)
	if err != nil {
		return format.Edit{}, err
	}
	found := e.find(w.name)
	family := format.Filter(found, func(h hostLine) bool { return !w.address.IsValid() || h.key() == w.key() })
	if wish.Absent {
		// cdist 7 promises to leave lines that were entered by hand, so those go
		// only for a call that points at them.
		if slices.ContainsFunc(family, w.sameIP) || wish.Parameters.Has("file") && len(family) > 0 {
			return e.remove(family), nil
		}
		return e.remove(format.Filter(found, w.wrote)), nil
	}
	sameIP := format.Filter(family, w.sameIP)
	if slices.ContainsFunc(sameIP, w.sameAliases) {
		return format.Edit{}, nil
	}
	if best := slices.Concat(format.Filter(sameIP, w.wrote), format.Filter(family, w.wrote), sameIP, family, format.Filter(found, w.wrote)); len(best) > 0 {
		// cdist 7 leaves a marked line behind at each change of address.
		stale := format.Filter(family, func(h hostLine) bool { return w.wrote(h) && h.line != best[0].line })
		return e.update(w, best[0], stale), nil
	}
	differences := format.Differ("ip", nil, []string{w.ip})
	if len(w.aliases) > 0 {
		differences = append(differences, format.Differ("alias", nil, w.aliases)...)
	}
	return format.NewEdit(format.Add, w.key(), differences, func() {
		e.Append(lines.Row{Fields: append([]string{w.ip, w.name}, w.aliases...), Tail: "  " + w.marker}.String())
	}), nil
}

func (e editor) remove(found []hostLine) format.Edit {
	if len(found) == 0 {
		return format.Edit{}
	}
	addresses := format.Map(found, func(h hostLine) string { return h.Fields[0] })
	return format.Replace("", "ip", addresses, nil, func() { e.drop(found) }).Touching(format.Map(found, hostLine.key)...)
}

func (e editor) drop(found []hostLine) {
	e.Remove(format.Map(found, func(h hostLine) *lines.Line { return h.line })...)
}

func (e editor) update(w request, h hostLine, stale []hostLine) format.Edit {
	var differences []record.Difference
	row := h.Row
	row.Fields = slices.Clone(row.Fields)
	if !w.sameIP(h) {
		differences, row.Fields[0] = format.Differ("ip", h.Fields[:1], []string{w.ip}), w.ip
	}
	if !w.sameAliases(h) {
		differences = append(differences, format.Differ("alias", h.aliases(), w.aliases)...)
		row.Fields = append(row.Fields[:2], w.aliases...)
	}
	return format.NewEdit(format.Update, w.key(), differences, func() {
		e.Set(h.line, row.String())
		e.drop(stale)
	}).Touching(w.key(), h.key())
}

func (e editor) Entries(cconfig.Parameters) []format.Entry {
	var all []hostLine
	seen := map[string]bool{}
	for line := range e.All() {
		if h, ok := parseLine(line.Text()); ok && !seen[h.key()] && format.Callable(h.Fields...) {
			all, seen[h.key()] = append(all, h), true
		}
	}
	var entries []format.Entry
	for _, h := range all {
		name := h.Fields[1]
		entry := format.NamedEntry(h.key(), name, "name", cconfig.Parameters{"ip": h.Fields[:1]})
		if len(h.aliases()) > 0 {
			entry.Properties["alias"] = h.aliases()
		}
		if h.address.Is6() {
			// An entry's parameters must not depend on other records; its id may.
			entry.Properties["name"] = []string{name}
			if seen[strings.ToLower(name)] {
				entry.ID += "/ipv6"
			}
		}
		entries = append(entries, entry)
	}
	return entries
}
