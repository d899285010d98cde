package generate

import (
	"slices"

	"cdist/internal/plan"
	"cdist/stages/internal/catalog"
	"cdist/stages/internal/queue"
)

// objectQueue is the queue as one object's driver sees it.
type objectQueue struct {
	*Generator
	object *catalog.Object
}

func (q objectQueue) Await(kind plan.Pending) error { return q.Generator.Await(q.object, kind) }
func (q objectQueue) AwaitTree() error              { return q.catalog.Schedule.AwaitTree(q.object) }
func (q objectQueue) TreeKnown() bool               { return q.catalog.Known() }

func (q objectQueue) Add(planned plan.Step, after ...plan.Step) {
	q.add(&queue.Step{Planned: planned}, after...)
}

func (q objectQueue) add(s *queue.Step, after ...plan.Step) *queue.Step {
	q.queue.Add(s)
	q.attach(s, after)
	return s
}

func (q objectQueue) Join(planned plan.Step, after ...plan.Step) {
	s := q.queue.Find(planned)
	q.queue.Update(s)
	q.attach(s, after)
}

func (q objectQueue) attach(s *queue.Step, after []plan.Step) {
	o, r := q.object, q.progress[q.object]
	for _, earlier := range q.predecessors(after) {
		if earlier != s.Number && !slices.Contains(s.After, earlier) {
			s.After = append(s.After, earlier)
		}
	}
	if !slices.Contains(o.Steps[max(len(o.Steps)-recentSteps, 0):], s) {
		q.Steps.owners[s], o.Steps = append(q.Steps.owners[s], o), append(o.Steps, s)
	}
	r.after = r.after.With(s)
}

// recentSteps is how far back an object is taken to join a step of its own again.
// A tree has thousands, and a repeated owner does no harm.
const recentSteps = 16

// predecessors lists the pending steps that the object's next one must follow:
// the named ones, and the last of those that it requires.
func (q objectQueue) predecessors(after []plan.Step) (numbers []int) {
	if last := q.progress[q.object].before[plan.AnyCode]; q.queue.IsPending(last) {
		numbers = append(numbers, last)
	}
	for _, planned := range after {
		if s := q.queue.Find(planned); s != nil {
			numbers = append(numbers, s.Number)
		}
	}
	return numbers
}

func (q objectQueue) CanJoin(planned plan.Step, after ...plan.Step) bool {
	s := q.queue.Find(planned)
	if s == nil || s.Code != nil || s.State != queue.Queued || q.queue.HoldsAfter(plan.UnpredictedCode, s) || !planned.Predicted() && q.queue.HoldsAfter(plan.AnyCode, s) {
		return false
	}
	return !slices.ContainsFunc(q.predecessors(after), func(earlier int) bool {
		// Under --keep-going, a failure that only this object depends on must not
		// cost the others their step.
		return earlier > s.Number || q.host.KeepGoing && earlier != s.Number && !slices.Contains(s.After, earlier)
	})
}
