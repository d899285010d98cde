package stages

import (
	"fmt"
	"slices"
	"strings"

	"cdist/internal/report"
	"cdist/internal/suggest"
)

// hastyExpansion finds an early expansion that the cycle waits for. Its object may
// require one of its own children, which a manifest that has yet to run declares too.
func (r *run) hastyExpansion(cycle []int) *node {
	if cycle == nil || !slices.ContainsFunc(r.ordered, (*node).unexpanded) {
		return nil
	}
	for i, vertex := range cycle {
		_, from := r.vertex(vertex)
		declarer, to := r.vertex(cycle[(i+1)%len(cycle)])
		if from == releasing && to == opening && declarer.expanded && declarer.timing == early && !declarer.opened {
			return declarer
		}
	}
	return nil
}

func (r *run) describeCycle(cycle []int) error {
	var lines []string
	var first *node
	for i, vertex := range cycle {
		n, from := r.vertex(vertex)
		next, to := r.vertex(cycle[(i+1)%len(cycle)])
		verb := "requires"
		switch {
		case n == next && to < from:
			continue
		case to != finishing:
			verb = "starts only after the requirements of"
		case from == finishing && slices.Contains(n.awaited, next):
			verb = "waits for its child"
		}
		if first == nil {
			first = n
		}
		lines = append(lines, fmt.Sprintf("\n  %s (%s) %s %s", n.Name, n.Declarations[0].Position, verb, next.Name))
	}
	return &rejection{&report.Failure{
		Stage: "expand", Position: first.Declarations[0].Position.String(), Message: "dependency cycle:" + strings.Join(lines, ""),
		Hint: "remove one of these requirements; under CDIST_ORDER_DEPENDENCY, each call requires the one before it",
	}}
}

// checkMissing fails as soon as no manifest is left that could declare a name.
func (r *run) checkMissing() error {
	var lacking []*node
	for _, n := range r.ordered {
		if r.lacksName(n) {
			lacking = append(lacking, n)
		}
	}
	if len(lacking) == 0 || len(r.failures) > 0 {
		return nil
	}
	walk := r.graph.Walk()
	for vertex, ok := walk.Next(); ok; vertex, ok = walk.Next() {
		n, phase := r.vertex(vertex)
		if phase == opening && (n.unexpanded() || n.uncertain && n.expands()) {
			return nil
		}
		if !n.selected || !n.awaitsMissing() {
			walk.Done(vertex)
		}
	}
	return r.describeMissing(lacking[0])
}

// lacksName lets a name that the object only precedes be one of an unseen manifest's.
func (r *run) lacksName(n *node) bool {
	return len(n.missing) > 0 && n.selected && !r.isSpeculative(n) && (len(r.unseen) == 0 || n.awaitsMissing())
}

// awaitsMissing reports whether the object must come after one that is not declared.
func (n *node) awaitsMissing() bool {
	return !n.generated && (n.selected || !n.excused && !n.kind.Install) && slices.ContainsFunc(n.missing, func(ref reference) bool {
		return slices.Contains(ref.from.Require, ref.name) || slices.Contains(ref.from.Meta.Subscribe, ref.name)
	})
}

func (r *run) describeMissing(n *node) error {
	ref := n.missing[0]
	failure := &report.Failure{
		Object: n.Name.String(), Stage: "expand", Position: ref.from.Position.String(),
		Message: fmt.Sprintf("it refers to %s, which is not declared", ref.name), Hint: "declare that object, or remove the reference",
	}
	var names []string
	for _, other := range r.ordered {
		if other != n {
			names = append(names, other.Name.String())
		}
	}
	if r.nodes[ref.name] != nil {
		failure.Message = fmt.Sprintf("it refers to %s, an install object, which `cdist config` never runs", ref.name)
	} else if closest, ok := suggest.Closest(ref.name.String(), names); ok {
		failure.Hint = "did you mean " + closest + "?"
	}
	return &rejection{failure}
}
