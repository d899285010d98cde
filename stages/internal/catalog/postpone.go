package catalog

import (
	"slices"

	"cdist/internal/plan"
	"cdist/internal/report"
)

// AwaitTree tells an object that needs all declarations whether it may go on.
func (s *Schedule) AwaitTree(o *Object) error {
	c := s.catalog
	if c.SettledBut(o) {
		return nil
	} else if !o.schedule.stoppedWaiting {
		return plan.ErrNeedsWholeTree
	}
	if unseen := s.Unseen(); len(unseen) > 0 && o.Selected {
		return &report.Failure{
			Message: "it needs all declarations, and those of " + Names(unseen) + " are not known",
			Hint:    "run without --only and --skip, or leave this object out too",
		}
	}
	return nil
}

// Unseen lists the unselected objects whose manifests could not run.
func (s *Schedule) Unseen() []*Object {
	return slices.DeleteFunc(s.catalog.Unsettled(), func(o *Object) bool { return o.state != Unjudged || o.Selected })
}

// PostponeForTree lets later objects go first until no manifest is left to run.
func (s *Schedule) PostponeForTree(o *Object) { s.forTree = append(s.forTree, o) }

// PostponeForCode lets later objects go first until RetryLacking, since their code
// may bring what the object lacks.
func (s *Schedule) PostponeForCode(o *Object) { s.forCode = append(s.forCode, o) }

// Lacking lists the objects that are postponed for code.
func (s *Schedule) Lacking() []*Object {
	return slices.DeleteFunc(slices.Clone(s.forCode), (*Object).Over)
}

// RetryLacking puts them back in their places.
func (s *Schedule) RetryLacking() { s.release(&s.forCode, func(*Object) bool { return true }) }

func (s *Schedule) release(postponed *[]*Object, may func(*Object) bool) {
	*postponed = slices.DeleteFunc(*postponed, func(o *Object) bool {
		released := o.Over() || may(o)
		if released {
			s.Again(o)
		}
		return released
	})
}

// DropSoftWait ends, when nothing can go on, the first wait that is not binding and
// that no postponed object could end. It reports whether there was one.
func (s *Schedule) DropSoftWait() bool {
	postponed := slices.Concat(s.forTree, s.forCode)
	for _, o := range s.catalog.Objects() {
		for _, t := range o.schedule.turns {
			if o.Over() || t.waits == nil || !t.waits.soft {
				continue
			}
			if t.waits.on == nil {
				o.schedule.ignoresMissing = true
			} else if awaited := s.awaited(t.waits.on, true); slices.ContainsFunc(postponed, func(p *Object) bool { return awaited[p] }) {
				continue
			} else {
				o.drop(t.waits.on)
			}
			s.resume(t)
			return true
		}
	}
	return false
}

// StopWaitingForTree lets, when nothing can go on, one object do without the
// manifests that are left: the first that one of them waits for. It reports
// whether there was one. After a failure the tree will never be whole, and a purge
// or a merge must not go on.
func (s *Schedule) StopWaitingForTree() bool {
	unsettled := s.catalog.Unsettled()
	if len(s.forTree) == 0 || slices.ContainsFunc(unsettled, (*Object).Broken) {
		return false
	}
	chosen := s.forTree[0]
	for _, o := range unsettled {
		awaited := s.awaited(o, false)
		if i := slices.IndexFunc(s.forTree, func(p *Object) bool { return awaited[p] }); i >= 0 {
			chosen = s.forTree[i]
			break
		}
	}
	chosen.schedule.stoppedWaiting = true
	s.release(&s.forTree, func(o *Object) bool { return o == chosen })
	return true
}

// ExcuseMissing lets the objects go on that wait for names, marked as pending, and
// reports whether there were any. In a dry run, a manifest that saw the unchanged
// target may be why the names are missing.
func (s *Schedule) ExcuseMissing() (excused bool) {
	c := s.catalog
	objects := c.Objects()
	if !slices.ContainsFunc(objects, func(o *Object) bool { return o.Pending && o.Expands() }) {
		return false
	}
	for _, o := range objects {
		if len(c.Edges.missing(o)) > 0 && !o.schedule.ignoresMissing {
			o.schedule.ignoresMissing, o.Pending, excused = true, true, true
			s.wake(o)
		}
	}
	return excused
}

// SkipDependants follows a failure of code. Objects may have been opened and
// generated while that code was pending.
func (s *Schedule) SkipDependants() {
	c := s.catalog
	causes := causes{catalog: c, known: map[*Object]*Object{}}
	for _, o := range c.Objects() {
		if (o.state == Generated || o.state == LeftOut) && causes.of(o) != nil || o.state == Opened && causes.ofStart(o) != nil {
			c.Move(o, Skipped)
		}
	}
}

// FailedRequirements returns the function that finds the broken object because of
// which another is skipped, or nil.
func (s *Schedule) FailedRequirements() func(*Object) *Object {
	return causes{catalog: s.catalog, known: map[*Object]*Object{}}.of
}

type causes struct {
	catalog *Catalog
	known   map[*Object]*Object
}

func (c causes) of(o *Object) *Object {
	if cause, ok := c.known[o]; o.state == Failed {
		return o
	} else if ok {
		return cause
	}
	c.known[o] = nil
	cause := c.ofStart(o)
	for _, child := range c.catalog.Edges.Contents(o) {
		if cause == nil {
			cause = c.of(child)
		}
	}
	if cause == nil && o.state == Skipped {
		cause = o // It shared a step with an object that is skipped.
	}
	c.known[o] = cause
	return cause
}

func (c causes) ofStart(o *Object) *Object {
	dependencies, via := o.Came()
	if !o.wasOpened {
		dependencies, via = c.catalog.Edges.Dependencies(o), c.catalog.Of(o.Declarations[0].Declarer)
	}
	for _, d := range dependencies {
		if o.schedule.dropped[d.On] {
			continue
		} else if cause := c.of(d.On); cause != nil {
			return cause
		}
	}
	if via == nil || via.state == Failed && !o.wasOpened {
		return via
	}
	return c.ofStart(via)
}
