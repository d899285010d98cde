// Package queue holds the steps between the stage that generates them and the one
// that executes them. Steps run in the order in which they were added.
package queue

import (
	"time"

	"cdist/cconfig"
	"cdist/internal/plan"
	"cdist/internal/report"
	"cdist/internal/script"
)

// Purpose says why a step runs.
type Purpose int

// The purposes of a step.
const (
	// Change removes a difference.
	Change Purpose = iota
	Refresh
	OnChange
	// Bookkeeping only writes notes. Nothing waits for it, and it is not reported.
	Bookkeeping
	// Check looks or waits, and is no change. Later objects wait for it all the same,
	// since the host may change meanwhile.
	Check
)

// State is what has become of a step.
type State int

// The states of a step.
const (
	Queued State = iota
	Succeeded
	Failed
	// Dropped steps did not start.
	Dropped
	// Unknown steps may have run, in whole or in part.
	Unknown
)

// Step is one part of a script, or one piece of local code.
type Step struct {
	Planned plan.Step
	// Number counts the run's steps from 1.
	Number  int
	Purpose Purpose
	Local   bool
	// RebootLimit is set if its code reboots the host, to the time that may take.
	RebootLimit *time.Duration
	// After holds the numbers of steps that it builds on.
	After []int

	// Code is nil until the step has been rendered.
	Code *plan.Code
	// Uploaded counts those of its uploads that are on the target.
	Uploaded int
	// Context gives an author's code its $__object.
	Context *plan.Object
	// Owners are the objects whose code it is. Undo holds, for those whose type can take
	// the step back, the code that does; it is empty if an earlier step has that code.
	Owners []*plan.Object
	Undo   map[cconfig.Name]string
	// Part holds the heading and the notes; execution adds the code.
	Part script.Part
	// Owes is set if the notes name a command or a refresh, which a failure must take back.
	Owes bool
	// Validation is set if the code may find the object's configuration invalid.
	Validation *Validation
	// Retries is how often failed code may run again, and Retried how often it has.
	Retries, Retried int
	RetryDelay       time.Duration

	State          State
	Stdout, Stderr []byte
	// Streamed is set if that output has been shown as it came.
	Streamed bool
	// Failure says why it has failed, or why its outcome is unknown.
	Failure *report.Failure
}

// Validation says what to do if the check in an attribute of the role "validate" fails.
type Validation struct {
	Attribute string
	// Notifiers names the objects whose changes are to be put back.
	Notifiers []string
	// OnPutBack is code for when all of them have been.
	OnPutBack string
}

// Empty reports that the step has turned out to have nothing to do.
func (s *Step) Empty() bool { return s.Code != nil && s.Code.Shell == "" }

// Acts reports whether the step does, or would do, something to the host.
func (s *Step) Acts() bool { return s.Purpose != Bookkeeping && s.Purpose != Check && !s.Empty() }

// Alone reports whether the step runs outside any script, and before a later object's turn.
func (s *Step) Alone() bool { return s.Local || s.RebootLimit != nil }

// IsLasting reports whether an undo cannot take back the object's share of a rendered step.
func (s *Step) IsLasting(owner cconfig.Name) bool {
	_, covered := s.Undo[owner]
	return !covered && s.Purpose == Change && s.Code.Foreign && !s.Planned.Predicted()
}

// Render fills in the code, unless it is there.
func (s *Step) Render() error {
	if s.Code != nil {
		return nil
	}
	code, err := s.Planned.Render()
	if err == nil {
		s.Code = &code
	}
	return err
}

// End records that the step's change will not be made.
func (s *Step) End(state State, failure *report.Failure) {
	s.State, s.Failure = state, failure
	if failer, ok := s.Planned.(plan.Failer); ok {
		failer.Failed()
	}
}

// Elided stands for built-in or shared code of more than LongCode bytes.
const (
	Elided   = ": 'see the combined script'\n"
	LongCode = 4 << 10
)

// Release frees the files that a step holds, once it has run and been reported. A
// run with many scripts would otherwise keep every version of a shared file.
func (s *Step) Release() {
	if s.State != Succeeded || s.Code == nil || s.Code.Foreign {
		return
	}
	left := &plan.Fixed{Code: plan.Code{Shell: s.Code.Shell}, Harmless: s.Planned.Predicted()}
	if len(left.Code.Shell) > LongCode {
		left.Code.Shell = Elided
	}
	s.Planned, s.Code = left, &left.Code
}

// Latest holds, for each kind of plan.Pending, the number of the last such step
// among some steps; 0 if there is none.
type Latest [plan.LocalCode + 1]int

// With adds a step.
func (l Latest) With(s *Step) Latest {
	if s.Acts() || s.Purpose == Check {
		l[plan.AnyCode] = max(l[plan.AnyCode], s.Number)
		if !s.Planned.Predicted() {
			l[plan.UnpredictedCode] = max(l[plan.UnpredictedCode], s.Number)
		}
		if s.Alone() {
			l[plan.LocalCode] = max(l[plan.LocalCode], s.Number)
		}
	}
	return l
}

// Union adds other steps.
func (l Latest) Union(other Latest) Latest {
	for kind := range l {
		l[kind] = max(l[kind], other[kind])
	}
	return l
}

// Queue holds the steps that have not been handed to execution.
type Queue struct {
	steps  []*Step
	byPlan map[plan.Step]*Step
	latest Latest
	count  int
}

// Add numbers a step and appends it.
func (q *Queue) Add(s *Step) {
	if q.byPlan == nil {
		q.byPlan = map[plan.Step]*Step{}
	}
	if fixed, ok := s.Planned.(*plan.Fixed); ok {
		s.Code = &fixed.Code
	}
	q.count++
	s.Number, q.steps, q.byPlan[s.Planned] = q.count, append(q.steps, s), s
	q.Update(s)
}

// Update follows a change to a queued step, which may no longer be predicted.
func (q *Queue) Update(s *Step) { q.latest = q.latest.With(s) }

// Find gives the queued step for a driver's, or nil.
func (q *Queue) Find(planned plan.Step) *Step { return q.byPlan[planned] }

// Holds reports whether code of that kind is pending.
func (q *Queue) Holds(kind plan.Pending) bool { return q.latest[kind] > 0 }

// HoldsAfter reports whether code of that kind follows the step.
func (q *Queue) HoldsAfter(kind plan.Pending, s *Step) bool { return q.latest[kind] > s.Number }

// IsPending reports whether the step with this number is still in the queue.
func (q *Queue) IsPending(number int) bool { return number > q.count-len(q.steps) }

// Steps lists the queued steps.
func (q *Queue) Steps() []*Step { return q.steps }

// Count is the number of steps that the run has had.
func (q *Queue) Count() int { return q.count }

// Take empties the queue.
func (q *Queue) Take() []*Step {
	steps := q.steps
	*q = Queue{count: q.count}
	return steps
}
