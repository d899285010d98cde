package stages

import (
	"maps"
	"slices"
	"strings"

	"cdist/internal/report"
	"cdist/internal/suggest"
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
		case r.collectedOnly && r.concernsCollection(n) && (len(r.Only) == 0 || hasTag(n.Tags(), r.Only)):
			r.selectCollected(n, false)
		case !r.collectedOnly && hasTag(n.Tags(), r.Only):
			r.selectWithRequirements(n)
		}
	}
	skipped, wantedLate := map[*node]bool{}, false
	for _, n := range r.ordered {
		n.selected = n.selected && !n.kind.Install && (len(r.Skip) == 0 || !r.isSkipped(n, skipped)) || n.compared
		if n.selected && n.passedOver {
			wantedLate, n.wantedLate = wantedLate || !n.wantedLate, true
			n.passedOver, n.generated = false, false
			r.wanted = true
		}
	}
	if wantedLate {
		r.reconsiderLeftOut()
	}
}

// reconsiderLeftOut follows the selection of an object that was passed over. What
// comes after it must wait for its code, and look at the target again.
func (r *run) reconsiderLeftOut() {
	for _, n := range r.ordered {
		if n.passedOver {
			n.passedOver, n.generated, n.effects = false, false, effects{}
		}
	}
	for _, n := range r.unseen {
		n.doubt, n.opened, n.expanded = "", false, false
	}
	r.unseen, r.changed = nil, true
	for _, n := range r.ordered {
		if n.expanded && n.timing == inOrder && n.upstream.leftOut && !n.begun() {
			if n.opened {
				n.held = nil // they have been sent
			}
			n.opened, n.timing, r.speculated = false, speculative, true
		}
	}
}

// excuseUnselected lets objects that get no code go on without their requirements.
func (r *run) excuseUnselected() (moved bool) {
	for _, n := range r.ordered {
		if !n.selected && n.awaitsMissing() {
			n.excused, moved = true, true
		}
	}
	return moved
}

// doesWithout forgives an unselected object an explorer or a manifest that fails
// while its requirements are left out.
func (r *run) doesWithout(n *node, stage string, err error) bool {
	if n.selected || !n.upstream.leftOut || n.opened || !n.admitted || r.ctx.Err() != nil {
		return false
	}
	r.warn(n, "its "+stage+" fails with its requirements left out, so what it declares is left out too")
	r.log(report.Verbose, n.failure(stage, err).Error())
	n.doubt, r.unseen = stage, append(r.unseen, n)
	return true
}

// checkWholeTree refuses a purge or a merge that could miss declarations.
func (r *run) checkWholeTree(n *node) error {
	if len(r.unseen) == 0 || !n.selected {
		return nil
	}
	return &report.Failure{
		Message: "it needs all declarations, and those of " + nameList(r.unseen) + " are not known",
		Hint:    "run without --only and --skip, or leave this object out too",
	}
}

// warnOfUnknownTags is silent on a tag that may well be other hosts'.
func (r *run) warnOfUnknownTags() {
	if len(r.Only)+len(r.Skip) == 0 || r.collectedOnly {
		return
	}
	known := map[string]bool{}
	for _, n := range r.ordered {
		for _, tag := range n.Tags() {
			known[tag], known[strings.TrimPrefix(tag, "__")] = true, true
		}
	}
	tags := slices.Sorted(maps.Keys(known))
	for _, tag := range slices.Concat(r.Only, r.Skip) {
		if closest, ok := suggest.Closest(tag, tags); ok && !known[tag] {
			r.log(report.Warning, "no object has the tag "+tag+"; did you mean "+closest+"?")
		}
	}
}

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
