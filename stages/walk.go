package stages

import (
	"cdist/cconfig"
	"cdist/internal/report"
	"cdist/types"
)

// walkState is what the walks over the graph tell the loop of rounds.
type walkState struct {
	mayExpand, mayOpen bool
	// speculating holds for the rest of a round, speculated for the rest of the run.
	speculating, speculated bool
	// typeLatest is the last script with code of each nonparallel type.
	typeLatest map[*types.Type]int

	walkResult
}

// walkResult describes the last walk.
type walkResult struct {
	moved bool
	// unexpanded counts the objects that may still declare, due those that now will.
	unexpanded, due int
	// waiting counts the objects that wait for pending code to run.
	waiting int
	// treeWanted is set if an object's comparison needs all edits to be known.
	treeWanted       bool
	patient, lacking []*node
}

// walk takes every object as far as it can go, in dependency order with ties in
// declaration order. Unless generating, it stops short of any code.
func (r *run) walk(generating bool) error {
	defer r.timer.phase("generate")()
	r.walkResult = walkResult{}
	for _, n := range r.ordered {
		if n.unexpanded() {
			r.unexpanded++
		}
	}
	w := &walker{run: r, Walk: r.graph.Walk(), slots: make(chan struct{}, r.jobs())}
	var err error
	for err == nil && !r.halted() && !w.interrupt {
		vertex, ok := w.Next()
		if !ok && len(w.inFlight) == 0 {
			break
		} else if !ok {
			err = w.landOldest()
			continue
		}
		done := false
		switch n, phase := r.vertex(vertex); {
		case n.failed || r.nodes[n.Name] != n:
		case phase == releasing:
			done = w.release(n)
		case phase == opening:
			done, err = w.open(n)
		case n.generated:
			done = !n.effects.broken()
		// Once all manifests that are left can run, the rest waits for them.
		case generating && (r.due == 0 || r.due < r.unexpanded):
			done, err = w.finish(n)
		}
		if done {
			w.Done(vertex)
		}
	}
	for len(w.inFlight) > 0 {
		err = firstError(err, w.landOldest())
	}
	return err
}

type walker struct {
	*run
	*cconfig.Walk
	inFlight []*gencodeJob
	slots    chan struct{}
	// interrupt ends the walk because its graph no longer holds.
	interrupt bool
}

func (w *walker) release(n *node) bool {
	if n.generated {
		return true
	}
	if n.awaitsMissing() {
		return false
	}
	var before []effects
	for _, dependency := range n.dependencies {
		if dependency.on.generated {
			before = append(before, dependency.on.effects)
		}
	}
	if declarer := w.releasingDeclarer(n); declarer != nil {
		before = append(before, declarer.upstream)
	}
	if n.upstream = gather(before...); n.upstream.broken() {
		return false
	}
	if !n.admitted {
		w.complete(n)
		return false
	}
	n.released = true
	return true
}

// releasingDeclarer picks, of the declarers that allow the object to start, the
// one with the least code before it; nil if the initial manifest declares it.
func (w *walker) releasingDeclarer(n *node) *node {
	var best *node
	if n.declarers[nil] > 0 {
		return nil
	}
	for _, d := range n.Declarations {
		declarer := w.nodeOf(d.Declarer)
		allows := declarer != nil && declarer != n && (declarer.opened || declarer.released && declarer.Inherited == n.Object)
		if allows && !declarer.upstream.broken() && (best == nil || declarer.upstream.latest < best.upstream.latest) {
			best = declarer
		}
	}
	return best
}

// complete settles the values of an object that waited for more declarations.
func (w *walker) complete(n *node) {
	if !n.incomplete() || w.waitsForTree(n) || w.awaits(n, n.upstream.latestLocal) {
		return
	}
	n.insisted, w.changed = true, true
	w.unadmitted = append(w.unadmitted, n)
	if n.Handler() == "" {
		return
	}
	err := w.applyHandler(n)
	if err != nil && w.trouble(n, "conflicthandler", err) {
		n.merged, n.compared = []cconfig.Declaration{}, true
	}
}

func (w *walker) open(n *node) (bool, error) {
	if n.opened {
		return true, nil
	}
	if n.expands() && n.doubt == "" {
		if !w.canSee(n, n.upstream, n.upstream.latest) {
			return false, nil
		}
		if n.exploreErr != nil && !w.trouble(n, "explorer", n.exploreErr) {
			return false, nil
		}
		if n.doubt == "" && !n.expansionStands() {
			n.due, w.mayExpand = true, true
			w.due++
			return false, nil
		}
	}
	if n.unexpanded() {
		w.unexpanded--
		n.expanded, n.timing = true, inOrder
	}
	n.opened, w.moved = true, true
	w.messages.add(n.Name.String(), n.held)
	if n.holdsEdges {
		w.changed, w.interrupt = true, true
	}
	if n.selected {
		w.warnOfDeprecation(n)
	}
	if !n.expands() {
		return true, nil
	}
	return true, n.dir.Write("state", []byte("prepared\n"))
}

// canSee reports whether an object's scripts would now see what they should: the
// controller after before's local code, and the target after script latest.
func (w *walker) canSee(n *node, before effects, latest int) bool {
	if w.awaits(n, before.latestLocal) || n.kind.ReachesTarget && w.awaits(n, before.latest) {
		return false
	}
	if len(n.kind.Explorers) == 0 {
		return true
	}
	if w.awaits(n, latest) {
		return false
	}
	if n.exploredRound == 0 || n.exploredRound <= latest && !w.DryRun {
		n.needed, w.wanted = true, true
		return false
	}
	return true
}

// awaits reports whether the object must wait for a script that has not run. In
// a dry run none ever does, so the object goes on with what it has.
func (r *run) awaits(n *node, script int) bool {
	switch {
	case script < r.round:
		return false
	case r.DryRun:
		n.uncertain = true
		return false
	}
	r.waiting++
	return true
}

// trouble fails the object, unless this is a dry run and the pending changes
// may be all that it lacks. It reports whether the object goes on, without code.
func (r *run) trouble(n *node, stage string, err error) (goesOn bool) {
	r.moved = true
	if r.doesWithout(n, stage, err) {
		return true
	}
	if !n.uncertain || r.ctx.Err() != nil {
		r.fail(n, stage, err)
		return false
	}
	failure := n.failure(stage, err)
	r.log(report.Verbose, "without the pending changes: "+failure.Error())
	n.doubt = stage
	return true
}
