package stages

import (
	"slices"
	"strings"

	"cdist/cconfig"
)

// phase is one of an object's three vertices in the graph.
type phase int

const (
	// releasing waits for the requirements, and for any one declarer.
	releasing phase = iota
	// opening makes the expansion final.
	opening
	// finishing waits for the children, and generates the object's own code.
	finishing

	phases = 3
)

// relation says why one object waits for another.
type relation string

const (
	requires      relation = "require"
	automatically relation = "autorequire"
	notifiedBy    relation = "notify"
)

type dependency struct {
	on       *node
	relation relation
}

// links are an object's edges. They are made anew with each graph.
type links struct {
	index        int
	dependencies []dependency
	// awaited are its children but for those that require it; containers is the reverse.
	awaited, containers []*node
	notifies            []*node
	missing             []reference
	// holdsEdges is set if opening it turns dropped edges into binding ones.
	holdsEdges bool

	selected, refreshOnly bool
}

// reference is a name in a declaration.
type reference struct {
	name cconfig.Name
	from *cconfig.Declaration
}

// schedule is the dependency graph and the state of the walks over it.
type schedule struct {
	ordered []*node
	graph   *cconfig.Graph
	// sequence is the order of a full walk.
	sequence []int
	// round numbers the script that is being collected, from 1.
	round int
	// unseen holds the unselected objects that could not be expanded, with their
	// requirements left out. While there are any, the tree is not whole.
	unseen []*node
	walkState
}

func (n *node) at(p phase) int { return n.index*phases + int(p) }

func (s *schedule) vertex(vertex int) (*node, phase) {
	return s.ordered[vertex/phases], phase(vertex % phases)
}

// graphBuilder turns the declarations into edges.
type graphBuilder struct {
	*run
	// aliases holds further names of objects: under a provider's alias, and by namevar.
	aliases map[cconfig.Name]*node
	// provisional holds, for edges that bind only once a declarer is opened, that declarer.
	provisional map[cconfig.Edge]*node
}

func (r *run) buildGraph() error {
	r.ordered, r.changed = r.inDeclarationOrder(), false
	r.graph = cconfig.NewGraph(len(r.ordered) * phases)
	b := graphBuilder{run: r, aliases: map[cconfig.Name]*node{}, provisional: map[cconfig.Edge]*node{}}
	for i, n := range r.ordered {
		n.links = links{index: i}
		b.noteAliases(n)
	}
	for _, n := range r.ordered {
		b.linkDeclared(n)
		b.linkAutomatic(n)
	}
	for _, n := range r.ordered {
		b.linkFamily(n)
	}
	b.linkOwnExports()
	r.selectObjects()
	dropped, cycle := r.graph.Untangle()
	if hasty := r.hastyExpansion(cycle); hasty != nil {
		hasty.neverEarly = true
		return r.revoke(hasty)
	} else if cycle != nil {
		return r.describeCycle(cycle)
	}
	for _, edge := range dropped {
		b.drop(edge)
	}
	r.sequence = r.graph.Order()
	r.askOwedRefreshes()
	return r.checkMissing()
}

func (b *graphBuilder) noteAliases(n *node) {
	if n.view.Identity != n.Name.ID {
		if id, err := cconfig.CleanID(n.view.Identity); err == nil {
			b.aliases[cconfig.Name{Type: n.Name.Type, ID: id}] = n
		}
	}
	for _, provider := range n.kind.Providers {
		if provider.Alias != "" {
			b.aliases[cconfig.Name{Type: provider.Alias, ID: n.Name.ID}] = n
		}
	}
}

func (b *graphBuilder) find(name cconfig.Name) *node {
	if n := b.nodes[name]; n != nil {
		return n
	}
	return b.aliases[name]
}

// edge makes n, with all that it declares, wait for all of on.
func (b *graphBuilder) edge(n, on *node, why relation, strength cconfig.Strength) {
	n.dependencies = append(n.dependencies, dependency{on, why})
	if why == notifiedBy {
		on.notifies = append(on.notifies, n)
	}
	switch {
	case n.generated && !n.passedOver:
		// As in cdist 7, an edge that comes after the object's code is ignored.
	case n.opened && strength == cconfig.Hard:
		b.graph.Add(n.at(finishing), on.at(finishing), cconfig.Hard)
		b.graph.Add(n.at(releasing), on.at(finishing), cconfig.Soft)
	default:
		b.graph.Add(n.at(releasing), on.at(finishing), strength)
	}
}

