package queue

import (
	"strings"
	"testing"

	"cdist/internal/plan"
)

func TestOnlyStepsThatActArePending(t *testing.T) {
	var q Queue
	holds := func(want [3]bool) {
		t.Helper()
		if got := [3]bool{q.Holds(plan.AnyCode), q.Holds(plan.UnpredictedCode), q.Holds(plan.LocalCode)}; got != want {
			t.Errorf("after %d steps it holds %v, want %v", q.Count(), got, want)
		}
	}
	q.Add(&Step{Planned: plan.Foreign(":"), Purpose: Bookkeeping})
	q.Add(&Step{Planned: &plan.Fixed{}})
	holds([3]bool{})
	q.Add(&Step{Planned: &plan.Fixed{Code: plan.Code{Shell: ":"}, Harmless: true}})
	holds([3]bool{true})
	q.Add(&Step{Planned: plan.Foreign(":"), Local: true})
	holds([3]bool{true, true, true})
	if steps := q.Take(); len(steps) != 4 || steps[3].Number != 4 || q.IsPending(4) {
		t.Errorf("took %v", steps)
	}
	holds([3]bool{})
}

func TestAReleasedStepStillActsButHoldsNoContent(t *testing.T) {
	long := plan.Code{Shell: strings.Repeat("x", LongCode+1), Diff: "+x"}
	for state, want := range map[State]string{Succeeded: Elided, Failed: long.Shell} {
		s := &Step{Planned: &plan.Fixed{Code: long, Harmless: true}, Code: &long, State: state}
		if s.Release(); s.Code.Shell != want || !s.Acts() || !s.Planned.Predicted() {
			t.Errorf("in state %d it keeps %.40q; acts: %v; predicted: %v", state, s.Code.Shell, s.Acts(), s.Planned.Predicted())
		}
	}
}
