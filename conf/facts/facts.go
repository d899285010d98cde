// Package facts finds out what a target is. Its sources are, from the weakest:
// global explorers, core facts, custom facts and external facts.
//
// Everything that needs no other fact travels in the caller's first batch. One
// more round trip is spent only on custom facts, and on a site's explorers that
// run a built-in one which the controller derives. A target's answers are data:
// they never run on the controller, and name a file only if the name is plain.
package facts

import (
	"maps"
	"slices"
	"strings"

	"cdist/internal/value"
)

// Facts is what is known of one host. It does not change once gathered.
type Facts struct {
	tree      value.Value
	explorers map[string][]byte
	origins   []Origin
	// derived holds the built-in explorers' output.
	derived map[string]string
	// sent names the explorers that are on the target already.
	sent map[string]bool
}

// Origin is one source of a fact, and what became of it.
type Origin struct {
	Fact   string
	source string // a file, "core" or "built-in explorer"
	lost   string // why the fact's value is not from this source; empty if it is
}

func (o Origin) String() string {
	if o.lost == "" {
		return o.Fact + ": from " + o.source
	}
	return o.Fact + ": not from " + o.source + ": " + o.lost
}

// Tree returns all facts as a mapping, sorted by name.
func (f *Facts) Tree() value.Value { return f.tree }

// Get follows a dotted name. As in Facter, a fact's own name may be in any
// letter case, while the keys inside it must match.
func (f *Facts) Get(dotted string) (value.Value, bool) {
	if found, ok := f.tree.Dig(dotted); ok {
		return found, true
	}
	name, _, _ := strings.Cut(dotted, ".")
	return f.tree.Dig(strings.ToLower(name) + dotted[len(name):])
}

// Explorers returns the files of $__global/explorer: each explorer's output and
// each flat fact. Every name is a plain file name.
func (f *Facts) Explorers() map[string][]byte { return f.explorers }

// Origins lists every source that was considered, sorted by fact.
func (f *Facts) Origins() []Origin { return f.origins }

func factName(dotted string) string {
	name, _, _ := strings.Cut(dotted, ".")
	return strings.ToLower(name)
}

// setting is a source's value for a fact.
type setting struct {
	name   string
	value  value.Value
	source string
}

// findings are a host's answers so far.
type findings struct {
	derived   map[string]string
	explored  map[string]explored
	core      []value.Pair
	overrides []setting // external and custom facts, weakest first
	losers    []Origin
}

type explored struct {
	source string
	output []byte
}

func (found *findings) assemble() *Facts {
	facts := &Facts{explorers: map[string][]byte{}, derived: found.derived, origins: slices.Clone(found.losers)}
	winners := map[string]setting{}
	set := func(s setting) {
		if old, ok := winners[s.name]; ok {
			facts.origins = append(facts.origins, Origin{s.name, old.source, "replaced by " + s.source})
		}
		winners[s.name] = s
	}
	explorer := func(name, source string, output []byte) {
		facts.explorers[name] = output
		set(setting{name, value.String(strings.TrimRight(string(output), "\n")), source})
	}
	for name, output := range found.derived {
		explorer(name, "built-in explorer", []byte(output))
	}
	for name, result := range found.explored {
		explorer(name, result.source, result.output)
	}
	for _, fact := range found.core {
		set(setting{fact.Key, fact.Value, "core"})
		if _, taken := facts.explorers[fact.Key]; !taken {
			facts.flatten(fact.Key, fact.Value)
		}
	}
	for _, s := range found.overrides {
		set(s)
		// Types rely on cdist's meaning of the names that Facter uses differently.
		if s.name != "os" && s.name != "memory" && s.name != "disks" {
			facts.flatten(s.name, s.value)
		}
	}

	var pairs []value.Pair
	for _, name := range slices.Sorted(maps.Keys(winners)) {
		pairs = append(pairs, value.Pair{Key: name, Value: winners[name].value})
		facts.origins = append(facts.origins, Origin{Fact: name, source: winners[name].source})
	}
	facts.tree = value.Map(pairs...)
	slices.SortStableFunc(facts.origins, func(a, b Origin) int { return strings.Compare(a.Fact, b.Fact) })
	return facts
}

func (f *Facts) flatten(name string, fact value.Value) {
	if fact.Kind() == value.Scalar && plainName(name) {
		f.explorers[name] = []byte(fact.Print())
	} else if _, builtIn := f.derived[name]; !builtIn {
		delete(f.explorers, name)
	}
}

// plainName reports whether a fact's name is safe as a file name anywhere.
func plainName(name string) bool {
	const longest = 128
	return name != "" && len(name) <= longest && name[0] != '.' && name[0] != '-' &&
		strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789_-.:") == ""
}
