package model

import (
	"maps"
	"slices"
)

type set map[*object]bool

// beforeStart is what has run when the object's explorer looks: its
// requirements, and those of its declarer if it has but one.
func (g *graph) beforeStart(o *object) set {
	before := set{}
	if len(o.declarers) == 1 && o.declarers[0] != nil {
		before = g.beforeStart(o.declarers[0])
	}
	for _, e := range g.edges {
		if e.to == o && e.binds() && (!g.selective || !e.notifies()) {
			before[e.from] = true
			maps.Copy(before, g.beforeCode(e.from))
		}
	}
	return before
}

func (g *graph) beforeCode(o *object) set {
	before := g.beforeStart(o)
	for _, child := range g.contents(o) {
		before[child] = true
		maps.Copy(before, g.beforeCode(child))
	}
	return before
}

// refreshes gives, for each object that is due one, the objects whose code or
// refresh asks for it. With cutShort, an edge counts only where it is sure to be
// declared before the change.
func (g *graph) refreshes(stale set, cutShort bool) map[*object]set {
	causes := map[*object]set{}
	for range g.objects {
		for _, e := range g.edges {
			for _, source := range g.withContents(e.from) {
				if !e.notifies() || !stale[source] && causes[source] == nil || cutShort && !e.precedes(source) {
					continue
				}
				for _, target := range slices.DeleteFunc(g.withContents(e.to), func(o *object) bool { return !o.refreshes }) {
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
