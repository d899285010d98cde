package catalog

import (
	"fmt"
	"slices"
	"strings"

	"cdist/cconfig"
	"cdist/internal/report"
	"cdist/internal/suggest"
)

// checker holds the binding edges as a graph. Object i has the vertex 2i for the
// start of its turn and 2i+1 for its end.
type checker struct {
	*Catalog
	objects []*Object
	graph   *cconfig.Graph
}

// Version advances whenever the declarations change.
func (c *Catalog) Version() int { return c.version }

// Check rejects a dependency cycle, and a name that no manifest is left to declare.
// Until it is final, it passes over what a manifest that has not run could mend.
func (c *Catalog) Check(final bool) error {
	k := checker{Catalog: c, objects: slices.DeleteFunc(c.Objects(), c.Provisional)}
	k.build()
	open := !final && !c.Settled()
	if _, cycle := k.graph.Untangle(); cycle != nil && (!open || !k.throughDeclarer(cycle)) {
		return k.describeCycle(cycle)
	}
	// A name that is only preceded may be one of an unseen manifest's.
	unseen := len(c.Schedule.Unseen()) > 0
	for _, o := range k.objects {
		if final && o.lostDeclarations && o.Merged == nil && !o.Pending {
			if values, err := o.Merge(); err != nil || !o.Equal(values) {
				return &Rejection{o.Blame(&report.Failure{
					Stage: "expand", Message: "it got values from a manifest that ran ahead, and that did not give them again in its turn",
					Hint: "declare the object that overrides it first",
				})}
			}
		}
		for _, l := range c.Edges.missing(o) {
			if !o.Selected || o.schedule.ignoresMissing || c.provisional(l.from) || unseen && l.reversed {
				continue
			} else if open && k.manifestMayRun() {
				return nil
			}
			return k.describeMissing(l)
		}
	}
	return nil
}

func (k *checker) build() {
	k.graph = cconfig.NewGraph(2 * len(k.objects))
	start := make(map[*Object]int, len(k.objects))
	for i, o := range k.objects {
		start[o] = 2 * i
	}
	add := func(vertex int, on *Object, end int, strength cconfig.Strength) {
		if other, ok := start[on]; ok && !on.Over() {
			k.graph.Add(vertex, other+end, strength)
		}
	}
	for _, o := range k.objects {
		if o.Over() {
			continue
		}
		waiting := start[o]
		if k.graph.Add(waiting+1, waiting, cconfig.Hard); o.wasOpened {
			waiting++
		}
		for _, d := range k.Edges.Dependencies(o) {
			if !d.Soft {
				add(waiting, d.On, 1, cconfig.Hard)
			}
		}
		for _, child := range k.Edges.Contents(o) {
			if o.Certain {
				add(start[o]+1, child, 1, cconfig.Hard)
			}
		}
		for _, d := range o.Declarations {
			if len(o.schedule.turns) == 0 {
				add(start[o], k.Of(d.Declarer), 0, cconfig.Gate)
			}
		}
	}
}

// throughDeclarer reports whether an object in the cycle waits for its declarer.
// Another manifest may yet declare it too.
func (k *checker) throughDeclarer(cycle []int) bool {
	for i, vertex := range cycle {
		if vertex%2 == 0 && cycle[(i+1)%len(cycle)]%2 == 0 {
			return true
		}
	}
	return false
}

// manifestMayRun reports whether an unsettled object can have its turn while the
// missing names stay missing.
func (k *checker) manifestMayRun() bool {
	walk := k.graph.Walk()
	for vertex, ok := walk.Next(); ok; vertex, ok = walk.Next() {
		o := k.objects[vertex/2]
		if o.Selected && slices.ContainsFunc(k.Edges.missing(o), func(l *link) bool { return !l.reversed && !k.provisional(l.from) }) {
			continue
		} else if k.unsettled[o] {
			return true
		}
		walk.Done(vertex)
	}
	return false
}

func (k *checker) describeCycle(cycle []int) error {
	var lines []string
	var first *Object
	for i, vertex := range cycle {
		next := cycle[(i+1)%len(cycle)]
		o, on, verb := k.objects[vertex/2], k.objects[next/2], "requires"
		switch {
		case o == on && next < vertex:
			continue
		case next%2 == 0:
			verb = "starts only after the requirements of"
		case vertex%2 == 1 && slices.Contains(k.Edges.Contents(o), on):
			verb = "waits for its child"
		}
		if first == nil {
			first = o
		}
		lines = append(lines, fmt.Sprintf("\n  %s (%s) %s %s", o.Name, o.Declarations[0].Position, verb, on.Name))
	}
	return &Rejection{&report.Failure{
		Stage: "expand", Position: first.Declarations[0].Position.String(), Message: "dependency cycle:" + strings.Join(lines, ""),
		Hint: "remove one of these requirements; under CDIST_ORDER_DEPENDENCY, each call requires the one before it",
	}}
}

func (k *checker) describeMissing(l *link) error {
	failure := &report.Failure{
		Object: l.owner.Name.String(), Stage: "expand", Position: l.from.Position.String(),
		Message: fmt.Sprintf("it refers to %s, which is not declared", l.key), Hint: "declare that object, or remove the reference",
	}
	var names []string
	for _, other := range k.objects {
		if other != l.owner {
			names = append(names, other.Name.String())
		}
	}
	if slices.Contains(names, l.key) {
		failure.Message = fmt.Sprintf("it refers to %s, an install object, which `cdist config` never runs", l.key)
	} else if closest, ok := suggest.Closest(l.key, names); ok {
		failure.Hint = "did you mean " + closest + "?"
	}
	return &Rejection{failure}
}
