package model

import (
	"fmt"
	"math/rand/v2"
	"slices"
)

// object leaves a mark when its code runs, and has code only while that is missing.
type object struct {
	id string
	// file is a built-in __file; the other traits are those of a script type.
	file, explores, composite, local, refreshes bool
	// fragile explorers fail until the requirements are done.
	fragile bool
	tagged  bool

	// start and end place it in one order that satisfies all edges.
	start, end int
	// declarers holds nil for the initial manifest.
	declarers []*object
	// follows is the declarer that it requires, and so is no part of.
	follows *object
}

type edgeKind int

const (
	require edgeKind = iota
	subscribe
	notify
	requiredBy
)

// edge puts from before to.
type edge struct {
	from, to *object
	kind     edgeKind
}

func (e edge) notifies() bool { return e.kind == subscribe || e.kind == notify }

// binds is false for an edge that a late manifest may declare after its end has run.
func (e edge) binds() bool { return e.kind == require || e.kind == subscribe || e.from.initial() }

func (o *object) initial() bool { return slices.Contains(o.declarers, nil) }

type site struct {
	*rand.Rand
	objects []*object
	edges   []edge
	clock   int
	// selective sites are for --only, which takes requirements and no notifiers.
	selective bool
}

func newSite(seed uint64) *site {
	s := &site{Rand: rand.New(rand.NewPCG(seed, 0))}
	for size := 5 + s.IntN(7); len(s.objects) < size; {
		s.grow(nil, 0)
	}
	for range s.IntN(2 * len(s.objects)) {
		s.share(s.pick(), s.pick())
	}
	for range 3 * len(s.objects) {
		s.link(edge{s.pick(), s.pick(), edgeKind(s.IntN(4))})
	}
	// The order of the calls is not that of the edges.
	s.Shuffle(len(s.objects), func(i, j int) { s.objects[i], s.objects[j] = s.objects[j], s.objects[i] })
	return s
}

func (s *site) oneIn(n int) bool { return s.IntN(n) == 0 }

func (s *site) pick() *object { return s.objects[s.IntN(len(s.objects))] }

func (s *site) grow(declarer *object, depth int) *object {
	s.clock++
	o := &object{id: fmt.Sprint("o", len(s.objects)), start: s.clock, declarers: []*object{declarer}, tagged: s.oneIn(4)}
	s.objects = append(s.objects, o)
	if o.file = s.oneIn(5); !o.file {
		o.explores, o.fragile, o.local, o.refreshes = s.oneIn(2), s.oneIn(4), s.oneIn(8), s.oneIn(2)
		o.composite = depth < 3 && s.oneIn(2+depth)
	}
	for o.composite && !s.oneIn(3) && len(s.objects) < 12 {
		s.grow(o, depth+1)
	}
	s.clock++
	o.end = s.clock
	if o.composite && s.oneIn(5) {
		follower := s.grow(o, depth+1)
		follower.follows = o
		s.edges = append(s.edges, edge{o, follower, require})
	}
	return o
}

// share gives the child a further declarer.
func (s *site) share(child, declarer *object) {
	if !declarer.composite || child.end >= declarer.end || declarer.descendsFrom(child) {
		if !s.oneIn(4) {
			return
		}
		declarer = nil
	}
	if !slices.Contains(child.declarers, declarer) {
		child.declarers = append(child.declarers, declarer)
	}
}

func (o *object) descendsFrom(other *object) bool {
	return o != nil && (o == other || slices.ContainsFunc(o.declarers, func(d *object) bool { return d.descendsFrom(other) }))
}

func (s *site) link(e edge) {
	covered := []*object{e.to}
	if e.notifies() {
		covered = s.withContents(e.to)
	}
	early := slices.ContainsFunc(covered, func(o *object) bool { return o.start < e.from.end })
	known := slices.ContainsFunc(s.edges, func(other edge) bool { return other.from == e.from && other.to == e.to })
	if !early && !known {
		s.edges = append(s.edges, e)
	}
}

// contents are the children that an object waits for.
func (s *site) contents(declarer *object) (children []*object) {
	for _, o := range s.objects {
		if slices.Contains(o.declarers, declarer) && o.follows != declarer {
			children = append(children, o)
		}
	}
	return children
}

func (s *site) withContents(o *object) []*object {
	all := []*object{o}
	for _, child := range s.contents(o) {
		all = append(all, s.withContents(child)...)
	}
	return all
}
