package stages

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"cdist/internal/localrun"
	"cdist/internal/plan"
	"cdist/internal/report"
	"cdist/internal/shell"
	"cdist/remote"
)

// mostRereads bounds how often a file that keeps changing is read again.
const mostRereads = 3

// execute is stage 4: it runs the queued steps, as one script unless local code
// or a file that has changed meanwhile divides them.
func (r *run) execute() error {
	if err := r.preRunChecks(); err != nil {
		return err
	}
	defer r.timer.phase("execute")()
	r.queueNoteRemovals()
	steps := r.queue.take()
	for _, s := range steps {
		if r.renderOrFail(s); r.aborted {
			return nil
		}
	}
	defer r.reportSteps(steps)
	if r.DryRun {
		return r.pretend(steps)
	}
	for rest := r.runnable(steps); len(rest) > 0 && !r.halted(); rest = r.runnable(rest) {
		var err error
		if rest[0].local {
			err = r.runCodeLocal(rest[0])
		} else {
			end := slices.IndexFunc(append(rest[:len(rest):len(rest)], &step{local: true}), func(s *step) bool { return s.local })
			err = r.runScript(rest[:end], end == len(rest))
		}
		if err != nil {
			return err
		}
	}
	return r.startRound()
}

func (r *run) render(s *step) error {
	if s.code != nil {
		return nil
	}
	code, err := s.Render()
	if err != nil {
		return err
	}
	s.code = &code
	r.messages.unwritten = append(r.messages.unwritten, code.Messages...)
	return nil
}

func (r *run) renderOrFail(s *step) {
	if err := r.render(s); err != nil {
		r.failStep(s, "generate", err)
	}
}

// runnable leaves out the steps that are over, and drops those whose
// requirements have failed.
func (r *run) runnable(steps []*step) []*step {
	var rest []*step
	for _, s := range steps {
		waits := false
		for need := range s.needs {
			if need.state > succeeded && s.state == queued {
				s.end(dropped)
			}
			waits = waits || need.state == queued
		}
		if s.state == queued && s.empty() && !waits {
			s.state = succeeded
		}
		if s.state == queued {
			rest = append(rest, s)
		}
	}
	return rest
}

func (r *run) pretend(steps []*step) error {
	steps = r.runnable(steps)
	for _, s := range steps {
		s.state = succeeded
	}
	steps = slices.DeleteFunc(steps, func(s *step) bool { return s.local })
	if len(steps) == 0 {
		return nil
	}
	_, err := r.assemble(steps)
	return err
}

// end tells a step that its change will not be made.
func (s *step) end(state stepState) {
	s.state = state
	if failer, ok := s.Step.(plan.Failer); ok {
		failer.Failed()
	}
}

// failStep blames all objects that share the step, in one failure.
func (r *run) failStep(s *step, stage string, err error) {
	s.end(failed)
	failure := asFailure(err)
	if len(s.owners) > 1 {
		failure.Message += "\nthe code was also that of " + nameList(s.owners[1:])
	}
	r.fail(s.owners[0], stage, failure)
	for _, owner := range s.owners {
		owner.failed = true
	}
}

func nameList(nodes []*node) string {
	const mostNames = 5
	var names []string
	for _, n := range nodes[:min(len(nodes), mostNames)] {
		names = append(names, n.Name.String())
	}
	if len(nodes) > mostNames {
		return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), len(nodes)-mostNames)
	}
	return strings.Join(names, ", ")
}

func (r *run) runCodeLocal(s *step) error {
	n := s.owners[0]
	if notes := s.notes(); notes != "" {
		if err := r.writeNotes(notes); err != nil {
			return n.failure("code-local", err)
		}
	}
	var err error
	s.output, err = r.runLocal(r.ctx, localScript{
		Script: localrun.Script{Path: n.dir.Path("code-local"), Env: r.objectEnv(n.view)}, object: n.view,
	})
	switch {
	case err != nil && r.ctx.Err() != nil:
		s.state = unknown
	case err != nil:
		r.failStep(s, "code-local", err)
	default:
		s.state = succeeded
	}
	return r.keepOutput(n, "code-local", s.output)
}

// settle takes the exit status of a step on the target. A step whose file has
// changed since it was read stays queued, with new code.
func (r *run) settle(s *step, status int) error {
	rereader, canReread := s.Step.(plan.Rereader)
	stale := canReread && status == plan.StaleStatus
	switch {
	case status == 0:
		s.state = succeeded
	case stale && s.rereads < mostRereads:
		s.rereads++
		r.log(report.Verbose, s.owners[0].Name.String()+": its file has changed since it was read; reading it again")
		if err := rereader.Reread(r.ctx, r.session); errors.Is(err, remote.ErrLost) || r.ctx.Err() != nil {
			return s.owners[0].failure("explore", firstError(err, r.ctx.Err()))
		} else if err != nil {
			r.failStep(s, "generate", err)
			return nil
		}
		s.code = nil
		r.renderOrFail(s)
		return nil
	case stale:
		r.failStep(s, "code-remote", &report.Failure{
			Message: fmt.Sprintf("the file changed again each of the %d times that it was read; it was not written", mostRereads+1),
			Stderr:  string(s.output.stderr), Hint: "stop the program that writes to it, and run cdist again",
		})
	default:
		r.failStep(s, "code-remote", &report.Failure{
			Message: fmt.Sprintf("the code exited with status %d", status), Stderr: string(s.output.stderr),
			Hint: fmt.Sprintf("`cdist explain %s %s` shows its code", r.host.Name, shell.Quote(s.owners[0].Name.String())),
		})
	}
	return r.keepOutput(s.owners[0], "code-remote", s.output)
}
