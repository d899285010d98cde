package stages

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"cdist/internal/plan"
	"cdist/internal/report"
	"cdist/stages/internal/catalog"
	"cdist/stages/internal/declare"
	"cdist/stages/internal/execute"
	"cdist/stages/internal/expand"
	"cdist/stages/internal/generate"
	"cdist/stages/internal/host"
	"cdist/stages/internal/lastrun"
	"cdist/stages/internal/rollback"
)

// run is the configuration of one host: the four stages and what they share.
type run struct {
	host      *host.Host
	catalog   *catalog.Catalog
	declarer  *declare.Declarer
	expander  *expand.Expander
	generator *generate.Generator
	executor  *execute.Executor
	watchdog  *rollback.Watchdog

	// lacking holds why each object that waits for later code cannot go on.
	lacking map[*catalog.Object]lack
	// checked is the catalog's version at the last check of its edges, if any.
	checked  *int
	failures []*report.Failure
	// aborted is set once a failure has ended the run, and interrupted the user.
	aborted, interrupted bool
	rollback             report.Rollback
}

// lack is a driver's complaint, with the generator's progress at the time.
type lack struct {
	err      error
	progress int
}

// newRun takes a host that is open.
func newRun(h *host.Host, exports *declare.ExportCache, selection catalog.Selection) *run {
	r := &run{host: h, watchdog: rollback.New(h), lacking: map[*catalog.Object]lack{}}
	r.executor = execute.New(h, r.watchdog)
	r.catalog = catalog.New(catalog.Config{
		Tree: h.Tree, Selection: selection,
		Warn: func(text string) { h.Log(report.Warning, text) },
		Retract: func(object *plan.Object) {
			if driver := h.Drivers.Of(object.Type); driver != nil {
				driver.Retract(object)
			}
		},
	})
	r.declarer, r.generator = declare.New(h, r.catalog, exports), generate.New(h, r.catalog)
	r.expander = expand.New(h, r.catalog, r.declarer)
	return r
}

// configure runs all four stages, or only reports openErr.
func (r *run) configure(manifest initialManifest, openErr error) {
	h, err := r.host, openErr
	if err == nil {
		h.OpenDrivers(r.catalog)
		err = r.declarer.Initial(manifest.scripts, manifest.text)
	}
	if err == nil {
		err = r.converge()
	}
	if unreached := h.Target.Unreached(); unreached != nil {
		// Whatever else has failed did so for want of the target.
		r.failures, err = nil, unreached
	}
	if err != nil {
		r.abort(err)
	}
	h.ReleaseReports()
	var undone *report.Failure
	if r.rollback, undone = r.watchdog.Finish(r.succeeded()); undone != nil {
		r.failures, r.interrupted = append(r.failures, h.Secrets.MaskFailure(undone)), h.Interrupted()
	}
	if r.succeeded() {
		if err := r.declarer.Exports.Store(); err != nil {
			r.abort(err)
		}
	}
	if h.Global != "" {
		if err := cmp.Or(h.Transcripts.Release(), lastrun.Write(h, r.catalog, r.succeeded())); err != nil && len(r.failures) == 0 {
			r.abort(err)
		}
	}
}

func (r *run) succeeded() bool { return len(r.failures) == 0 && !r.interrupted }

// runScript is stage 4 for all that is queued. Its request also asks about the
// object that is due, if any, and those after it.
func (r *run) runScript(due *catalog.Object, last bool) error {
	if err := r.checkBeforeScript(); err != nil || r.halted() {
		return err
	}
	g := r.generator
	steps := g.Steps.Take(last && len(r.failures) == 0)
	defer g.Steps.Report(steps)
	var follow execute.Follow
	if !last {
		g.Explorer.Forget()
		behind := slices.Concat(g.Recheck(plan.AfterScript), r.catalog.Schedule.Lacking())
		r.catalog.Schedule.RetryLacking()
		follow = func(request *host.Request, guard string) (func() error, error) {
			return g.Explorer.After(request, guard, due, behind)
		}
	}
	for rest := steps; len(rest) > 0 && !r.halted(); {
		err := r.executor.Run(rest, follow)
		var failures []*report.Failure
		failures, rest = g.Steps.Settle(rest)
		r.record(failures...)
		if about, ok := errors.AsType[*execute.Error](err); ok {
			return g.Steps.Blame(about.Step, about.Failure)
		} else if err != nil {
			return err
		}
		if len(failures) > 0 {
			due = nil // It may be skipped, and its explorer wait for what has failed.
		}
	}
	return nil
}

