package cconfig

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

type listSchema struct{}

func (listSchema) Multiple(parameter string) bool { return parameter == "list" }
func (listSchema) Sensitive(string) bool          { return false }

func randomDeclarations(random *rand.Rand) []*Declaration {
	pick := func(words ...string) string { return words[random.IntN(len(words))] }
	declarations := make([]*Declaration, 1+random.IntN(6))
	for i := range declarations {
		d := &Declaration{
			Position: Position{"init", i + 1}, Given: Parameters{}, Implied: Parameters{},
			Stdin: NewContent([]byte(pick("a", "a\n", "b\n", "", "a\nb"))),
		}
		if order := random.IntN(4) * 25; order > 0 {
			d.Meta.Order = &order
		}
		for range random.IntN(3) {
			d.Given["list"] = append(d.Given["list"], pick("x", "y", "z"))
		}
		if random.IntN(3) == 0 {
			d.Given["single"] = []string{pick("one", "one", "one", "two")}
		} else {
			d.Implied["single"] = []string{pick("default", "looked up")}
		}
		declarations[i] = d
	}
	return declarations
}

func TestHandlersIgnoreTheOrderOfDeclaration(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	outcome := func(declarations []*Declaration) (string, []byte) {
		var fragments []Fragment
		for _, d := range declarations {
			fragments = append(fragments, Fragment{d, d.Stdin.data})
		}
		union, err := (&Object{Schema: listSchema{}}).Union(declarations, true)
		return fmt.Sprint(union.Parameters, err != nil), Concat(fragments)
	}
	for range 2000 {
		declarations := randomDeclarations(random)
		merged, joined := outcome(declarations)
		size := 0
		for _, d := range declarations {
			size += len(EndLine(d.Stdin.data))
		}
		if len(joined) != size {
			t.Fatalf("concat gave %d bytes of %d", len(joined), size)
		}
		random.Shuffle(len(declarations), func(i, j int) { declarations[i], declarations[j] = declarations[j], declarations[i] })
		if mergedAgain, joinedAgain := outcome(declarations); merged != mergedAgain || !bytes.Equal(joined, joinedAgain) {
			t.Fatalf("merge gave %s and %s; concat %q and %q", merged, mergedAgain, joined, joinedAgain)
		}
	}
}

func TestContributionsAreSortedByPathAndCountedOnce(t *testing.T) {
	at := func(line int) *Declaration { return &Declaration{Position: Position{"init", line}} }
	object := &Object{Declarations: []*Declaration{at(10), at(9), at(10), at(100)}}
	var lines []int
	for _, d := range object.Contributions() {
		lines = append(lines, d.Position.Line)
	}
	if want := []int{9, 10, 100}; !slices.Equal(lines, want) {
		t.Errorf("got lines %v, want %v", lines, want)
	}
}

func TestContributionsFromOneLoopAreNotComparedInPairs(t *testing.T) {
	allocations := func(count int) float64 {
		object := &Object{}
		for n := range count {
			given := Parameters{"line": {fmt.Sprint(n)}}
			for _, name := range strings.Fields("a b c d e f g h") { // so many that a copy is allocated
				given[name] = nil
			}
			object.Declarations = append(object.Declarations, &Declaration{Given: given}, &Declaration{Given: given})
		}
		return testing.AllocsPerRun(1, func() {
			if got := len(object.Contributions()); got != count {
				t.Errorf("got %d contributions, want %d", got, count)
			}
		})
	}
	if small, large := allocations(50), allocations(200); large > 5*small {
		t.Errorf("50 contributions take %.0f allocations, and 200 take %.0f", small, large)
	}
}
