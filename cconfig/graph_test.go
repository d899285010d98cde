package cconfig

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestTiesGoToTheLowestVertex(t *testing.T) {
	graph := NewGraph(4)
	graph.Add(0, 2, Hard)
	graph.Add(1, 3, Gate)
	graph.Add(1, 0, Gate)
	if got, want := graph.Order(), []int{2, 0, 1, 3}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

// Either a true cycle is shown, or every edge that stays is met and every
// dropped one would have closed a cycle.
func TestUntangle(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 3000 {
		size := 1 + random.IntN(8)
		graph := NewGraph(size)
		for range random.IntN(2 * size) {
			graph.Add(random.IntN(size), random.IntN(size), Strength(min(random.IntN(4), int(Soft))))
		}
		dropped, cycle := graph.Untangle()
		for i, vertex := range cycle {
			if !slices.Contains(graph.Waits(vertex), Edge{vertex, cycle[(i+1)%len(cycle)], Hard}) {
				t.Fatalf("%v is no cycle of hard edges", cycle)
			}
		}
		if cycle != nil {
			continue
		}
		order := graph.Order()
		if len(order) != size {
			t.Fatalf("only %v of %d vertices can go", order, size)
		}
		for place, vertex := range order {
			for _, edge := range graph.Waits(vertex) {
				if slices.Index(order, edge.On) >= place {
					t.Fatalf("%v breaks %v", order, edge)
				}
			}
		}
		if len(dropped) > 0 {
			if graph.Add(dropped[0].Vertex, dropped[0].On, Hard); len(graph.Order()) == size {
				t.Fatalf("%v was dropped without need", dropped[0])
			}
		}
	}
}
