package stages

import (
	"slices"
	"strings"
	"time"

	"cdist/internal/record"
	"cdist/internal/report"
)

const pendingReason = "depends on pending changes"

// reportSteps tells the user what became of the objects that own the steps.
func (r *run) reportSteps(steps []*step) {
	for _, s := range steps {
		if s.state == queued {
			s.state = dropped
		}
	}
	for _, s := range steps {
		for _, n := range s.owners {
			r.reportObject(n)
		}
	}
}

func (r *run) reportObject(n *node) {
	steps := slices.DeleteFunc(slices.Clone(n.steps[n.reportedSteps:]), func(s *step) bool {
		return s.chore || s.empty() && s.state == succeeded
	})
	if n.reportedSteps == len(n.steps) {
		return
	}
	n.reportedSteps = len(n.steps)
	object := report.Object{Name: n.Name.String(), Status: n.status(), Actions: n.outcome.Actions}
	if object.Status == report.Changed || object.Status == report.Pending || object.Status == "" {
		// The tree is for people and later types; a failure to write it is no
		// reason to withhold what has happened on the target.
		_ = firstError(r.storeCode(n), n.dir.Write("state", []byte("done\n")))
	}
	if len(steps) == 0 || object.Status == report.Skipped {
		return
	}
	for _, s := range steps {
		r.describeStep(&object, n, s)
	}
	if n.uncertain {
		object.Reason = pendingReason
	}
	object.Differences = maskDifferences(n, n.outcome.Differences)
	n.outcome.Actions, n.outcome.Differences = nil, nil
	r.reporter.Object(r.host.Name, r.secrets.scrubObject(object))
}

func (r *run) describeStep(object *report.Object, n *node, s *step) {
	if s.code == nil {
		return
	}
	secret := slices.ContainsFunc(s.owners, func(owner *node) bool { return owner.view.HoldsSecret() })
	switch {
	case s.refresh:
		object.Actions = append(object.Actions, "refresh")
	case s.local:
		object.Actions = append(object.Actions, "run code-local")
	case s.code.Foreign && r.driverOf(n.kind) == nil && n.kind.Native == "":
		object.Actions = append(object.Actions, "run code-remote")
	}
	// A shared step is shown once, after all of its objects.
	if secret || s.owners[len(s.owners)-1] != n {
		return
	}
	object.Diff += s.code.Diff
	if s.code.Foreign {
		object.Code += strings.TrimSuffix(s.code.Shell, "\n") + "\n"
	}
	if s.state == succeeded {
		object.Stdout += string(s.output.stdout)
		object.Stderr += string(s.output.stderr)
	}
}

func maskDifferences(n *node, differences []record.Difference) []record.Difference {
	masked := slices.Clone(differences)
	for i, difference := range masked {
		if n.view.Sensitive || n.Schema.Sensitive(difference.Property) {
			masked[i] = record.Difference{Property: difference.Property, Old: []string{hidden}, New: []string{hidden}}
		}
	}
	return masked
}

// status is empty for an object that is as wanted, or not selected.
func (n *node) status() report.Status {
	has := func(state stepState) bool {
		return slices.ContainsFunc(n.steps, func(s *step) bool { return s.state == state && !s.chore })
	}
	switch {
	case n.failed:
		return report.Failed
	case has(unknown):
		return report.Unknown
	case !n.selected:
		return ""
	case !n.generated || has(queued) || has(dropped) || !n.hasCode() && n.effects.broken():
		return report.Skipped
	case n.uncertain:
		return report.Pending
	case n.hasCode():
		return report.Changed
	}
	return ""
}

// result reports the objects that have no steps to speak for them, and sums up.
func (r *run) result(elapsed time.Duration) report.Host {
	host := report.Host{
		Name: r.host.Name, Failures: r.failures, Interrupted: r.interrupted,
		Elapsed: elapsed, Scripts: r.scripts, Timings: r.timer.timings,
	}
	if r.timer.session != nil {
		host.RoundTrips = r.timer.session.RoundTrips()
	}
	// Where a mistake stopped the run before any change, a list would only bury it.
	listSkipped := r.interrupted || r.KeepGoing && !r.aborted
	causes := map[*node]*node{}
	for _, n := range r.inDeclarationOrder() {
		if n.selected || len(r.ordered) == 0 {
			host.Objects++
		}
		object := report.Object{Name: n.Name.String(), Status: n.status()}
		switch object.Status {
		case report.Changed:
			host.Changed++
		case report.Pending:
			host.Pending++
			if object.Reason = pendingReason; !n.hasCode() {
				r.reporter.Object(r.host.Name, object)
			}
		case report.Skipped:
			if listSkipped || n.reportedSteps > 0 {
				host.Skipped++
				object.Reason = r.skipReason(n, causes)
				r.reporter.Object(r.host.Name, object)
			}
		}
	}
	return host
}

func (r *run) skipReason(n *node, causes map[*node]*node) string {
	switch cause := r.failedRequirement(n, causes); {
	case cause != nil:
		return "depends on " + cause.Name.String() + ", which failed"
	case r.interrupted:
		return "not done: the run was interrupted"
	case r.aborted:
		return "not done: the run stopped at a failure"
	}
	return "needs objects that a failure kept from being declared"
}

func (r *run) failedRequirement(n *node, known map[*node]*node) *node {
	if cause, ok := known[n]; ok || n.failed {
		if n.failed {
			return n
		}
		return cause
	}
	known[n] = nil
	others := slices.Clone(n.awaited)
	for _, member := range r.lineage(n) {
		for _, dependency := range member.dependencies {
			others = append(others, dependency.on)
		}
	}
	for _, other := range others {
		if known[n] = r.failedRequirement(other, known); known[n] != nil {
			break
		}
	}
	return known[n]
}
