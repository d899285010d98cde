// Package execute is stage 4. It runs steps: as one combined script on the target,
// unless local code, or a file that has changed since it was read, divides them.
// It knows no objects; what has become of each step is written into the step.
package execute

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"cdist/cconfig"
	"cdist/internal/localrun"
	"cdist/internal/plan"
	"cdist/internal/purity"
	"cdist/internal/report"
	"cdist/internal/shell"
	"cdist/remote"
	"cdist/stages/internal/host"
	"cdist/stages/internal/queue"
	"cdist/stages/internal/rollback"
)

// mostRereads bounds how often a file that keeps changing is read again.
const mostRereads = 3

// Executor runs one host's steps.
type Executor struct {
	host     *host.Host
	watchdog *rollback.Watchdog
	// Scripts counts the combined scripts so far.
	Scripts int
	rereads map[*queue.Step]int
	// alone holds the steps of the shortcuts that have failed, and failedShortcuts counts those.
	alone           map[*queue.Step]bool
	failedShortcuts int
}

// New returns an executor for a host that has been reached.
func New(h *host.Host, watchdog *rollback.Watchdog) *Executor {
	return &Executor{host: h, watchdog: watchdog, rereads: map[*queue.Step]int{}, alone: map[*queue.Step]bool{}}
}

// Follow adds questions to the request of the last script. Each command must start
// with guard. The function that it returns is called if the script has run whole.
type Follow func(request *host.Request, guard string) (answered func() error, err error)

// Error ends the run, and concerns one step.
type Error struct {
	Step    *queue.Step
	Failure *report.Failure
}

func (e *Error) Error() string { return e.Failure.Error() }

func fatal(s *queue.Step, stage string, err error) error { return &Error{s, host.InStage(stage, err)} }

// Run runs the steps in order until one fails or the user interrupts. Those that it
// does not reach stay queued. follow may be nil.
func (e *Executor) Run(steps []*queue.Step, follow Follow) error {
	defer e.host.Timer.Phase("execute")()
	for !e.host.Interrupted() && !slices.ContainsFunc(steps, func(s *queue.Step) bool { return s.State == queue.Failed }) {
		steps = slices.DeleteFunc(slices.Clone(steps), func(s *queue.Step) bool {
			if s.State == queue.Queued && s.Empty() {
				s.State = queue.Succeeded
			}
			return s.State != queue.Queued
		})
		if len(steps) == 0 {
			return nil
		} else if e.host.DryRun {
			return e.pretend(steps)
		}
		err := e.watchdog.Start()
		switch alone := slices.IndexFunc(steps, (*queue.Step).Alone); {
		case err != nil:
		case steps[0].Local:
			err = e.runLocal(steps[0])
		case alone == 0:
			err = e.reboot(steps[0])
		case alone > 0:
			err = e.runScript(steps[:alone], nil)
		default:
			err = e.runScript(steps, follow)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (e *Executor) pretend(steps []*queue.Step) error {
	for _, s := range steps {
		s.State = queue.Succeeded
	}
	if steps = slices.DeleteFunc(steps, func(s *queue.Step) bool { return s.Local || !s.Acts() }); len(steps) == 0 {
		return nil
	}
	_, err := e.assemble(e.divide(steps))
	return err
}

func (e *Executor) runLocal(s *queue.Step) error {
	const stage = "code-local"
	h := e.host
	if err := e.writeNotes(s.Part.Before + e.localJournalCode(s)); err != nil {
		return fatal(s, stage, err)
	}
	h.Doing(s.Part.Heading)
	env := append(h.ObjectEnv(s.Context), "__cdist_work="+h.Target.Workspace.WorkDir)
	output, err := h.Scripts.Run(h.Ctx, host.Script{
		Script: localrun.Script{Path: cconfig.Dir(s.Context.Dir).Path(stage), Env: env},
		Object: s.Context, Purity: &purity.Verdict{},
	})
	s.Stdout, s.Stderr = output.Stdout, output.Stderr
	switch {
	case err != nil && h.Ctx.Err() != nil:
		s.State = queue.Unknown
	case err != nil:
		e.retryOrFail(s, host.InStage(stage, err))
	default:
		s.State = queue.Succeeded
		if err := e.writeNotes(s.Part.OnSuccess); err != nil {
			return fatal(s, stage, err)
		}
	}
	return h.KeepOutput(s.Context, stage, output)
}

// writeNotes stands in for the script around a step that runs on the controller.
func (e *Executor) writeNotes(code string) error {
	if code == "" {
		return nil
	}
	var batch remote.Batch
	batch.Setup("(set -e\n" + code + ")")
	return e.host.Target.Session.Do(e.host.Ctx, &batch)
}

// settle takes the exit status of a step on the target. A step whose file has
// changed since it was read stays queued, with new code.
func (e *Executor) settle(s *queue.Step, status int) error {
	rereader, canReread := s.Planned.(plan.Rereader)
	stale := canReread && status == plan.StaleStatus
	switch {
	case status == 0:
		s.State = queue.Succeeded
	case status == invalidStatus && s.Validation != nil:
		return e.putBack(s)
	case stale && e.rereads[s] < mostRereads:
		return e.reread(s, rereader)
	case stale:
		s.End(queue.Failed, &report.Failure{
			Stage: "code-remote", Message: fmt.Sprintf("the file changed again each of the %d times that it was read; it was not written", mostRereads+1),
			Stderr: string(s.Stderr), Hint: "stop the program that writes to it, and run cdist again",
		})
	default:
		failure := &report.Failure{Stage: "code-remote", Message: fmt.Sprintf("the code exited with status %d", status), Stderr: string(s.Stderr)}
		if e.retryOrFail(s, failure); s.Context != nil && s.Purpose != queue.Check {
			failure.Hint = fmt.Sprintf("`cdist explain %s %s` shows its code", e.host.Name, shell.Quote(s.Context.Name.String()))
		}
	}
	if s.Purpose == queue.Bookkeeping {
		return nil
	}
	return e.host.KeepOutput(s.Context, "code-remote", host.Output{Stdout: s.Stdout, Stderr: s.Stderr})
}

func (e *Executor) reread(s *queue.Step, rereader plan.Rereader) error {
	h := e.host
	e.rereads[s]++
	h.Log(report.Verbose, s.Context.Name.String()+": its file has changed since it was read; reading it again")
	err := rereader.Reread(h.Ctx, h.Target.Session)
	if errors.Is(err, remote.ErrLost) || h.Ctx.Err() != nil {
		return fatal(s, "explore", cmp.Or(err, h.Ctx.Err()))
	} else if err == nil {
		s.Code, s.Uploaded = nil, 0
		err = s.Render()
	}
	if err != nil {
		s.End(queue.Failed, host.InStage("generate", err))
	}
	return nil
}
