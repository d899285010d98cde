package catalog

import (
	"maps"
	"slices"
	"strings"

	"cdist/cconfig"
	"cdist/internal/suggest"
)

// Selection says which objects get code. All are expanded, since tags and claims
// may lie anywhere below.
type Selection struct {
	Only, Skip []string
	// Collected is set for a second visit, which applies only what other hosts have
	// exported since. It holds what the first visit's CollectedNames gave.
	Collected map[cconfig.Name]bool
}

// Selector applies a Selection to the tree as it is.
type Selector struct {
	catalog *Catalog
	Selection
	// version is the catalog's at the last update.
	version int
	// chosen tells of each selected object whether it is only to be refreshed.
	chosen  map[*Object]bool
	skipped map[*Object]bool
}

// Update brings Object.Selected up to date. An object that was left out and is
// now selected gets its turn again.
func (s *Selector) Update() {
	c := s.catalog
	if s.version == c.version || len(s.Only)+len(s.Skip) == 0 && s.Collected == nil {
		return
	}
	s.version, s.chosen, s.skipped = c.version, map[*Object]bool{}, map[*Object]bool{}
	objects := c.Objects()
	for _, o := range objects {
		switch tagged := len(s.Only) == 0 || HasTag(o.Tags(), s.Only); {
		case tagged && s.Collected == nil:
			s.withRequirements(o)
		case tagged && s.concernsCollection(o):
			s.withTargets(o, false)
		}
	}
	for _, o := range objects {
		refreshOnly, chosen := s.chosen[o]
		if o.state == Generated || len(o.Steps) > 0 {
			continue
		}
		o.Selected, o.RefreshOnly = chosen && !o.Type.Install && !s.isSkipped(o), refreshOnly
		if o.Selected && o.state == LeftOut {
			c.Move(o, Opened)
			c.Schedule.Again(o)
		}
	}
}

// HasTag lets a type's tag be named with or without its underscores.
func HasTag(tags, wanted []string) bool {
	return slices.ContainsFunc(tags, func(tag string) bool {
		return slices.Contains(wanted, tag) || slices.Contains(wanted, strings.TrimPrefix(tag, "__"))
	})
}

func (s *Selector) withRequirements(o *Object) {
	if _, chosen := s.chosen[o]; chosen {
		return
	}
	if s.chosen[o] = false; len(s.Only) == 0 {
		return
	}
	for _, child := range s.catalog.Edges.Contents(o) {
		s.withRequirements(child)
	}
	// An object starts after its declarers' requirements too.
	for _, member := range o.Lineage() {
		for _, d := range s.catalog.Edges.Dependencies(s.catalog.Of(member)) {
			if d.Relation != NotifiedBy {
				s.withRequirements(d.On)
			}
		}
	}
}

func (s *Selector) withTargets(o *Object, refreshOnly bool) {
	if wasRefreshOnly, chosen := s.chosen[o]; chosen && (refreshOnly || !wasRefreshOnly) {
		return
	}
	s.chosen[o] = refreshOnly
	for _, child := range o.children {
		s.withTargets(child, refreshOnly)
	}
	for _, source := range o.Closure(s.catalog.Edges.Containers) {
		for _, target := range s.catalog.Edges.Notified(source) {
			if target.MayRefresh() {
				s.withTargets(target, true)
			}
		}
	}
}

// MayRefresh reports whether a notification can have an effect on the object.
func (o *Object) MayRefresh() bool { return len(o.Type.GencodeRefresh) > 0 || o.Expands() }

// isSkipped spares an object that something without the tag declares too.
func (s *Selector) isSkipped(o *Object) bool {
	if skipped, ok := s.skipped[o]; ok || len(s.Skip) == 0 {
		return skipped
	}
	s.skipped[o] = true
	tags, wanted := []string{o.Name.Type}, false
	for _, d := range o.Declarations {
		tags = append(tags, d.Meta.Tags...)
		wanted = wanted || d.Declarer == nil || !s.isSkipped(s.catalog.Of(d.Declarer))
	}
	s.skipped[o] = !wanted || HasTag(tags, s.Skip)
	return s.skipped[o]
}

func isCollected(d *cconfig.Declaration) bool { return d.Exporter != "" }

// concernsCollection also holds for what an export that is gone leaves behind: a
// file with fewer fragments, or a record for an object that follows all of a type.
func (s *Selector) concernsCollection(o *Object) bool {
	return slices.ContainsFunc(o.Declarations, isCollected) || s.Collected[o.Name] ||
		slices.ContainsFunc(o.Relations.After, func(key string) bool { return s.Collected[cconfig.Name{Type: key}] })
}

// CollectedNames lists the collected objects and all that they declare, and each
// of their types as a name without an id.
func (s *Selector) CollectedNames() map[cconfig.Name]bool {
	names := map[cconfig.Name]bool{}
	for _, o := range s.catalog.objects {
		if slices.ContainsFunc(o.Declarations, isCollected) {
			for _, member := range o.Closure((*Object).Children) {
				names[member.Name], names[cconfig.Name{Type: member.Name.Type}] = true, true
			}
		}
	}
	return names
}

// WarnOfUnknownTags is silent on a tag that may well be other hosts'.
func (s *Selector) WarnOfUnknownTags() {
	wanted := slices.Concat(s.Only, s.Skip)
	if len(wanted) == 0 || s.Collected != nil {
		return
	}
	known := map[string]bool{}
	for _, o := range s.catalog.objects {
		for _, tag := range o.Tags() {
			known[tag], known[strings.TrimPrefix(tag, "__")] = true, true
		}
	}
	tags := slices.Sorted(maps.Keys(known))
	for _, tag := range wanted {
		if closest, ok := suggest.Closest(tag, tags); ok && !known[tag] {
			s.catalog.config.Warn("no object has the tag " + tag + "; did you mean " + closest + "?")
		}
	}
}
