package inventory

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"cdist/internal/value"
)

// In a chain of groups, a host has the tags from its own upwards, and the variable of
// the lowest of them, whatever their names and order.
func TestChainsOfGroups(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		var names []string
		for _, number := range random.Perm(1 + random.IntN(6)) {
			names = append(names, fmt.Sprint("g", number))
		}
		var groups []value.Pair
		for _, i := range random.Perm(len(names)) {
			groups = append(groups, value.Pair{Key: names[i], Value: value.Map(
				value.Pair{Key: "hosts", Value: value.Strings("in-" + names[i])},
				value.Pair{Key: "children", Value: value.Strings(names[i+1 : min(i+2, len(names))]...)},
				value.Pair{Key: "vars", Value: value.Map(value.Pair{Key: "from", Value: value.String(names[i])})},
			)})
		}
		hosts, err := hostsOf("list", value.Map(groups...), nil)
		for i, name := range names {
			if host := hosts["in-"+name]; err != nil || !slices.Equal(host.Tags, distinct(names[:i+1])) || member(host.Variables, "from").Text() != name {
				t.Fatalf("in the chain %v, the host of %s has %v and %s; %v", names, name, host.Tags, host.Variables.JSON(), err)
			}
		}
	}
}

func FuzzAnsibleList(f *testing.F) {
	f.Add(`{"a": {"children": ["b"], "vars": {"x": "{{ y }}"}}, "b": ["h"], "_meta": {"hostvars": {"h": {"u": {"__ansible_unsafe": "{{"}}}}}`)
	f.Add(`{"a": {"children": ["all", "a"], "hosts": [{}]}}`)
	f.Fuzz(func(t *testing.T, text string) {
		list, err := value.ParseJSON("list", []byte(text))
		if err != nil {
			return
		}
		hosts, _ := hostsOf("list", list, nil)
		for name := range hosts {
			if err := checkName(name); err != nil {
				t.Error(err)
			}
		}
	})
}
