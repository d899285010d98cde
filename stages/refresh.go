package stages

import (
	"maps"
	"slices"
	"strings"

	"cdist/cconfig"
	"cdist/internal/plan"
	"cdist/internal/report"
	"cdist/internal/shell"
	"cdist/internal/workspace"
	"cdist/remote"
)

// refreshState counts the requests to refresh an object and all that it declares.
type refreshState struct {
	// askedBy holds the objects that have asked; nil stands for an earlier run.
	askedBy map[*node]bool
	// askedAgainBy holds those that have changed once more, by a late refresh.
	// Each counts once, so that objects that notify each other come to an end.
	askedAgainBy map[*node]bool
	// causes is the code that the refresh must come after.
	causes effects
	// refreshesServed is how many requests, its containers' included, have an answer.
	refreshesServed int
	refreshStep     *step
	// noted is set while the target has, or will have, a note of the refresh.
	noted bool
	// removal is the last step that was to remove the note.
	removal *step
}

// refreshing lists the objects that have been asked to refresh.
type refreshing struct{ asked []*node }

// closure gives the node and all that next leads to.
func (n *node) closure(next func(*node) []*node) []*node {
	nodes := []*node{n}
	if len(next(n)) == 0 {
		return nodes
	}
	seen := map[*node]bool{n: true}
	for i := 0; i < len(nodes); i++ {
		for _, other := range next(nodes[i]) {
			if !seen[other] {
				seen[other], nodes = true, append(nodes, other)
			}
		}
	}
	return nodes
}

func (n *node) withContainers() []*node {
	return n.closure(func(n *node) []*node { return n.containers })
}

func (n *node) withContents() []*node { return n.closure(func(n *node) []*node { return n.awaited }) }

func (n *node) mayRefresh() bool { return len(n.kind.GencodeRefresh) > 0 || n.expands() }

// notified lists the objects that a change of this one refreshes.
func (n *node) notified() []*node {
	var targets []*node
	for _, source := range n.withContainers() {
		for _, target := range source.notifies {
			if target.mayRefresh() && !slices.Contains(targets, target) {
				targets = append(targets, target)
			}
		}
	}
	return targets
}

func (r *run) notify(source *node) {
	for _, target := range source.notifies {
		if target.mayRefresh() {
			r.askRefresh(target, source)
		}
	}
}

func (r *run) askRefresh(target, source *node) {
	if target.askedBy[source] {
		return
	}
	if target.askedBy == nil {
		target.askedBy = map[*node]bool{}
		r.asked = append(r.asked, target)
	}
	target.askedBy[source], target.noted = true, true
	if source != nil {
		target.causes.steps = append(target.causes.steps, source.effects.steps...)
	}
}

// askOwedRefreshes serves edges that came after their source's change, and the
// notes that an earlier run has left.
func (r *run) askOwedRefreshes() {
	for _, n := range r.ordered {
		if n.generated && n.containsChange {
			r.notify(n)
		}
		if n.mayRefresh() && r.workspace != nil && r.workspace.RefreshPending(n.Name.String()) {
			r.askRefresh(n, nil)
		}
	}
}

func (r *run) refreshAsks(n *node) (asks int) {
	for _, member := range n.withContainers() {
		asks += len(member.askedBy) + len(member.askedAgainBy)
	}
	return asks
}

func (r *run) owesRefresh(n *node) bool {
	return len(r.asked) > 0 && len(n.kind.GencodeRefresh) > 0 && r.refreshAsks(n) > n.refreshesServed
}

// awaitsNotifier holds back an object that another declarer has released while
// the notifiers of one of its containers are still to come.
func (r *run) awaitsNotifier(n *node) bool {
	if len(n.kind.GencodeRefresh) == 0 || n.insisted || !slices.ContainsFunc(n.withContainers()[1:], (*node).hasOpenNotifier) {
		return false
	}
	r.patient = append(r.patient, n)
	return true
}

func (n *node) hasOpenNotifier() bool {
	return slices.ContainsFunc(n.dependencies, func(d dependency) bool { return d.relation == notifiedBy && !d.on.generated })
}

func (r *run) refreshCauses(n *node) effects {
	var causes []effects
	for _, member := range n.withContainers() {
		causes = append(causes, member.causes)
	}
	return gather(causes...)
}

// refreshLate refreshes the objects that were asked after they had been
// generated, and reports whether there were any.
func (r *run) refreshLate() (moved bool, err error) {
	for i := 0; i < len(r.asked); i++ {
		for _, n := range r.asked[i].withContents() {
			refreshed, err := r.refreshAgain(n)
			if moved = moved || refreshed; err != nil {
				return false, err
			}
		}
	}
	return moved, nil
}

// refreshContents does that before their container is done, where no further
// request can come, so that what follows the container follows the refresh.
func (r *run) refreshContents(container *node) error {
	if len(r.asked) == 0 || r.unexpanded > 0 {
		return nil
	}
	for _, n := range container.withContents()[1:] {
		if r.owesRefresh(n) && !slices.ContainsFunc(n.withContainers(), (*node).hasOpenNotifier) {
			if _, err := r.refreshAgain(n); err != nil {
				return err
			}
		}
	}
	return nil
}

