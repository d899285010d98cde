package stages

import (
	"slices"

	"cdist/cconfig"
	"cdist/internal/plan"
)

// step is one part of a script, or one piece of local code.
type step struct {
	plan.Step
	owners []*node
	// needs come from requirements, so their failure drops this step; after only orders.
	needs, after  map[*step]bool
	hasDependants bool

	local   bool
	refresh bool
	// A chore is the engine's own bookkeeping, and no change to report.
	chore bool

	code    *plan.Code
	state   stepState
	rereads int
	output  output
}

type stepState int

const (
	queued stepState = iota
	succeeded
	failed
	// dropped steps did not start.
	dropped
	// unknown steps may have run, in whole or in part.
	unknown
)

func (s *step) empty() bool { return s.code != nil && s.code.Shell == "" }

// effects sums up the code that comes before some point in the graph.
type effects struct {
	// steps are the last ones on each path, unless they have succeeded.
	steps []*step
	// The last script with any of that code, with code whose effect cannot be
	// predicted, and with code for the controller.
	latest, latestOpaque, latestLocal int
	// leftOut is set if --only or --skip has passed over any of the objects.
	leftOut bool
}

func gather(list ...effects) effects {
	var sum effects
	var seen map[*step]bool
	for _, e := range list {
		sum.latest, sum.latestOpaque = max(sum.latest, e.latest), max(sum.latestOpaque, e.latestOpaque)
		sum.latestLocal, sum.leftOut = max(sum.latestLocal, e.latestLocal), sum.leftOut || e.leftOut
		for _, s := range e.steps {
			if s.state == succeeded || seen[s] {
				continue
			}
			if seen == nil {
				seen = map[*step]bool{}
			}
			seen[s], sum.steps = true, append(sum.steps, s)
		}
	}
	return sum
}

func (e effects) broken() bool {
	return slices.ContainsFunc(e.steps, func(s *step) bool { return s.state > succeeded })
}

// queue holds the steps of the next script.
type queue struct {
	steps  []*step
	byPlan map[plan.Step]*step
	// batched steps have not given their messages yet.
	batched []*step
}

func (q *queue) holdsUnpredicted() bool {
	return slices.ContainsFunc(q.steps, func(s *step) bool { return !s.Predicted() })
}

// take empties the queue, and gives its steps in dependency order, with ties in
// the declaration order of their objects.
func (q *queue) take() []*step {
	steps := q.steps
	*q = queue{}
	slices.SortStableFunc(steps, func(a, b *step) int { return slices.Compare(a.owners[0].order, b.owners[0].order) })
	place := make(map[*step]int, len(steps))
	for i, s := range steps {
		place[s] = i
	}
	graph := cconfig.NewGraph(len(steps))
	for i, s := range steps {
		for _, earlier := range s.predecessors() {
			if j, pending := place[earlier]; pending {
				graph.Add(i, j, cconfig.Hard)
			}
		}
	}
	sorted := make([]*step, 0, len(steps))
	for _, i := range graph.Order() {
		sorted = append(sorted, steps[i])
	}
	return sorted
}

func (s *step) predecessors() []*step {
	var steps []*step
	for _, set := range []map[*step]bool{s.needs, s.after} {
		for earlier := range set {
			steps = append(steps, earlier)
		}
	}
	return steps
}

// objectQueue is the queue as one object's driver sees it.
type objectQueue struct {
	r *run
	n *node
	// effects is what the object's next step comes after.
	effects effects
}

func (r *run) queueFor(n *node, before effects) *objectQueue {
	return &objectQueue{r: r, n: n, effects: before}
}

func (q *objectQueue) TreeComplete() bool { return q.r.unexpanded == 0 || q.r.speculating }

func (q *objectQueue) Add(planned plan.Step, after ...plan.Step) { q.add(planned, false, after...) }

func (q *objectQueue) add(planned plan.Step, local bool, after ...plan.Step) *step {
	s := &step{Step: planned, local: local}
	pending := &q.r.queue
	if pending.byPlan == nil {
		pending.byPlan = map[plan.Step]*step{}
	}
	pending.steps, pending.byPlan[planned] = append(pending.steps, s), s
	if _, ok := planned.(plan.Batched); ok {
		pending.batched = append(pending.batched, s)
	}
	if fixed, ok := planned.(*plan.Fixed); ok {
		s.code = &fixed.Code
	}
	q.attach(s, after)
	return s
}

func (q *objectQueue) Join(planned plan.Step, after ...plan.Step) {
	q.attach(q.r.queue.byPlan[planned], after)
}

func (q *objectQueue) attach(s *step, after []plan.Step) {
	note := func(set *map[*step]bool, steps []*step) {
		for _, earlier := range steps {
			if *set == nil {
				*set = map[*step]bool{}
			}
			if earlier != s {
				(*set)[earlier], earlier.hasDependants = true, true
			}
		}
	}
	note(&s.needs, q.effects.steps)
	note(&s.after, q.resolve(after))
	if !slices.Contains(q.n.steps, s) {
		s.owners, q.n.steps = append(s.owners, q.n), append(q.n.steps, s)
	}
	q.effects.steps, q.effects.latest = []*step{s}, q.r.round
	if !s.Predicted() {
		q.effects.latestOpaque = q.r.round
	}
	if s.local {
		q.effects.latestLocal = q.r.round
	}
}

func (q *objectQueue) resolve(planned []plan.Step) []*step {
	var steps []*step
	for _, p := range planned {
		if s := q.r.queue.byPlan[p]; s != nil {
			steps = append(steps, s)
		}
	}
	return steps
}

func (q *objectQueue) CanJoin(planned plan.Step, after ...plan.Step) bool {
	s := q.r.queue.byPlan[planned]
	return s != nil && s.code == nil && q.sharesFate(s) && !s.precedesAny(append(q.resolve(after), q.effects.steps...))
}

// sharesFate keeps a failure under --keep-going from costing an object that does
// not depend on it its place in a shared step.
func (q *objectQueue) sharesFate(s *step) bool {
	if !q.r.KeepGoing {
		return true
	}
	needs := q.effects.steps
	addsNone := !slices.ContainsFunc(needs, func(need *step) bool { return need != s && !s.needs[need] })
	return addsNone && (len(needs) == len(s.needs) || slices.Contains(needs, s))
}

// precedesAny reports whether one of the others, not counting s, comes after s.
func (s *step) precedesAny(others []*step) bool {
	if !s.hasDependants {
		return false
	}
	seen := map[*step]bool{s: true}
	for len(others) > 0 {
		other := others[len(others)-1]
		others = others[:len(others)-1]
		if seen[other] || other.state != queued {
			continue
		}
		if other.needs[s] || other.after[s] {
			return true
		}
		seen[other], others = true, append(others, other.predecessors()...)
	}
	return false
}