func (b *graphBuilder) linkDeclared(n *node) {
	for _, d := range n.Declarations {
		for _, kind := range []struct {
			names    []cconfig.Name
			why      relation
			reversed bool
			optional bool
		}{
			{d.Require, requires, false, false},
			{d.After, requires, false, true},
			{d.Meta.RequiredBy, requires, true, d.Exporter != ""},
			{d.Meta.Subscribe, notifiedBy, false, d.Exporter != ""},
			{d.Meta.Notify, notifiedBy, true, d.Exporter != ""},
		} {
			for _, name := range kind.names {
				switch other := b.find(name); {
				case other != nil && other.kind.Install == n.kind.Install && kind.reversed:
					b.declaredEdge(other, n, kind.why, d)
				case other != nil && other.kind.Install == n.kind.Install:
					b.declaredEdge(n, other, kind.why, d)
				case !kind.optional && !n.kind.Install:
					n.missing = append(n.missing, reference{name, d})
				}
			}
		}
	}
}

// declaredEdge keeps an early expansion from making a cycle that a late one
// would not: by then the waiting object might have run on its own.
func (b *graphBuilder) declaredEdge(n, on *node, why relation, d *cconfig.Declaration) {
	declarer := b.nodeOf(d.Declarer)
	if declarer == nil || declarer.opened || len(n.declarers) == 1 && n.declarers[d.Declarer] > 0 {
		b.edge(n, on, why, cconfig.Hard)
		return
	}
	b.edge(n, on, why, cconfig.Soft)
	b.provisional[cconfig.Edge{Vertex: n.at(releasing), On: on.at(finishing), Strength: cconfig.Soft}] = declarer
}

func (b *graphBuilder) drop(edge cconfig.Edge) {
	if declarer := b.provisional[edge]; declarer != nil {
		declarer.holdsEdges = true
	}
	n, _ := b.vertex(edge.Vertex)
	on, _ := b.vertex(edge.On)
	n.dependencies = slices.DeleteFunc(n.dependencies, func(d dependency) bool { return d.on == on && d.relation == automatically })
}

func (b *graphBuilder) linkAutomatic(n *node) {
	each := func(keys []string, link func(other *node)) {
		for _, key := range keys {
			others := b.claims[key]
			if typeName, id, isName := strings.Cut(key, "/"); isName && strings.HasPrefix(key, "__") {
				others = []*node{b.find(cconfig.Name{Type: typeName, ID: strings.TrimPrefix(id, "/")})}
			}
			for _, other := range others {
				if other != nil && other != n {
					link(other)
				}
			}
		}
	}
	each(n.relations.After, func(other *node) { b.edge(n, other, automatically, cconfig.Soft) })
	each(n.relations.Before, func(other *node) { b.edge(other, n, automatically, cconfig.Soft) })
	each(n.autoSubscribe, func(other *node) { b.edge(n, other, notifiedBy, cconfig.Soft) })
	each(n.autoNotify, func(other *node) { b.edge(other, n, notifiedBy, cconfig.Soft) })
	if n.kind.Native == nativePurge {
		for _, other := range b.ordered {
			if other.Name.Type == purgedTypeName(n) {
				b.graph.Add(n.at(releasing), other.at(finishing), cconfig.Soft)
			}
		}
	}
}

// linkOwnExports holds back what a host collects of its own until the expansion
// that exports it is final.
func (b *graphBuilder) linkOwnExports() {
	for _, own := range b.ownExports {
		for _, d := range own.collectedAs {
			if n := b.nodes[d.Name]; n != nil && !n.generated && own.declarer != nil && !own.declarer.opened {
				b.graph.Add(n.at(releasing), own.declarer.at(opening), cconfig.Soft)
			}
		}
	}
}

// linkFamily orders an object with its declarers.
func (b *graphBuilder) linkFamily(n *node) {
	b.graph.Add(n.at(opening), n.at(releasing), cconfig.Hard)
	b.graph.Add(n.at(finishing), n.at(opening), cconfig.Hard)
	for _, child := range n.children {
		if child == n || b.nodes[child.Name] != child {
			continue
		}
		switch {
		case child.declarers[nil] > 0 || child.generated && !child.passedOver:
		case child.Object == n.Inherited:
			b.graph.Add(child.at(releasing), n.at(releasing), cconfig.Gate)
		default:
			b.graph.Add(child.at(releasing), n.at(opening), cconfig.Gate)
		}
		if !slices.ContainsFunc(child.dependencies, func(d dependency) bool { return d.on == n && d.relation != automatically }) {
			n.awaited, child.containers = append(n.awaited, child), append(child.containers, n)
			b.graph.Add(n.at(finishing), child.at(finishing), cconfig.Hard)
		}
	}
	if parent := b.nodeOf(n.Inherited); parent != nil {
		b.graph.Add(n.at(opening), parent.at(opening), cconfig.Hard)
	}
	// What an ancestor has declared waits until the heir could override it.
	for ancestor := b.nodeOf(n.Inherited); ancestor != nil && !n.opened; ancestor = b.nodeOf(ancestor.Inherited) {
		for _, child := range ancestor.children {
			if child.Object != ancestor.Inherited && b.nodes[child.Name] == child {
				b.graph.Add(child.at(releasing), n.at(opening), cconfig.Soft)
			}
		}
	}
}
