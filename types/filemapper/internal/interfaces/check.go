package interfaces

import (
	"fmt"
	"slices"
	"strings"

	"cdist/types/filemapper/internal/format"
	"cdist/types/filemapper/internal/iface"
)

// checkMethod refuses words for which ifup would refuse the whole file.
func checkMethod(family, method string) error {
	methods, known := map[string]string{
		iface.Inet:  "static dhcp manual loopback bootp tunnel ppp wvdial ipv4ll",
		iface.Inet6: "static dhcp manual loopback auto tunnel v4tunnel 6to4",
		"ipx":       "static dynamic",
		"can":       "static",
	}[family]
	switch {
	case !known:
		return fmt.Errorf("ifup does not know the family %q; there are inet, inet6, ipx and can", family)
	case !slices.Contains(strings.Fields(methods), method):
		return fmt.Errorf("ifup has no method %q for %s; choose one of %s", method, family, methods)
	}
	return nil
}

// checkReadable refuses a wish that may concern a stanza in the style of ifupdown2,
// or one that takes its family or method from a template.
func (e *editor) checkReadable(w iface.Request) error {
	for _, s := range e.incomplete[w.Name] {
		if rest := s.Fields[ifaceFamily:]; len(rest) == 0 || rest[0] == w.Family || checkMethod(rest[0], "static") != nil {
			return e.Errorf(s.first(), "this stanza names no family or no method, so its settings cannot be told from those of %s; write \"iface %[1]s METHOD\", or manage the file with __file", w.Key())
		}
	}
	return nil
}

// checkUpdate refuses a change that ifup would not act on.
func (e *editor) checkUpdate(w iface.Request, s *stanza) error {
	method, address := s.Fields[ifaceMethod], w.Given.Get("address")
	switch {
	case w.Given.Has("method") && w.Given.Get("method") != method:
		if err := checkMethod(w.Family, w.Given.Get("method")); err != nil {
			return err
		}
	case !w.Given.Has("method") && address != "" && address != s.field("address") && method != "static" && !strings.HasSuffix(method, "tunnel"):
		return e.Errorf(s.first(), "ifup ignores an address under the method %s; give --method static too", method)
	}
	if addresses := s.named("address"); len(addresses) > 1 && w.Given.Has("address") {
		return e.Errorf(addresses[1].first(), "ifup takes one address from a stanza; give this one a stanza of its own")
	}
	return e.checkInherited(w, s)
}

// checkInherited refuses a setting that a stanza's template may have: ifup would
// join the two values.
func (e *editor) checkInherited(w iface.Request, s *stanza) error {
	at := slices.Index(s.Fields[ifaceMethod:len(s.Fields)-1], "inherits")
	if at < 0 {
		return nil
	}
	names := format.Filter(iface.AddressFields(), func(name string) bool {
		return w.Given.Has(name) || name == "netmask" && strings.Contains(w.Given.Get("address"), "/")
	})
	for _, o := range w.Options {
		if !strings.HasSuffix(o.Name, "up") && !strings.HasSuffix(o.Name, "down") {
			names = append(names, o.Name)
		}
	}
	name := s.Fields[ifaceMethod+at+1]
	for _, template := range e.stanzas[name] {
		if i := slices.IndexFunc(names, func(name string) bool { return len(template.named(name)) > 0 }); i >= 0 {
			return e.Errorf(s.first(), "this stanza inherits its %s from %s, and ifup cannot override that; set it there, or remove it there", names[i], name)
		}
	}
	return nil
}
