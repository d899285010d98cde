package hiera

import (
	"cmp"
	"net/netip"
	"strings"

	"cdist/internal/value"
)

// variables are what %{NAME} can name for one host.
type variables struct {
	host  string
	tags  []string
	facts value.Value
	item  *value.Pair // the current item of mapped_paths
}

func splitVariable(name string) ([]string, error) {
	return value.SplitKey(strings.TrimPrefix(name, "::"))
}

// get returns null for a variable that is not set.
func (vars *variables) get(name string) value.Value {
	segments, err := splitVariable(name)
	if err != nil {
		return value.Value{}
	}
	root, rest := segments[0], segments[1:]
	var v value.Value
	// The controller's own variables come first, so that no fact can pose as one.
	switch {
	case vars.item != nil && root == vars.item.Key:
		v = vars.item.Value
	case root == "trusted":
		v = vars.trusted()
	case root == "clientcert":
		v = value.String(vars.host)
	case root == "tags":
		v = value.Strings(vars.tags...)
	case root == "facts" && len(rest) > 0:
		return vars.fact(rest)
	case root == "facts":
		v = vars.facts
	default:
		if v = vars.fact(segments); v.Kind() == value.Null && root == "environment" {
			return value.String("production")
		}
		return v
	}
	v, _ = v.Walk(rest)
	return v
}

func (vars *variables) trusted() value.Value {
	hostname, domain := vars.host, ""
	if _, err := netip.ParseAddr(vars.host); err != nil {
		hostname, domain, _ = strings.Cut(vars.host, ".")
	}
	return value.Map(
		value.Pair{Key: "certname", Value: value.String(vars.host)},
		value.Pair{Key: "hostname", Value: value.String(hostname)},
		value.Pair{Key: "domain", Value: value.String(domain)})
}

func (vars *variables) fact(segments []string) value.Value {
	if v, ok := vars.facts.Walk(segments); ok {
		return v
	}
	// External and custom facts are stored under a name in lower case.
	segments[0] = strings.ToLower(segments[0])
	if v, ok := vars.facts.Walk(segments); ok {
		return v
	}
	v, _ := vars.facts.Dig(modernName(strings.Join(segments, ".")))
	return v
}

// modernName translates Facter's legacy names, which older hierarchies use.
func modernName(name string) string {
	return cmp.Or(map[string]string{
		"osfamily": "os.family", "operatingsystem": "os.name", "architecture": "os.architecture",
		"operatingsystemrelease": "os.release.full", "operatingsystemmajrelease": "os.release.major",
		"ipaddress": "networking.ip", "hostname": "networking.hostname", "fqdn": "networking.fqdn", "domain": "networking.domain",
	}[name], name)
}

// text returns a variable for use inside a string. As in Puppet, one that is not set is empty.
func (vars *variables) text(name string, at value.Position) (string, error) {
	v := vars.get(name)
	if v.Kind() == value.Sequence || v.Kind() == value.Mapping {
		return "", at.Errorf("%%{%s} is %s, which cannot stand in text; name one of its members, or use mapped_paths for a level", name, v.Kind())
	}
	return v.Text(), nil
}
