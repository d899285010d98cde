package declare

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"sync"
	"sync/atomic"

	"cdist/cconfig"
	"cdist/internal/localrun"
	"cdist/internal/report"
	"cdist/internal/shell"
	"cdist/internal/stat"
	"cdist/stages/internal/host"
)

const (
	// usualCalls is more than most manifests make; beyond it one may be in an endless loop.
	usualCalls = 5000
	mostCalls  = 100_000
)

// runLimited runs a manifest, and kills it beyond mostCalls, since it might ignore a
// refusal. Serving that many takes most of a minute. So a pure manifest that passes
// usualCalls also runs a second time, with calls that the shell only counts. Any other
// may run only once. Unless its text shows a loop without end, the user is told, and
// can end it with one interrupt.
func (r *run) runLimited(ctx context.Context, script host.Script) (host.Output, error) {
	runaway := &report.Failure{
		Stage: "manifest", Position: script.Path,
		Message: fmt.Sprintf("the manifest makes more type calls than the limit of %d", mostCalls),
		Hint:    "look for a loop that never ends; nor can a host have more objects than the limit of 50000",
	}
	var counting sync.WaitGroup
	defer counting.Wait()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var served atomic.Int64
	rehearsal, serve := script, script.Declare
	script.Declare = func(call localrun.Call) int {
		switch calls, verdict := served.Add(1), script.Purity; {
		case calls > mostCalls:
			stop(runaway)
		case calls > usualCalls && r.host.Interrupted():
			stop(&report.Failure{Stage: "manifest", Position: call.Position.String(), Message: fmt.Sprintf("interrupted after %d type calls", calls)})
		case calls != usualCalls:
		case !verdict.Pure && r.inEndlessLoop(call.Position):
			stop(&report.Failure{
				Stage: "manifest", Position: call.Position.String(), Message: "this call is in a loop that never ends",
				Hint: "give the loop a condition, or a break",
			})
		case !verdict.Pure:
			r.host.Log(report.Warning, fmt.Sprintf("%s: this manifest has made %d type calls; if that is an endless loop, press Ctrl-C. "+
				"It cannot be checked for one, since it is not pure: %s", call.Position, calls, verdict.Reason))
		case !verdict.WritesObject && !verdict.WritesMessages:
			counting.Go(func() {
				if r.exceedsCalls(ctx, rehearsal) {
					stop(runaway)
				}
			})
		}
		return serve(call)
	}
	output, err := r.host.Scripts.RunWithMessages(ctx, script)
	if refusal, stopped := errors.AsType[*report.Failure](context.Cause(ctx)); stopped {
		r.refused = nil
		return output, refusal
	}
	return output, err
}

func (r *run) inEndlessLoop(at cconfig.Position) bool {
	// What is no regular file may give its text only once.
	if !stat.IsRegular(at.File) {
		return false
	}
	text, _ := os.ReadFile(at.File) // Without text there is no loop.
	return shell.InEndlessLoop(text, at.Line, func(name string) bool {
		_, isType := r.host.Conf.TypeDir(name)
		_, err := exec.LookPath(name)
		return isType || err == nil
	})
}

// exceedsCalls runs a pure manifest only to count its calls. If it needs an impure
// function, which is refused, the count proves nothing.
func (r *run) exceedsCalls(ctx context.Context, script host.Script) bool {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var calls atomic.Int64
	script.Stdin, script.Declare = nil, func(localrun.Call) int { return 0 }
	script.CountCalls = func(more int) {
		if calls.Add(int64(more)) > mostCalls {
			stop()
		}
	}
	err := host.OnlyPure(ctx, func(ctx context.Context) error {
		_, err := r.host.Scripts.RunWithMessages(ctx, script)
		return err
	})
	return calls.Load() > mostCalls && !errors.Is(err, host.ErrTooEarly)
}