// refreshAgain serves the requests that came after the object had been generated.
func (r *run) refreshAgain(n *node) (moved bool, err error) {
	causes := r.refreshCauses(n)
	if !n.generated || !n.selected || n.failed || n.doubt != "" || !r.owesRefresh(n) || gather(causes, n.effects).broken() {
		return false, nil
	}
	if s := n.refreshStep; s != nil && s.state == queued && !s.precedesAny(causes.steps) {
		n.refreshesServed = r.refreshAsks(n)
		r.queueFor(n, causes).attach(s, nil)
		return true, nil
	}
	if err := r.publishMessages(); err != nil {
		return false, err
	}
	job := &gencodeJob{n: n, view: n.view, refreshAsks: r.refreshAsks(n)}
	job.scripts[refreshCode] = n.kind.GencodeRefresh
	if r.runGencode(job); job.err != nil {
		r.trouble(n, job.stage, job.err)
		return true, nil
	}
	before := n.refreshStep
	if err := r.queueCode(job); err != nil || n.refreshStep == before {
		return true, err
	}
	r.passOnLateChange(n)
	return true, r.conclude(n)
}

// passOnLateChange notifies for the object and for its containers that are done.
func (r *run) passOnLateChange(n *node) {
	for _, source := range n.withContainers() {
		if !source.generated {
			continue
		}
		source.containsChange, source.effects = true, gather(source.effects, n.effects)
		for _, target := range source.notifies {
			if target.askedBy[source] {
				if target.askedAgainBy == nil {
					target.askedAgainBy = map[*node]bool{}
				}
				target.askedAgainBy[source], target.noted = true, true
				target.causes.steps = append(target.causes.steps, n.effects.steps...)
			}
		}
		r.notify(source)
	}
}

// queueNoteRemovals has each note removed right after the refreshes it stands for.
func (r *run) queueNoteRemovals() {
	for _, target := range r.asked {
		contents := target.withContents()
		open := slices.ContainsFunc(contents, func(n *node) bool { return !n.generated || !n.selected || n.failed || r.owesRefresh(n) })
		if !target.noted || open || r.DryRun {
			continue
		}
		before := []effects{target.causes}
		for _, n := range contents {
			before = append(before, n.effects)
		}
		target.noted = false
		removal := &plan.Fixed{Code: plan.Code{Shell: workspace.ClearRefresh(target.Name.String())}, Harmless: true}
		target.removal = r.queueFor(target, gather(before...)).add(removal, false)
		target.removal.chore = true
	}
}

// noteOwedRefreshes ends a run that has left objects out. A change cannot note an
// edge or an object that is declared after it, so those notes are made here.
func (r *run) noteOwedRefreshes() {
	partial := r.aborted || r.interrupted || len(r.failures) > 0 || len(r.Only)+len(r.Skip) > 0
	if !partial || r.DryRun || r.ctx.Err() != nil {
		return
	}
	owed := map[string]bool{}
	for _, n := range r.ordered {
		if slices.ContainsFunc(n.steps, (*step).hasStarted) {
			for _, name := range r.unservedNotifications(n) {
				owed[workspace.NoteRefresh(name.String())] = true
			}
		}
	}
	if len(owed) == 0 {
		return
	}
	if err := r.writeNotes(strings.Join(slices.Sorted(maps.Keys(owed)), "")); err != nil {
		r.log(report.Verbose, "pending refreshes could not be noted: "+err.Error())
	}
}

func (s *step) hasStarted() bool {
	return !s.chore && !s.empty() && s.state != queued && s.state != dropped
}

func (r *run) unservedNotifications(n *node) (names []cconfig.Name) {
	for _, target := range n.notified() {
		if target.noted || target.removal == nil || target.removal.state != succeeded {
			names = append(names, target.Name)
		}
	}
	for _, source := range n.withContainers() {
		for _, ref := range source.missing {
			if slices.Contains(ref.from.Meta.Notify, ref.name) {
				names = append(names, ref.name)
			}
		}
	}
	return names
}

func (r *run) writeNotes(notes string) error {
	var batch remote.Batch
	batch.Setup("(set -e\ncdist_state=" + shell.Quote(r.workspace.StateDir) + "\n" + notes + ")")
	return r.session.Do(r.ctx, &batch)
}

// notes gives the code that records, before a step's change, what it must refresh.
func (s *step) notes() string {
	if s.chore {
		return ""
	}
	var targets []*node
	for _, owner := range s.owners {
		more := owner.notified()
		if s.refresh {
			more = append(more, slices.DeleteFunc(owner.withContainers(), func(n *node) bool { return n.askedBy == nil })...)
		}
		for _, target := range more {
			if !slices.Contains(targets, target) {
				targets = append(targets, target)
			}
		}
	}
	code := ""
	for _, target := range targets {
		code += workspace.NoteRefresh(target.Name.String())
	}
	return code
}
