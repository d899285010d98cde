package stages

import (
	"slices"

	"cdist/cconfig"
	"cdist/internal/plan"
	"cdist/types"
)

// node is an object on its way through the stages.
type node struct {
	*cconfig.Object
	kind *types.Type
	dir  cconfig.Dir
	// order gives declaration order, a declarer's objects right after it.
	order []int
	// view is replaced, never changed, when the values change.
	view *plan.Object
	// declarers counts this object's declarations by who made them.
	declarers map[*cconfig.Object]int

	admission
	expansion
	findings
	links
	progress
	refreshState
}

// progress is how far generation and execution have come.
type progress struct {
	// released: its requirements and a declarer allow it to start.
	// opened: its expansion is final, so its children may start.
	// generated: all of its steps, and its children's, are queued or have run.
	released, opened, generated bool
	// compared is set once the driver has done its part.
	compared bool
	// insisted ends its wait for the whole tree.
	insisted bool
	// passedOver is set where --only or --skip left it out.
	passedOver bool
	// wantedLate is set once a late manifest has selected it after that.
	wantedLate bool
	// excused ends its wait for names that are not declared, while it is not selected.
	excused bool
	checked bool
	failed  bool
	// lacking is the driver's complaint, while pending code could answer it.
	lacking error
	// uncertain marks, in a dry run, an object that depends on code that did not run.
	uncertain bool
	doubt     string
	// merged holds what its conflict handler has combined.
	merged []cconfig.Declaration

	// upstream is the code that precedes its children, effects what precedes its dependants.
	upstream, effects effects
	steps             []*step
	outcome           plan.Outcome
	// containsChange is set if it, or an object that it waits for as a child, has code.
	containsChange bool
	// reportedSteps counts the steps that the user has been told of.
	reportedSteps int
	// purged holds the claims of the records that a purge has dealt with.
	purged map[string]bool
}

// catalog holds the host's objects.
type catalog struct {
	nodes map[cconfig.Name]*node
	// unadmitted holds the new and the changed ones.
	unadmitted []*node
	// top is the initial manifest's expansion.
	top expansion
	// changed says that the dependency graph must be built again.
	changed   bool
	claims    map[string][]*node
	callOrder []string
}

func newCatalog() catalog {
	return catalog{nodes: map[cconfig.Name]*node{}, claims: map[string][]*node{}}
}

func (c *catalog) nodeOf(object *cconfig.Object) *node {
	if object == nil {
		return nil
	}
	return c.nodes[object.Name]
}

func (c *catalog) inDeclarationOrder() []*node {
	nodes := make([]*node, 0, len(c.nodes))
	for _, n := range c.nodes {
		nodes = append(nodes, n)
	}
	slices.SortFunc(nodes, func(a, b *node) int { return slices.Compare(a.order, b.order) })
	return nodes
}

// lineage is the node and all that declared it.
func (c *catalog) lineage(n *node) []*node {
	var nodes []*node
	for _, object := range n.Lineage() {
		nodes = append(nodes, c.nodeOf(object))
	}
	return nodes
}

// expands reports whether the object declares others.
func (n *node) expands() bool {
	return (len(n.kind.Manifest) > 0 && !n.relations.SkipManifest || n.kind.Parent != nil) && !n.kind.Install
}

func (n *node) hasCode() bool {
	return slices.ContainsFunc(n.steps, func(s *step) bool { return !s.chore && !s.empty() })
}

func (r *run) driverOf(kind *types.Type) plan.Driver {
	switch {
	case len(kind.Providers) > 0:
		return r.providers
	case kind.MapperDir != "" || kind.Native != "" && kind.Native != nativePurge:
		return r.files
	}
	return nil
}

// schema shows a type to the merge rules.
type schema struct{ *types.Type }

func (s schema) Multiple(parameter string) bool {
	attribute := s.Attribute(parameter)
	return attribute != nil && attribute.Multiple
}

func (s schema) Sensitive(parameter string) bool {
	attribute := s.Attribute(parameter)
	return attribute != nil && attribute.Sensitive
}
