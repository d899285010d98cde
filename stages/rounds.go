package stages

import (
	"errors"
	"slices"

	"cdist/internal/report"
)

// requestsBeforeSpeculating lets a chain of composite objects on a converged
// host cost a few round trips, instead of one for each link.
const requestsBeforeSpeculating = 3

// converge repeats stages 2 to 4 until every object is done. It always takes the
// cheapest move that is left, so that a script runs only when nothing else can.
func (r *run) converge() error {
	for !r.halted() {
		moved, err := r.growTree()
		if errors.As(err, new(*rejection)) {
			abandoned, revokeErr := r.abandonSpeculation()
			if abandoned || revokeErr != nil {
				moved, err = true, revokeErr
			}
		}
		if err == nil && !moved {
			moved, err = r.advance()
		}
		if err != nil || !moved {
			return err
		}
	}
	return nil
}

// growTree makes one move that needs no target, and reports whether there was one.
func (r *run) growTree() (bool, error) {
	if r.changed {
		if err := r.admit(); err != nil {
			r.changed = true
			return false, err
		}
		if err := r.buildGraph(); err != nil {
			return false, err
		}
		if err := r.declareParents(); err != nil || r.changed {
			return true, err
		}
		r.mayExpand, r.mayOpen = true, true
	}
	if r.mayExpand {
		if wave := r.nextWave(); len(wave) > 0 {
			return true, r.expand(wave)
		}
		r.mayExpand = false
	}
	return false, nil
}

func (r *run) advance() (bool, error) {
	if r.wanted {
		asked, err := r.explore()
		if r.requests >= requestsBeforeSpeculating && len(r.queue.steps) == 0 {
			r.speculate()
		}
		if asked || err != nil {
			r.mayExpand, r.mayOpen = r.speculating, true
			return true, err
		}
	}
	// Manifests that can run at once come before any code, as they may add
	// edges, overrides and edits to the objects that are known.
	if r.mayOpen {
		r.mayOpen = false
		if err := r.walk(false); err != nil || r.changed || r.mayExpand || r.wanted {
			return true, err
		}
	}
	if err := r.walk(true); err != nil || r.moved || r.changed || r.mayExpand || r.wanted {
		return true, err
	}
	return r.resolveStall()
}

// resolveStall is the move when no object can go on as things are.
func (r *run) resolveStall() (bool, error) {
	pending := len(r.queue.steps) > 0
	switch {
	case r.halted():
		return false, nil
	case r.treeWanted && r.speculate():
		return true, nil
	case pending && r.waiting > 0:
		return true, r.execute()
	case r.excuseUnselected(), r.endPatience():
		return true, nil
	case len(r.lacking) > 0 && (r.DryRun || !r.queue.holdsUnpredicted()):
		for _, n := range r.lacking {
			n.uncertain = n.uncertain || r.queue.holdsUnpredicted()
			if r.trouble(n, "generate", n.lacking) {
				n.compared = true
			} else if r.aborted {
				break
			}
		}
		return true, nil
	case len(r.lacking) > 0:
		return true, r.execute()
	}
	if moved, err := r.resolveMissing(); moved || err != nil {
		return moved, err
	}
	if moved, err := r.refreshLate(); moved || err != nil {
		return moved, err
	}
	if r.queueNoteRemovals(); len(r.queue.steps) > 0 {
		return true, r.execute()
	}
	r.warnOfUnknownTags()
	return false, firstError(r.preRunChecks(), r.checkAllDone())
}

// checkAllDone keeps a run that has stalled from passing for a success.
func (r *run) checkAllDone() error {
	left := slices.DeleteFunc(slices.Clone(r.ordered), func(n *node) bool { return n.status() != report.Skipped })
	if len(left) == 0 || len(r.failures) > 0 {
		return nil
	}
	return left[0].failure("generate", &report.Failure{
		Message: "no order was found in which these objects can run: " + nameList(left),
		Hint:    "`cdist graph " + r.host.Name + "` shows what they wait for",
	})
}

// resolveMissing ends the wait for names that were never declared. In a dry
// run, a manifest that saw the unchanged target may be why.
func (r *run) resolveMissing() (bool, error) {
	doubtful := slices.ContainsFunc(r.ordered, func(n *node) bool { return n.uncertain && n.expands() })
	moved := false
	for _, n := range r.ordered {
		if !r.lacksName(n) || len(r.failures) > 0 {
			continue
		}
		if !doubtful {
			return false, r.describeMissing(n)
		}
		n.uncertain, n.missing, moved = true, nil, true
	}
	return moved, nil
}

// waitsForTree makes an object wait while others may still be declared.
func (r *run) waitsForTree(n *node) bool {
	others := r.unexpanded
	if n.unexpanded() {
		others--
	}
	if others <= 0 || n.insisted {
		return false
	}
	r.patient = append(r.patient, n)
	return true
}

// endPatience lets go of objects that wait for the whole tree, where the tree
// waits for them. What is still to be declared is first guessed by speculation.
func (r *run) endPatience() bool {
	patient := slices.DeleteFunc(slices.Clone(r.patient), func(n *node) bool {
		// After a failure the tree will never be whole.
		return len(r.failures) > 0 && n.needsWholeTree()
	})
	if len(patient) == 0 {
		return false
	}
	if slices.ContainsFunc(patient, (*node).needsWholeTree) && r.speculate() {
		return true
	}
	chosen := slices.DeleteFunc(slices.Clone(patient), func(n *node) bool { return !n.unexpanded() })
	if len(chosen) == 0 {
		chosen = patient
		needed := r.neededForExpansion()
		if i := slices.IndexFunc(patient, func(n *node) bool { return needed[n.at(finishing)] }); i >= 0 {
			chosen = patient[i : i+1]
		}
	}
	for _, n := range chosen {
		n.insisted = true
	}
	r.mayOpen = true
	return true
}

func (n *node) needsWholeTree() bool { return !n.admitted || n.kind.Native == nativePurge }

// neededForExpansion marks the vertices that unexpanded objects wait for.
func (r *run) neededForExpansion() []bool {
	needed := make([]bool, len(r.ordered)*phases)
	for _, vertex := range slices.Backward(r.sequence) {
		if n, phase := r.vertex(vertex); needed[vertex] || phase == opening && n.unexpanded() {
			for _, edge := range r.graph.Waits(vertex) {
				needed[edge.On] = true
			}
		}
	}
	return needed
}

// startRound follows a script that has run.
func (r *run) startRound() (err error) {
	r.round++
	r.files.Forget()
	r.providers.Forget()
	r.requests, r.lookahead, r.speculating = 0, firstLookahead, false
	r.wanted, r.mayExpand, r.mayOpen = true, true, true
	for _, take := range r.ahead {
		err = firstError(err, take())
	}
	r.ahead = nil
	return err
}
