package filemapper

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"cdist/cconfig"
	"cdist/internal/record"
	"cdist/types/filemapper/internal/lines"
)

// hostsMarker, followed by the object's id, ends the lines that this format and
// cdist 7 add.
const hostsMarker = "# __hosts/"

// hostsMapper reads hosts(5). A record is a canonical name in one address family.
type hostsMapper struct{ lineBased }

func openHosts(b base) (Mapper, error) { return hostsMapper{b.withEditor(newHostsEditor)}, nil }

// hostsLine is an address, a name and aliases.
type hostsLine struct {
	lines.Row
	line    *lines.Line
	address netip.Addr
}

func parseHostsLine(text string) (hostsLine, bool) {
	body, _, _ := strings.Cut(text, "#")
	h := hostsLine{Row: lines.Split(body, 0, "")}
	if len(h.Fields) < 2 {
		return h, false
	}
	h.Tail += text[len(body):]
	var err error
	h.address, err = netip.ParseAddr(h.Fields[0])
	return h, err == nil
}

func (h hostsLine) aliases() []string { return h.Fields[2:] }
func (h hostsLine) key() string       { return hostsKey(h.Fields[1], h.address) }

func hostsKey(name string, address netip.Addr) string {
	if address.Is6() {
		return strings.ToLower(name) + " (IPv6)"
	}
	return strings.ToLower(name)
}

type hostsWish struct {
	name, ip, marker string
	// address is not valid where an absent record has none.
	address netip.Addr
	// aliases is nil where they are left as they are.
	aliases []string
}

func readHostsWish(wish Wish) (hostsWish, error) {
	p := wish.Parameters
	w := hostsWish{name: named(wish, "name"), ip: strings.TrimSpace(p.Get("ip")), marker: hostsMarker + wish.ID}
	if w.name == "" || strings.ContainsAny(w.name, "# \t") || !callable(w.name, wish.ID) {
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
		if strings.Contains(alias, "#") || !callable(alias) {
			return w, fmt.Errorf("--alias %q is not a host name: it holds # or a line break", alias)
		}
	}
	if p.Has("alias") {
		w.aliases = append([]string{}, lines.Split(strings.Join(p["alias"], " "), 0, "").Fields...)
	}
	return w, nil
}

func (w hostsWish) key() string             { return hostsKey(w.name, w.address) }
func (w hostsWish) wrote(h hostsLine) bool  { return lines.Trim(h.Tail) == w.marker }
func (w hostsWish) sameIP(h hostsLine) bool { return h.address == w.address }
func (w hostsWish) sameAliases(h hostsLine) bool {
	return w.aliases == nil || slices.EqualFunc(h.aliases(), w.aliases, strings.EqualFold)
}

func (hostsMapper) Claim(wish Wish) (Claim, error) {
	w, err := readHostsWish(wish)
	return claim(wish, w.key(), strings.Join(append([]string{w.address.String()}, w.aliases...), " ")), err
}

func newHostsEditor(file *lines.File) editor {
	return hostsEditor{file, file.Index(func(text string, add func(string)) {
		if h, ok := parseHostsLine(text); ok {
			add(strings.ToLower(h.Fields[1]))
		}
	})}
}

type hostsEditor struct {
	*lines.File
	byName *lines.Index
}

func (e hostsEditor) find(name string) []hostsLine {
	var found []hostsLine
	for _, line := range e.byName.Lines(strings.ToLower(name)) {
		h, _ := parseHostsLine(line.Text())
		h.line = line
		found = append(found, h)
	}
	return found
}

func (e hostsEditor) plan(wish Wish) (edit, error) {
	w, err := readHostsWish(wish)
	if err != nil {
		return edit{}, err
	}
	found := e.find(w.name)
	family := those(found, func(h hostsLine) bool { return !w.address.IsValid() || h.key() == w.key() })
	if wish.Absent {
		// cdist 7 promises to leave lines that were entered by hand, so those go
		// only for a call that points at them.
		if slices.ContainsFunc(family, w.sameIP) || wish.Parameters.Has("file") && len(family) > 0 {
			return e.remove(family), nil
		}
		return e.remove(those(found, w.wrote)), nil
	}
	sameIP := those(family, w.sameIP)
	if slices.ContainsFunc(sameIP, w.sameAliases) {
		return edit{}, nil
	}
	if best := slices.Concat(those(sameIP, w.wrote), those(family, w.wrote), sameIP, family, those(found, w.wrote)); len(best) > 0 {
		// cdist 7 leaves a marked line behind at each change of address.
		stale := those(family, func(h hostsLine) bool { return w.wrote(h) && h.line != best[0].line })
		return e.update(w, best[0], stale), nil
	}
	differences := differ("ip", nil, []string{w.ip})
	if len(w.aliases) > 0 {
		differences = append(differences, differ("alias", nil, w.aliases)...)
	}
	return newEdit(Add, w.key(), differences, func() {
		e.Append(lines.Row{Fields: append([]string{w.ip, w.name}, w.aliases...), Tail: "  " + w.marker}.String())
	}), nil
}

func (e hostsEditor) remove(found []hostsLine) edit {
	if len(found) == 0 {
		return edit{}
	}
	var addresses, keys []string
	for _, h := range found {
		addresses, keys = append(addresses, h.Fields[0]), append(keys, h.key())
	}
	return newEdit(Remove, "", differ("ip", addresses, nil), func() {
		for _, h := range found {
			e.Remove(h.line)
		}
	}).touching(keys...)
}

func (e hostsEditor) update(w hostsWish, h hostsLine, stale []hostsLine) edit {
	var differences []record.Difference
	row := h.Row
	row.Fields = slices.Clone(row.Fields)
	if !w.sameIP(h) {
		differences, row.Fields[0] = differ("ip", h.Fields[:1], []string{w.ip}), w.ip
	}
	if !w.sameAliases(h) {
		differences = append(differences, differ("alias", h.aliases(), w.aliases)...)
		row.Fields = append(row.Fields[:2], w.aliases...)
	}
	return newEdit(Update, w.key(), differences, func() {
		e.Set(h.line, row.String())
		for _, other := range stale {
			e.Remove(other.line)
		}
	}).touching(w.key(), h.key())
}

func (e hostsEditor) Entries(cconfig.Parameters) ([]Entry, error) {
	var all []hostsLine
	seen := map[string]bool{}
	for line := range e.All() {
		if h, ok := parseHostsLine(line.Text()); ok && !seen[h.key()] && callable(h.Fields...) {
			all, seen[h.key()] = append(all, h), true
		}
	}
	var entries []Entry
	for _, h := range all {
		name := h.Fields[1]
		entry := namedEntry(h.key(), name, "name", cconfig.Parameters{"ip": h.Fields[:1]})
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
	return entries, nil
}
