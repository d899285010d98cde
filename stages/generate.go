package stages

import (
	"errors"
	"slices"

	"cdist/cconfig"
	"cdist/internal/plan"
)

// finish is stage 3 for one object: it turns "found" and "wanted" into steps.
// It reports whether the object is generated; if its gencode is still running,
// landOldest finishes it.
func (w *walker) finish(n *node) (bool, error) {
	driver, purges := w.driverOf(n.kind), n.kind.Native == nativePurge
	// A driver's objects keep their order, so none overtakes code that others wait for.
	inSequence := n.kind.Nonparallel || n.kind.GencodeReadsMessages || n.hasGencode() && w.generatesAlone(n) ||
		(driver != nil || purges) && slices.ContainsFunc(w.inFlight, func(job *gencodeJob) bool {
			return job.n.kind.WritesMessages || w.graph.Awaited(job.n.at(finishing))
		})
	if len(w.inFlight) > 0 && (inSequence || len(w.inFlight) >= mostInFlight) {
		w.Again(n.at(finishing))
		return false, w.landOldest()
	}

	if err := w.refreshContents(n); err != nil || slices.ContainsFunc(n.awaited, func(child *node) bool { return child.failed }) {
		return false, err
	}
	own, all := w.effectsBefore(n)
	if all.broken() {
		return false, nil
	}
	if !n.selected || n.doubt != "" {
		n.effects, n.passedOver = all, !n.selected
		n.effects.leftOut = all.leftOut || n.passedOver && !w.collectedOnly
		return true, w.conclude(n)
	}
	if !w.ready(n, own, all) {
		return false, nil
	}
	if n.exploreErr != nil && !n.expands() {
		n.effects = all
		return w.givesUp(n, "explorer", n.exploreErr)
	}

	queue := w.queueFor(n, all)
	if !n.compared && (driver != nil || purges) {
		if goesOn, err := w.compare(n, driver, queue); !goesOn || err != nil {
			return false, err
		}
	}
	n.compared, n.effects = true, queue.effects
	return w.launch(n)
}

// effectsBefore gives the code of the object's requirements, and that together
// with its children's and with what it has queued itself.
func (w *walker) effectsBefore(n *node) (own, all effects) {
	before := []effects{n.upstream}
	for _, dependency := range n.dependencies {
		if dependency.on.generated {
			before = append(before, dependency.on.effects)
		}
	}
	own = gather(before...)
	before = []effects{own, n.effects}
	for _, child := range n.awaited {
		before = append(before, child.effects)
		n.containsChange = n.containsChange || child.containsChange
	}
	return own, gather(before...)
}

// ready reports whether the object's findings stand and nothing more is to come.
func (w *walker) ready(n *node, own, all effects) bool {
	latest := own.latest
	if n.expands() {
		// A parent is not explored again after its children ran.
		latest = 0
	}
	if sibling := w.typeLatest[n.kind]; !n.containsChange && !w.DryRun {
		latest = max(latest, sibling)
	}
	driver := w.driverOf(n.kind)
	if n.kind.Native == nativePurge {
		kind, _, _ := w.purgedType(n) // checked at admission
		driver = w.driverOf(kind)
	}
	switch {
	case !w.canSee(n, all, latest):
	case driver == w.files && w.awaits(n, all.latestOpaque):
	case driver == w.providers && w.awaits(n, all.latest):
	case w.awaitsNotifier(n):
	case (n.kind.Native == nativePurge || w.owesRefresh(n)) && w.waitsForTree(n):
	default:
		return true
	}
	return false
}

// compare has the driver queue its steps, and reports whether the object goes on.
func (w *walker) compare(n *node, driver plan.Driver, queue *objectQueue) (bool, error) {
	var outcome plan.Outcome
	var err error
	if driver == nil {
		err = w.purge(n, queue)
		n.effects = queue.effects
	} else {
		outcome, err = driver.Generate(n.view, queue)
	}
	var missing *plan.MissingError
	switch {
	case err == nil:
		return true, w.takeOutcome(n, outcome)
	case errors.Is(err, plan.ErrUnexplored):
		w.wanted = true
	case errors.Is(err, plan.ErrNeedsWholeTree):
		w.treeWanted = true
	case errors.As(err, &missing) && !n.uncertain:
		n.lacking = err
		w.lacking = append(w.lacking, n)
	default:
		return w.trouble(n, "generate", err), nil
	}
	return false, nil
}

func (w *walker) givesUp(n *node, stage string, err error) (bool, error) {
	if !w.trouble(n, stage, err) {
		return false, nil
	}
	return true, w.conclude(n)
}

func (r *run) takeOutcome(n *node, outcome plan.Outcome) error {
	n.outcome.Actions = append(n.outcome.Actions, outcome.Actions...)
	n.outcome.Differences = append(n.outcome.Differences, outcome.Differences...)
	r.messages.add(n.Name.String(), outcome.Messages)
	if outcome.Alias != "" && outcome.Alias != n.Name.Type {
		r.messages.add(outcome.Alias+"/"+n.Name.ID, outcome.Messages)
	}
	for _, warning := range outcome.Warnings {
		r.warn(n, warning)
	}
	for name, finding := range outcome.Explorers {
		if err := n.dir.Write("explorer/"+name, cconfig.EndLine([]byte(finding))); err != nil {
			return err
		}
	}
	return nil
}

// conclude marks the object as generated, and passes on its change.
func (r *run) conclude(n *node) error {
	n.generated, r.moved = true, true
	if n.containsChange = n.containsChange || n.hasCode(); n.containsChange {
		r.notify(n)
	}
	if n.passedOver || n.hasCode() {
		return r.storeCode(n)
	}
	return n.dir.Write("state", []byte("done\n"))
}
