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

// graph is a random site's objects and edges.
type graph struct {
	*rand.Rand
	objects []*object
	edges   []edge
	clock   int
	// selective graphs are for --only, which takes requirements and no notifiers.
	selective bool
}

func newGraph(seed uint64) *graph {
	g := &graph{Rand: rand.New(rand.NewPCG(seed, 0))}
	for size := 5 + g.IntN(7); len(g.objects) < size; {
		g.grow(nil, 0)
	}
	for range g.IntN(2 * len(g.objects)) {
		g.share(g.pick(), g.pick())
	}
	for range 3 * len(g.objects) {
		g.link(edge{g.pick(), g.pick(), edgeKind(g.IntN(4))})
	}
	// The order of the calls is not that of the edges.
	g.Shuffle(len(g.objects), func(i, j int) { g.objects[i], g.objects[j] = g.objects[j], g.objects[i] })
	return g
}

func (g *graph) oneIn(n int) bool { return g.IntN(n) == 0 }

func (g *graph) pick() *object { return g.objects[g.IntN(len(g.objects))] }

func (g *graph) grow(declarer *object, depth int) *object {
	g.clock++
	o := &object{id: fmt.Sprint("o", len(g.objects)), start: g.clock, declarers: []*object{declarer}, tagged: g.oneIn(4)}
	g.objects = append(g.objects, o)
	if o.file = g.oneIn(5); !o.file {
		o.explores, o.fragile, o.local, o.refreshes = g.oneIn(2), g.oneIn(4), g.oneIn(8), g.oneIn(2)
		o.composite = depth < 3 && g.oneIn(2+depth)
	}
	for o.composite && !g.oneIn(3) && len(g.objects) < 12 {
		g.grow(o, depth+1)
	}
	g.clock++
	o.end = g.clock
	if o.composite && g.oneIn(5) {
		follower := g.grow(o, depth+1)
		follower.follows = o
		g.edges = append(g.edges, edge{o, follower, require})
	}
	return o
}

// share gives the child a further declarer.
func (g *graph) share(child, declarer *object) {
	if !declarer.composite || child.end >= declarer.end || declarer.descendsFrom(child) {
		if !g.oneIn(4) {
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

func (g *graph) link(e edge) {
	covered := []*object{e.to}
	if e.notifies() {
		covered = g.withContents(e.to)
	}
	early := slices.ContainsFunc(covered, func(o *object) bool { return o.start < e.from.end })
	known := slices.ContainsFunc(g.edges, func(other edge) bool { return other.from == e.from && other.to == e.to })
	if !early && !known {
		g.edges = append(g.edges, e)
	}
}

// contents are the children that an object waits for.
func (g *graph) contents(declarer *object) (children []*object) {
	for _, o := range g.objects {
		if slices.Contains(o.declarers, declarer) && o.follows != declarer {
			children = append(children, o)
		}
	}
	return children
}

func (g *graph) withContents(o *object) []*object {
	all := []*object{o}
	for _, child := range g.contents(o) {
		all = append(all, g.withContents(child)...)
	}
	return all
}
