package cconfig

import (
	"container/heap"
	"slices"
)

// Strength says how a vertex waits for another.
type Strength int

// The strengths of an edge.
const (
	// Hard edges must all be met.
	Hard Strength = iota
	// Soft edges are dropped where they would close a cycle.
	Soft
	// Of a vertex's Gate edges, any one is enough.
	Gate
)

// Edge says that Vertex waits for On.
type Edge struct {
	Vertex, On int
	Strength   Strength
}

// Graph orders vertices that are numbered from 0. Among those that are free to
// go, the lowest number goes first.
type Graph struct {
	waits, waiters [][]Edge
}

// NewGraph makes a graph without edges.
func NewGraph(vertices int) *Graph {
	return &Graph{waits: make([][]Edge, vertices), waiters: make([][]Edge, vertices)}
}

// Add makes vertex wait for on.
func (g *Graph) Add(vertex, on int, strength Strength) {
	edge := Edge{vertex, on, strength}
	g.waits[vertex] = append(g.waits[vertex], edge)
	g.waiters[on] = append(g.waiters[on], edge)
}

// Waits lists what a vertex waits for.
func (g *Graph) Waits(vertex int) []Edge { return g.waits[vertex] }

// Awaited reports whether any vertex waits for this one.
func (g *Graph) Awaited(vertex int) bool { return len(g.waiters[vertex]) > 0 }

// Order lists the vertices that can be reached, in the order of a full walk.
func (g *Graph) Order() []int {
	order := make([]int, 0, len(g.waits))
	walk := g.Walk()
	for vertex, ok := walk.Next(); ok; vertex, ok = walk.Next() {
		order = append(order, vertex)
		walk.Done(vertex)
	}
	return order
}

// Untangle drops the soft edges that close a cycle and returns them. If a cycle
// remains, it returns that instead, each vertex waiting for the next.
func (g *Graph) Untangle() (dropped []Edge, cycle []int) {
	stuck := g.stuck()
	if len(stuck) == 0 {
		return nil, nil
	}
	g.keepCore(stuck)
	suspect := func(e Edge) bool { return e.Strength == Soft && stuck[e.Vertex] && stuck[e.On] }
	var suspects []Edge
	for vertex := range g.waits {
		for _, edge := range g.waits[vertex] {
			if suspect(edge) {
				suspects = append(suspects, edge)
			}
		}
		g.waits[vertex] = slices.DeleteFunc(g.waits[vertex], suspect)
		g.waiters[vertex] = slices.DeleteFunc(g.waiters[vertex], suspect)
	}
	if stillStuck := g.stuck(); len(stillStuck) > 0 {
		return nil, g.cycleAmong(stillStuck)
	}
	for _, edge := range suspects {
		if g.reaches(edge.On, edge.Vertex, stuck, map[int]bool{}) {
			dropped = append(dropped, edge)
		} else {
			g.Add(edge.Vertex, edge.On, Soft)
		}
	}
	return dropped, nil
}

func (g *Graph) stuck() map[int]bool {
	order := g.Order()
	if len(order) == len(g.waits) {
		return nil
	}
	stuck := make(map[int]bool, len(g.waits))
	for vertex := range g.waits {
		stuck[vertex] = true
	}
	for _, vertex := range order {
		delete(stuck, vertex)
	}
	return stuck
}

// keepCore removes the vertices that merely come after a cycle.
func (g *Graph) keepCore(stuck map[int]bool) {
	waiters := make([]int, len(g.waits))
	for vertex := range stuck {
		for _, edge := range g.waits[vertex] {
			waiters[edge.On]++
		}
	}
	var loose []int
	for vertex := range stuck {
		if waiters[vertex] == 0 {
			loose = append(loose, vertex)
		}
	}
	for i := 0; i < len(loose); i++ {
		delete(stuck, loose[i])
		for _, edge := range g.waits[loose[i]] {
			if waiters[edge.On]--; waiters[edge.On] == 0 && stuck[edge.On] {
				loose = append(loose, edge.On)
			}
		}
	}
}

func (g *Graph) reaches(from, to int, among, seen map[int]bool) bool {
	if from == to {
		return true
	}
	if seen[from] || !among[from] {
		return false
	}
	seen[from] = true
	return slices.ContainsFunc(g.waits[from], func(e Edge) bool { return g.reaches(e.On, to, among, seen) })
}

func (g *Graph) cycleAmong(stuck map[int]bool) []int {
	vertex := 0
	for !stuck[vertex] {
		vertex++
	}
	var path []int
	place := map[int]int{}
	for {
		if start, seen := place[vertex]; seen {
			return path[start:]
		}
		place[vertex] = len(path)
		path = append(path, vertex)
		waits := g.waits[vertex]
		// A stuck gate is to blame only if nothing else holds the vertex.
		i := slices.IndexFunc(waits, func(e Edge) bool { return stuck[e.On] && e.Strength != Gate })
		if i < 0 {
			i = slices.IndexFunc(waits, func(e Edge) bool { return stuck[e.On] })
		}
		vertex = waits[i].On
	}
}

// Walk hands out vertices as they become free. A vertex that is never marked
// Done holds back all that wait for it.
type Walk struct {
	graph *Graph
	open  []int
	gated []bool
	free  vertexHeap
}

// Walk starts a walk over the graph as it is now.
func (g *Graph) Walk() *Walk {
	w := &Walk{graph: g, open: make([]int, len(g.waits)), gated: make([]bool, len(g.waits))}
	for vertex, waits := range g.waits {
		for _, edge := range waits {
			if edge.Strength != Gate || !w.gated[vertex] {
				w.open[vertex]++
			}
			w.gated[vertex] = w.gated[vertex] || edge.Strength == Gate
		}
		if w.open[vertex] == 0 {
			w.free = append(w.free, vertex)
		}
	}
	return w
}

// Next takes the lowest free vertex.
func (w *Walk) Next() (vertex int, ok bool) {
	if len(w.free) == 0 {
		return 0, false
	}
	return heap.Pop(&w.free).(int), true
}

// Again puts back a vertex that was taken too early.
func (w *Walk) Again(vertex int) { heap.Push(&w.free, vertex) }

// Done frees the vertices that waited only for this one.
func (w *Walk) Done(vertex int) {
	for _, edge := range w.graph.waiters[vertex] {
		if edge.Strength == Gate {
			if !w.gated[edge.Vertex] {
				continue
			}
			w.gated[edge.Vertex] = false
		}
		if w.open[edge.Vertex]--; w.open[edge.Vertex] == 0 {
			heap.Push(&w.free, edge.Vertex)
		}
	}
}

type vertexHeap []int

func (h vertexHeap) Len() int           { return len(h) }
func (h vertexHeap) Less(i, j int) bool { return h[i] < h[j] }
func (h vertexHeap) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *vertexHeap) Push(vertex any)   { *h = append(*h, vertex.(int)) }

func (h *vertexHeap) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
