package stages

import (
	"time"

	"cdist/internal/report"
	"cdist/stages/internal/catalog"
	"cdist/stages/internal/generate"
)

// result reports the objects that have no steps to speak for them, and sums up.
func (r *run) result(elapsed time.Duration) report.Host {
	h := r.host
	result := report.Host{Name: h.Name, Failures: r.failures, Interrupted: r.interrupted, Elapsed: elapsed, Scripts: r.executor.Scripts, Rollback: r.rollback}
	result.Timings, result.RoundTrips = h.Timer.Totals()
	// Where a mistake stopped the run before any change, a list would only bury it.
	listSkipped := r.interrupted || h.KeepGoing && !r.aborted
	causeOf := r.catalog.Schedule.FailedRequirements()
	for _, o := range r.catalog.Objects() {
		if o.Selected {
			result.Objects++
		}
		object := report.Object{Name: o.Name.String(), Status: o.Status()}
		switch object.Status {
		case report.Changed:
			result.Changed++
		case report.Pending:
			result.Pending++
			if object.Reason = generate.PendingReason; !o.HasCode() {
				h.Reporter.Object(h.Name, object)
			}
		case report.Skipped:
			if listSkipped || r.executor.Scripts > 0 || generate.WasDropped(o) {
				result.Skipped++
				cause := causeOf(o)
				object.Reason, object.Unreached = r.skipReason(cause), !listSkipped && cause == nil && !o.HasCode()
				h.Reporter.Object(h.Name, object)
			}
		}
	}
	return result
}

func (r *run) skipReason(cause *catalog.Object) string {
	switch {
	case cause != nil && cause.State() == catalog.Failed:
		return "depends on " + cause.Name.String() + ", which failed"
	case r.interrupted:
		return "not done: the run was interrupted"
	case r.aborted:
		return "not done: the run stopped at a failure"
	case cause != nil:
		return "shares its code with an object that is skipped"
	}
	return "needs objects that a failure kept from being declared"
}
