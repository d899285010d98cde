package model

import (
	"maps"
	"slices"
)

type set map[*object]bool

// beforeStart is what has run when the object's explorer looks: its
// requirements, and those of its declarer if it has but one.
func (s *site) beforeStart(o *object) set {
	before := set{}
	if len(o.declarers) == 1 && o.declarers[0] != nil {
		before = s.beforeStart(o.declarers[0])
	}
	for _, e := range s.edges {
		if e.to == o && e.binds() && (!s.selective || !e.notifies()) {
			before[e.from] = true
			maps.Copy(before, s.beforeCode(e.from))
		}
	}
	return before
}

func (s *site) beforeCode(o *object) set {
	before := s.beforeStart(o)
	for _, child := range s.contents(o) {
		before[child] = true
		maps.Copy(before, s.beforeCode(child))
	}
	return before
}

// refreshes gives, for each object that is due one, the objects whose code or
// refresh asks for it. With cutShort, an edge counts only where it is sure to be
// declared before the change.
func (s *site) refreshes(stale set, cutShort bool) map[*object]set {
	causes := map[*object]set{}
	for range s.objects {
		for _, e := range s.edges {
			for _, source := range s.withContents(e.from) {
				if !e.notifies() || !stale[source] && causes[source] == nil || cutShort && !e.precedes(source) {
					continue
				}
				for _, target := range slices.DeleteFunc(s.withContents(e.to), func(o *object) bool { return !o.refreshes }) {
					if causes[target] == nil {
						causes[target] = set{}
					}
					causes[target][source] = true
				}
			}
		}
	}
	return causes
}

// precedes reports whether the edge is known by the time that the source runs.
func (e edge) precedes(source *object) bool {
	for source != e.from {
		if source == nil || len(source.declarers) > 1 {
			return false
		}
		source = source.declarers[0]
	}
	return e.kind == notify || e.to.initial()
}
