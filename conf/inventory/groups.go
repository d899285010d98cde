package inventory

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"cdist/conf/secrets"
	"cdist/internal/value"
)

// group is one of Ansible's.
type group struct {
	name            string
	hosts, children []string
	variables       value.Value
	// depth is the length of the longest way down to it from "all".
	depth, priority int
}

// hostsOf reads the JSON of --list. If that has no variables of hosts, ask gives them, unless it is nil.
func hostsOf(path string, list value.Value, ask func(host string) (value.Value, error)) (map[string]Host, error) {
	groups, err := groupsOf(list)
	if err != nil {
		return nil, fmt.Errorf("inventory %s: %w", path, err)
	}
	memberships := map[string][]*group{}
	for _, g := range groups {
		for name := range g.members(groups) {
			memberships[name] = append(memberships[name], g)
		}
	}
	own, hasOwn := member(list, "_meta").Get("hostvars")
	hosts := map[string]Host{}
	for name, among := range memberships {
		variables := member(own, name)
		if err = checkName(name); err != nil {
			return nil, fmt.Errorf("inventory %s: %w", path, err)
		} else if !hasOwn && ask != nil {
			if variables, err = ask(name); err != nil {
				return nil, err
			}
		}
		hosts[name] = hostIn(among, name, variables, value.Position{File: path})
	}
	return hosts, nil
}

// hostIn ranks variables as Ansible does: a host's over a group's, and a child's over its parent's.
func hostIn(groups []*group, name string, own value.Value, at value.Position) Host {
	slices.SortFunc(groups, func(a, b *group) int {
		return cmp.Or(cmp.Compare(a.depth, b.depth), cmp.Compare(a.priority, b.priority), cmp.Compare(a.name, b.name))
	})
	var tags []string
	var pairs []value.Pair
	for _, g := range groups {
		if pairs = append(pairs, g.variables.Pairs()...); g.name != "all" && g.name != "ungrouped" {
			tags = append(tags, g.name)
		}
	}
	variables := secrets.MarkCiphertext(value.Map(append(pairs, own.Pairs()...)...))
	return Host{Name: name, Tags: distinct(tags), Variables: flagTemplates(variables, at)}
}

func groupsOf(list value.Value) (map[string]*group, error) {
	groups := map[string]*group{"all": {name: "all"}}
	for _, pair := range list.Pairs() {
		if pair.Key == "_meta" {
			continue
		}
		hosts := pair.Value
		if hosts.Kind() == value.Mapping {
			hosts = member(hosts, "hosts")
		}
		g := &group{name: pair.Key, variables: member(pair.Value, "vars"), priority: 1}
		var hostsOK, childrenOK bool
		g.hosts, hostsOK = namesIn(hosts)
		if g.children, childrenOK = namesIn(member(pair.Value, "children")); !hostsOK || !childrenOK {
			return nil, fmt.Errorf("the group %q must have lists of names as its hosts and children, as `ansible-inventory --list` prints them", g.name)
		}
		if priority, err := strconv.Atoi(member(g.variables, "ansible_group_priority").Text()); err == nil {
			g.priority = priority
		}
		groups[g.name] = g
	}
	groups["all"].children = slices.DeleteFunc(slices.Sorted(maps.Keys(groups)), func(name string) bool { return name == "all" })
	return groups, groups["all"].deepenChildren(groups)
}

func namesIn(list value.Value) (names []string, ok bool) {
	for _, item := range list.Items() {
		if item = flagTemplates(item, value.Position{}); item.Kind() != value.Scalar {
			return nil, false
		}
		names = append(names, item.Text())
	}
	return names, list.Kind() == value.Sequence || list.Kind() == value.Null
}

func (g *group) deepenChildren(groups map[string]*group) error {
	if g.depth > len(groups) {
		return fmt.Errorf("the group %q lies below a group that is its own descendant", g.name)
	}
	for _, name := range g.children {
		// A group without members is not listed.
		if child := groups[name]; child != nil && child.depth <= g.depth {
			child.depth = g.depth + 1
			if err := child.deepenChildren(groups); err != nil {
				return err
			}
		}
	}
	return nil
}

// members gives the hosts of the group and of all below it.
func (g *group) members(groups map[string]*group) map[string]bool {
	hosts, seen := map[string]bool{}, map[*group]bool{nil: true}
	for queue := []*group{g}; len(queue) > 0; queue = queue[1:] {
		if next := queue[0]; !seen[next] {
			seen[next] = true
			for _, name := range next.hosts {
				hosts[name] = true
			}
			for _, name := range next.children {
				queue = append(queue, groups[name])
			}
		}
	}
	return hosts
}

// flagTemplates flags the text that Ansible would fill in, and gives every value the position.
func flagTemplates(v value.Value, at value.Position) value.Value {
	// This is how Ansible spells !unsafe in JSON.
	if plain, ok := v.Get("__ansible_unsafe"); ok && len(v.Pairs()) == 1 {
		return plain.At(at)
	}
	switch v.Kind() {
	case value.Sequence:
		items := slices.Clone(v.Items())
		for i := range items {
			items[i] = flagTemplates(items[i], at)
		}
		v = value.List(items...)
	case value.Mapping:
		pairs := slices.Clone(v.Pairs())
		for i := range pairs {
			pairs[i].Value = flagTemplates(pairs[i].Value, at)
		}
		v = value.Map(pairs...)
	default:
		v = v.FlagJinja()
	}
	return v.At(at)
}

// member is null if the key is missing.
func member(v value.Value, key string) value.Value {
	found, _ := v.Get(key)
	return found
}
