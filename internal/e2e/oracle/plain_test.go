package oracle

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// plainHost is the host as the plain loop leaves it.
type plainHost struct {
	// markers and lines hold the ids of what exists.
	markers, lines map[string]bool
	mended         bool
	// unanswered holds, for each daemon and composite, the objects that have changed
	// since it last answered. It outlives a run that fails.
	unanswered map[*object]map[*object]bool
}

func (h *plainHost) contents() string {
	return strings.Join(slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(h.markers)), maps.Keys(h.lines)))), " ")
}

// plainRun is one run of the plain loop, which shares no code with the engine:
//
//	for each object, in dependency order, ties in declaration order:
//	    explore it; run its manifest; do its children; generate its code; run its code
type plainRun struct {
	*plainHost
	site *site
	// turns holds the calls of the manifests that have run, with their places.
	turns        []turn
	opened, done map[*object]bool
	messages     int

	log, refreshes []string
	failed         bool
}

type turn struct {
	*call
	place []int
}

func (h *plainHost) run(s *site) *plainRun {
	r := &plainRun{plainHost: h, site: s, opened: map[*object]bool{}, done: map[*object]bool{}}
	r.open(&s.top, nil)
	for !r.failed {
		slices.SortFunc(r.turns, func(a, b turn) int { return slices.Compare(a.place, b.place) })
		i := slices.IndexFunc(r.turns, func(t turn) bool { return r.mayGo(t.object) })
		if i < 0 {
			break
		}
		if t := r.turns[i]; t.object.kind == composite && !r.opened[t.object] {
			r.open(t.object, t.place)
		} else {
			r.do(t.object)
			r.done[t.object] = true
		}
		// A notifier may have been declared only after its daemon's turn.
		for again := !r.failed; again; {
			again = slices.ContainsFunc(r.turns, func(t turn) bool { return t.object.kind == daemon && r.done[t.object] && r.refresh(t.object) })
		}
	}
	if !r.failed {
		clear(h.unanswered)
	}
	return r
}

func (r *plainRun) see(what string) {
	r.log = append(r.log, strings.TrimSpace(what+" | "+r.contents()))
}

func (r *plainRun) open(o *object, place []int) {
	if r.opened[o] = true; o.flavor == impure {
		r.see("manifest " + o.id)
	}
	for i, c := range o.calls {
		if !c.conditional || r.markers[o.other] {
			r.turns = append(r.turns, turn{c, append(slices.Clip(place), i)})
		}
	}
}

// known holds for the calls whose edges count: those of manifests that have run,
// and of pure ones that these lead to.
func (r *plainRun) known(c *call) bool {
	if r.opened[c.declarer] {
		return slices.ContainsFunc(r.turns, func(t turn) bool { return t.call == c })
	}
	return c.declarer.flavor != impure && !c.conditional && r.known(r.site.callsOf(c.declarer)[0])
}

func (r *plainRun) mayGo(o *object) bool {
	for _, c := range r.site.calls {
		if !r.known(c) {
			continue
		}
		if c.declarer == o && r.opened[o] && !r.done[c.object] {
			return false
		}
		for _, e := range c.edges {
			if first, second := e.ends(c); second == o && !r.done[first] {
				return false
			}
		}
	}
	return !r.done[o]
}

func (r *plainRun) do(o *object) {
	exists := r.markers[o.id] || r.lines[o.id]
	switch {
	case o.kind == daemon:
		r.refresh(o)
		return
	case o.kind == composite:
		if !o.ownsCode || !slices.ContainsFunc(r.within(o)[1:], func(child *object) bool { return r.unanswered[o][child] }) {
			return
		}
		r.see(o.id)
		delete(r.unanswered, o)
	case o.kind == listen:
		r.see(fmt.Sprint(o.id, " heard ", r.messages))
	case exists:
		return
	case o.fails && !r.mended:
		// Code that fails may have done part of its work, so that is owed too.
		r.failed = true
	case o.kind == line:
		r.lines[o.id] = true
	case o.kind == file:
		r.markers[o.id] = true
	default:
		if r.see(o.id); o.kind == act {
			r.messages++
			delete(r.markers, o.other)
		}
		r.markers[o.id] = true
	}
	if r.changed(o); o.onChange && (o.kind == file || o.kind == line) {
		r.see("onchange " + o.id)
	}
}

func (r *plainRun) changed(source *object) {
	for _, o := range r.site.objects {
		if r.unanswered[o] == nil {
			r.unanswered[o] = map[*object]bool{}
		}
		r.unanswered[o][source] = true
	}
}

// within lists an object and all that it declares. A conditional child that is
// gone still counts, since it may have changed in a run that failed.
func (r *plainRun) within(o *object) []*object {
	objects := []*object{o}
	for _, c := range o.calls {
		if r.known(c) || c.conditional {
			objects = append(objects, r.within(c.object)...)
		}
	}
	return objects
}

func (r *plainRun) refresh(o *object) bool {
	for _, c := range r.site.calls {
		for _, e := range c.edges {
			source, target := e.ends(c)
			if (e.option == "notify" || e.option == "subscribe") && r.known(c) && slices.Contains(r.within(target), o) &&
				slices.ContainsFunc(r.within(source), func(changed *object) bool { return r.unanswered[o][changed] }) {
				r.refreshes = append(r.refreshes, o.id)
				r.changed(o)
				delete(r.unanswered, o)
				return true
			}
		}
	}
	return false
}
