package stages

import (
	"slices"
	"strings"

	"cdist/cconfig"
)

// selectObjects decides which objects get code. All are expanded, since tags and
// claims may lie anywhere below.
func (r *run) selectObjects() {
	everything := len(r.Only) == 0 && !r.collectedOnly
	for _, n := range r.ordered {
		n.selected = everything
	}
	for _, n := range r.ordered {
		switch {
		case everything:
		case r.collectedOnly && slices.ContainsFunc(n.Declarations, isCollected) && (len(r.Only) == 0 || hasTag(n.Tags(), r.Only)):
			r.selectCollected(n, false)
		case !r.collectedOnly && hasTag(n.Tags(), r.Only):
			r.selectWithRequirements(n)
		}
	}
	skipped := map[*node]bool{}
	for _, n := range r.ordered {
		n.selected = n.selected && !n.kind.Install && (len(r.Skip) == 0 || !r.isSkipped(n, skipped))
		if n.selected && n.passedOver {
			n.passedOver, n.generated = false, false
			r.wanted = true
		}
	}
}

func isCollected(d *cconfig.Declaration) bool { return d.Exporter != "" }

// hasTag lets a type's tag be named with or without its underscores.
func hasTag(tags, wanted []string) bool {
	return slices.ContainsFunc(tags, func(tag string) bool {
		return slices.Contains(wanted, tag) || slices.Contains(wanted, strings.TrimPrefix(tag, "__"))
	})
}

func (r *run) selectWithRequirements(n *node) {
	if n.selected {
		return
	}
	n.selected = true
	for _, child := range n.awaited {
		r.selectWithRequirements(child)
	}
	// An object starts after its declarers' requirements too.
	for _, member := range r.lineage(n) {
		for _, dependency := range member.dependencies {
			if dependency.relation != notifiedBy {
				r.selectWithRequirements(dependency.on)
			}
		}
	}
}

func (r *run) selectCollected(n *node, refreshOnly bool) {
	if n.selected && (refreshOnly || !n.refreshOnly) {
		return
	}
	n.selected, n.refreshOnly = true, refreshOnly
	for _, child := range n.children {
		r.selectCollected(child, refreshOnly)
	}
	for _, target := range n.notified() {
		r.selectCollected(target, true)
	}
}

// isSkipped spares an object that something without the tag declares too.
func (r *run) isSkipped(n *node, known map[*node]bool) bool {
	if skipped, ok := known[n]; ok {
		return skipped
	}
	known[n] = true
	tags, wanted := []string{n.Name.Type}, false
	for _, d := range n.Declarations {
		tags = append(tags, d.Meta.Tags...)
		wanted = wanted || d.Declarer == nil || !r.isSkipped(r.nodeOf(d.Declarer), known)
	}
	known[n] = !wanted || hasTag(tags, r.Skip)
	return known[n]
}
