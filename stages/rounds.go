package stages

import (
	"errors"

	"cdist/internal/plan"
	"cdist/stages/internal/catalog"
)

// converge is the loop that decides what runs next. It leaves the host as this one
// would, for each object in the schedule's order:
//
//	explore it; run its manifest; do its children; generate its code; run its code
//
// It differs only in that code is queued, and runs once something could notice.
func (r *run) converge() error {
	for !r.halted() {
		err := r.lookAhead()
		if err == nil && !r.halted() {
			if o := r.catalog.Schedule.Next(); o != nil {
				err = r.takeTurn(o)
			} else if err = r.unblock(); errors.Is(err, errAllOver) {
				return r.finish()
			}
		}
		if err = r.failOrExcuse(err); err != nil {
			return err
		}
	}
	return nil
}

// lookAhead grows the tree as far as pure manifests can, so that their mistakes and
// edges are known before any code, and their questions share a request.
func (r *run) lookAhead() error {
	for {
		unexplored, err := r.expander.Ahead()
		if err != nil {
			return err
		}
		r.catalog.Selector.Update()
		if !r.generator.Explorer.WorthAsking(unexplored) || r.halted() {
			return nil
		}
		if err := r.generator.Explorer.Explore(nil, unexplored); err != nil {
			return err
		}
	}
}

// takeTurn moves one object on, or provides what it needs for that.
func (r *run) takeTurn(o *catalog.Object) error {
	schedule := &r.catalog.Schedule
	err := r.advance(o)
	switch {
	case errors.Is(err, plan.ErrNeedsWholeTree):
		schedule.PostponeForTree(o)
		return nil
	case errors.As(err, new(*plan.MissingError)):
		r.lacking[o] = lack{err, r.generator.Progress()}
		schedule.PostponeForCode(o)
		return nil
	case !o.Over():
		schedule.Again(o)
	}
	return r.provide(o, err)
}

// provide meets the need that err names, if it is one, for the object that is due.
func (r *run) provide(due *catalog.Object, err error) error {
	switch {
	case errors.Is(err, plan.ErrUnexplored):
		return r.generator.Explorer.Explore(due, nil)
	case errors.Is(err, plan.ErrNeedsScript):
		return r.runScript(due, false)
	}
	return err
}

// advance takes an object to its next state.
func (r *run) advance(o *catalog.Object) error {
	if err := r.generator.Begin(o); err != nil {
		return err
	}
	switch o.State() {
	case catalog.Declared:
		return r.expander.Complete(o)
	case catalog.Opened:
		return r.generator.Generate(o)
	}
	if !o.Expands() {
		if err := r.expander.Open(o); err != nil {
			return err
		}
		return r.generator.Generate(o)
	}
	if err := r.generator.Explorer.Need(o); err != nil {
		return err
	}
	if !r.expander.Stands(o) {
		if err := r.generator.Await(o, plan.AnyCode); err != nil {
			return err
		}
		r.generator.Explorer.Narrow()
	}
	return r.expander.Open(o)
}

var errAllOver = errors.New("no object is left that can have a turn")

// unblock is the move when no object can have its turn as things are.
func (r *run) unblock() error {
	schedule, generator := &r.catalog.Schedule, r.generator
	lacking := schedule.Lacking()
	switch {
	case generator.HasRechecks(plan.AfterScript):
		return r.runScript(nil, false)
	case schedule.DropSoftWait():
	case len(lacking) > 0 && r.lacking[lacking[0]].progress != generator.Progress():
		schedule.RetryLacking()
	case schedule.StopWaitingForTree():
	case len(lacking) > 0:
		return r.lacking[lacking[0]].err
	case schedule.ExcuseMissing():
	case r.catalog.Settled() && generator.HasRechecks(plan.AfterAllManifests):
		generator.Recheck(plan.AfterAllManifests)
	default:
		if err := generator.Owed.PayAll(); err != nil {
			return r.provide(nil, err)
		}
		return errAllOver
	}
	return nil
}