// checkBeforeScript finds what mistakes it can before the host is changed. The edges
// are checked before the first script, and again once all manifests have run.
func (r *run) checkBeforeScript() error {
	if version := r.catalog.Version(); len(r.failures) == 0 && (r.checked == nil || *r.checked != version && r.catalog.Settled()) {
		r.checked = &version
		if err := r.catalog.Check(false); err != nil {
			return err
		}
	}
	for _, failure := range r.expander.PreRunChecks() {
		r.aborted = true
		r.fail(failure)
	}
	return nil
}

// finish runs the last script, and keeps a run that has stalled from passing for
// a success.
func (r *run) finish() error {
	if len(r.failures) == 0 {
		left := slices.DeleteFunc(r.catalog.Objects(), func(o *catalog.Object) bool { return o.Over() || !o.Selected })
		if err := r.catalog.Check(true); err != nil {
			return err
		} else if len(left) > 0 {
			return left[0].Blame(&report.Failure{
				Stage: "generate", Message: "no order was found in which these objects can run: " + catalog.Names(left),
				Hint: "`cdist graph " + r.host.Name + "` shows what they wait for",
			})
		}
		r.checked = new(r.catalog.Version())
		r.catalog.Selector.WarnOfUnknownTags()
		if err := r.failOrExcuse(r.expander.ConfirmMerges()); err != nil {
			return err
		}
	}
	return r.runScript(nil, true)
}

// halted reports whether no further work may start.
func (r *run) halted() bool {
	r.interrupted = r.interrupted || r.host.Interrupted()
	return r.aborted || r.interrupted
}

// failOrExcuse deals with the error of one object, and returns any other.
func (r *run) failOrExcuse(err error) error {
	about, ok := errors.AsType[*catalog.Error](err)
	if !ok {
		return err
	}
	o := about.Object
	excuse := r.generator.Excuse(o, about.Err)
	if rejection, rejected := errors.AsType[*catalog.Rejection](err); rejected && excuse == "" {
		return cmp.Or(r.withdraw(o), error(rejection))
	} else if excuse == "" {
		r.fail(about)
		return r.withdraw(o)
	}
	// An error that is expected is no news.
	level := report.Warning
	if o.Pending {
		level = report.Verbose
	}
	r.host.Log(level, o.Name.String()+": "+r.briefCause(about)+" "+excuse)
	r.host.Log(report.Verbose, o.Blame(host.InStage(about.Stage, about.Err)).Error())
	err = r.withdraw(o)
	o.Pending = o.Selected
	r.catalog.Move(o, catalog.Unjudged)
	return err
}

// briefCause says what is the matter without the advice, which does not suit an
// error that is excused. It masks first, since a secret that is cut is not found.
func (r *run) briefCause(about *catalog.Error) string {
	if about.Stage != "generate" {
		return "its " + about.Stage + " fails"
	}
	failure := host.AsFailure(about.Err)
	failure.Object = about.Object.Name.String()
	line, _, _ := strings.Cut(r.host.Secrets.MaskFailure(failure).Message, "\n")
	cause, _, _ := strings.Cut(line, "; ")
	return strings.TrimSuffix(cause, ":")
}

// fail ends one object, and the run unless it is to keep going.
func (r *run) fail(about *catalog.Error) {
	r.record(about.Object.Blame(host.InStage(about.Stage, about.Err)))
	r.catalog.Move(about.Object, catalog.Failed)
}

// withdraw takes back the expansion of an object whose turn ends before it is opened.
func (r *run) withdraw(o *catalog.Object) error {
	if o.Begun() || len(o.Children()) == 0 && o.State() != catalog.Expanded {
		return nil
	}
	return r.catalog.Withdraw(o)
}

func (r *run) record(failures ...*report.Failure) {
	for _, failure := range failures {
		if r.aborted = r.aborted || !r.host.KeepGoing; r.host.Ctx.Err() == nil {
			r.failures = append(r.failures, r.host.Secrets.MaskFailure(failure))
		}
	}
}

// abort ends the run whatever --keep-going says.
func (r *run) abort(err error) {
	if r.aborted = true; r.host.Ctx.Err() != nil || errors.Is(err, context.Canceled) {
		r.interrupted = true
	} else {
		r.record(host.AsFailure(err))
	}
}
