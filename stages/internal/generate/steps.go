package generate

import (
	"slices"
	"strings"

	"cdist/cconfig"
	"cdist/internal/plan"
	"cdist/internal/record"
	"cdist/internal/report"
	"cdist/stages/internal/catalog"
	"cdist/stages/internal/host"
	"cdist/stages/internal/queue"
)

// Steps hands the queue to execution, and turns what has become of the steps into
// what has become of their objects.
type Steps struct {
	generator *Generator
	owners    map[*queue.Step][]*catalog.Object
	// rendered counts the queued steps that renderBatches has seen.
	rendered int
}

// renderBatches lets a gencode in a dry run read the messages of all earlier objects.
func (t *Steps) renderBatches() {
	for steps := t.generator.queue.Steps(); t.rendered < len(steps); t.rendered++ {
		if s := steps[t.rendered]; !s.Planned.Predicted() {
			t.render(s)
		}
	}
}

func (t *Steps) render(s *queue.Step) {
	if s.Code != nil || s.State != queue.Queued {
		return
	} else if err := s.Render(); err != nil {
		s.End(queue.Failed, host.InStage("generate", err))
		return
	}
	t.generator.host.Messages.Add("", s.Code.Messages)
}

// askTrial fails a rendered step that a type's test does not permit. The code of
// --onchange is the caller's own, whichever type takes it.
func (t *Steps) askTrial(s *queue.Step) {
	trial := t.generator.host.Trial
	if trial == nil || trial.Permit == nil || s.State != queue.Queued || !s.Acts() || s.Purpose == queue.OnChange {
		return
	}
	var paths []string
	if located, ok := s.Planned.(plan.Located); ok {
		paths = located.Paths()
	}
	if err := trial.Permit(s.Context, paths); err != nil {
		s.End(queue.Failed, host.InStage("generate", err))
	}
}

// Take empties the queue, and gives its steps ready to run; one that cannot be
// rendered has failed. The last ones of a successful run also clear its notes.
func (t *Steps) Take(last bool) []*queue.Step {
	g := t.generator
	for _, s := range g.queue.Steps() {
		owners := t.owners[s]
		s.Context, s.Part.Heading = owners[0].View, catalog.Names(owners)
		s.Part.Sensitive = slices.ContainsFunc(owners, func(o *catalog.Object) bool { return g.host.Secrets.Covers(o.View) })
		for _, o := range owners {
			s.Owners = append(s.Owners, o.View)
			count, delay := o.Retries()
			s.Retries, s.RetryDelay = max(s.Retries, count), max(s.RetryDelay, delay)
		}
		t.render(s)
		if t.askTrial(s); s.State == queue.Queued {
			g.ledger.Note(s, owners)
			s.Validation = g.ledger.Validation(s, owners[0])
		}
	}
	if last && !g.host.DryRun {
		code, forgiven := g.ledger.Close(g.host.InitialManifest == "")
		for _, name := range forgiven {
			g.host.Log(report.Warning, "an earlier run left work for "+name+", which is no longer declared; that is dropped")
		}
		if code != "" {
			s := bookkeeping(code)
			s.Part.Heading = "nothing is owed any more"
			g.queue.Add(s)
		}
	}
	t.rendered = 0
	return g.queue.Take()
}

// Blame names the objects of a step in its failure.
func (t *Steps) Blame(s *queue.Step, failure *report.Failure) *report.Failure {
	owners := t.owners[s]
	if len(owners) == 0 {
		return failure
	} else if len(owners) > 1 && s.State == queue.Failed {
		failure.Message += "\nthe code was also that of " + catalog.Names(owners[1:])
	}
	return owners[0].Blame(failure)
}

// Settle fails the objects of the steps that have failed, and drops the steps that
// depend on them. It returns the failures, and the steps that are still to run.
func (t *Steps) Settle(steps []*queue.Step) (failures []*report.Failure, rest []*queue.Step) {
	c := t.generator.catalog
	end := func(s *queue.Step, state catalog.State) {
		for _, o := range t.owners[s] {
			if o.State() != catalog.Failed && o.State() != state {
				c.Move(o, state)
			}
		}
	}
	for _, s := range steps {
		if s.State == queue.Failed {
			failures = append(failures, t.Blame(s, s.Failure))
			end(s, catalog.Failed)
		}
	}
	for dropped := len(failures) > 0; dropped; {
		dropped = false
		c.Schedule.SkipDependants()
		for _, s := range steps {
			if owners := t.owners[s]; s.State == queue.Queued && (len(owners) == 0 || slices.ContainsFunc(owners, (*catalog.Object).Broken)) {
				s.End(queue.Dropped, nil)
				end(s, catalog.Skipped)
				dropped = dropped || len(owners) > 1
			}
		}
	}
	return failures, slices.DeleteFunc(slices.Clone(steps), func(s *queue.Step) bool { return s.State != queue.Queued })
}

// Report tells the user what has become of the objects that own the steps. Those
// that are still queued will not run.
func (t *Steps) Report(steps []*queue.Step) {
	for _, s := range steps {
		if s.State == queue.Queued {
			s.State = queue.Dropped
		}
	}
	for _, s := range steps {
		for _, o := range t.owners[s] {
			t.report(o)
		}
	}
	for _, s := range steps {
		s.Release()
	}
	// Without secrets, only a manifest that is still to run could bring one.
	if h := t.generator.host; t.generator.catalog.Settled() && !h.HasSecrets() {
		h.ReleaseReports()
	}
}

// WasDropped reports whether some of the object's code was taken for a script and did not start.
func WasDropped(o *catalog.Object) bool {
	return slices.ContainsFunc(o.Steps, func(s *queue.Step) bool { return s.State == queue.Dropped && s.Acts() })
}

// PendingReason is shown with an object that is catalog.Object.Pending.
const PendingReason = "depends on pending changes"

func (t *Steps) report(o *catalog.Object) {
	h, r := t.generator.host, t.generator.progress[o]
	if r.reported == len(o.Steps) {
		return
	}
	steps := slices.DeleteFunc(slices.Clone(o.Steps[r.reported:]), func(s *queue.Step) bool { return !s.Acts() || s.State == queue.Dropped })
	r.reported = len(o.Steps)
	object := report.Object{Name: o.Name.String(), Status: o.Status(), Actions: r.outcome.Actions}
	if WasDropped(o) && object.Status == report.Changed {
		object.Reason = "the rest of its code is left to the next run"
	} else if o.State() == catalog.Generated && object.Status != report.Unknown && object.Status != report.Skipped {
		t.storeCode(o)
		t.storeDone(o)
	}
	if len(steps) == 0 || object.Status == report.Skipped {
		return
	}
	var diffs []host.Diff
	for _, s := range steps {
		if t.describe(&object, o, s) && s.Code.Diff != "" {
			diffs = append(diffs, host.Diff{Text: s.Code.Diff, Paths: s.Code.DiffOf})
		}
	}
	if o.Pending {
		object.Reason = PendingReason
	}
	for _, difference := range r.outcome.Differences {
		if h.Secrets.CoversValues(o.View) || o.Schema.Sensitive(difference.Property) {
			difference = record.Difference{Property: difference.Property, Old: []string{host.Hidden}, New: []string{host.Hidden}}
		}
		object.Differences = append(object.Differences, difference)
	}
	r.outcome = plan.Outcome{}
	h.Report(object, diffs)
}

// describe reports whether the step's details are shown with this object.
func (t *Steps) describe(object *report.Object, o *catalog.Object, s *queue.Step) bool {
	if s.Code == nil {
		return false
	}
	byDriver := t.generator.host.Drivers.Of(o.Type) != nil
	switch {
	case s.RebootLimit != nil:
		object.Actions = append(object.Actions, "reboot")
	case s.Purpose == queue.Refresh:
		object.Actions = append(object.Actions, "refresh")
	case s.Purpose == queue.OnChange && len(object.Actions) == 0:
		object.Actions = append(object.Actions, "run the --"+o.Type.Roles().OnChange+" that an earlier run left")
	case s.Local:
		object.Actions = append(object.Actions, "run code-local")
	case s.Purpose == queue.Change && !byDriver:
		object.Actions = append(object.Actions, "run code-remote")
	}
	object.Lasting = object.Lasting || s.IsLasting(o.Name)
	// A shared step is shown once, after all of its objects.
	if owners := t.owners[s]; s.Part.Sensitive || owners[len(owners)-1] != o {
		return false
	}
	if s.Code.Foreign {
		object.Code += strings.TrimSuffix(s.Code.Shell, "\n") + "\n"
	}
	for line := range strings.Lines(string(s.Stdout)) {
		if note, found := strings.CutPrefix(line, "cdist-note: "); found {
			object.Actions = append(object.Actions, strings.TrimSpace(note))
		}
	}
	if s.State == queue.Succeeded && len(s.Stdout)+len(s.Stderr) > 0 {
		object.Streamed = s.Streamed && (object.Streamed || object.Stdout+object.Stderr == "")
		object.Stdout += string(s.Stdout)
		object.Stderr += string(s.Stderr)
	}
	return true
}

// storeDone lets an object that changes no more go to the disk, unless it holds a secret.
func (t *Steps) storeDone(o *catalog.Object) {
	if o.StoreState("done"); !t.generator.host.Secrets.Covers(o.View) {
		o.Dir.FlushSoon()
	}
}

// storeCode writes $__object/code-remote from the steps that are rendered. Other
// types read it to learn whether the object changes.
func (t *Steps) storeCode(o *catalog.Object) {
	if !o.HasCode() {
		t.storeDone(o)
		return
	}
	var code []byte
	for _, s := range o.Steps {
		switch {
		case s.Local || !s.Acts():
		case s.Code == nil || !s.Code.Foreign && (len(t.owners[s]) > 1 || len(s.Code.Shell) > queue.LongCode):
			code = append(code, queue.Elided...)
		case len(s.Code.Shell) > queue.LongCode && len(t.owners[s]) > 1 && t.owners[s][len(t.owners[s])-1] != o:
			// A batch's code grows with its objects, so only the last of them keeps it.
			code = append(code, queue.Elided...)
		default:
			code = append(code, cconfig.EndLine([]byte(s.Code.Shell))...)
		}
	}
	if len(code) > 0 {
		o.Dir.Write("code-remote", code)
	}
}
