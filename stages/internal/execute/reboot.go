package execute

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"cdist/internal/report"
	"cdist/remote"
	"cdist/stages/internal/host"
	"cdist/stages/internal/queue"
)

const rebootStage = "reboot"

// reboot runs code that takes the host down, and goes on in its next boot. The old
// session stays open meanwhile, so that the lock is held to the last.
func (e *Executor) reboot(s *queue.Step) error {
	h, target := e.host, &e.host.Target
	defer h.Timer.Phase(rebootStage)()
	if target.Rebooted {
		s.End(queue.Failed, &report.Failure{
			Stage: rebootStage, Message: "another reboot is due, but a run reboots a host only once",
			Hint: "run cdist again; to need only one, declare all that asks for a reboot above it",
		})
		return nil
	}
	former, err := host.ReadBoot(h.Ctx, target.Session)
	if errors.Is(err, remote.ErrLost) || h.Ctx.Err() != nil {
		return fatal(s, rebootStage, cmp.Or(err, h.Ctx.Err()))
	} else if err != nil {
		s.End(queue.Failed, &report.Failure{Stage: rebootStage, Message: err.Error() + "; it was not rebooted", Hint: "on Linux, mount /proc"})
		return nil
	}
	if err := e.watchdog.CheckLogin(); err != nil {
		s.End(queue.Failed, host.AsFailure(err))
		return nil
	}
	if err := e.writeNotes(s.Part.Before + e.localJournalCode(s)); err != nil {
		return fatal(s, rebootStage, err)
	}
	h.Log(report.Info, fmt.Sprintf("%s: rebooting, and waiting up to %v", s.Part.Heading, *s.RebootLimit))
	session, err := e.awaitReboot(s, former)
	if refusal, refused := errors.AsType[*report.Failure](err); refused {
		e.retryOrFail(s, refusal)
		return nil
	}
	target.Rebooted, s.State = true, queue.Unknown
	switch {
	case err != nil && h.Interrupted():
		return context.Canceled
	case err != nil:
		return fatal(s, rebootStage, &report.Failure{
			Message: fmt.Sprintf("timed out: the host has not come back from its reboot within %v: %v", *s.RebootLimit, err),
			Hint:    "look at its console; if it is only slow, raise the object's --" + s.Context.Type.Roles().Reboot,
		})
	}
	s.State = queue.Succeeded
	if err = target.Resume(session); err == nil {
		err = cmp.Or(e.watchdog.Start(), e.writeNotes(s.Part.OnSuccess))
	}
	if err != nil {
		return fatal(s, rebootStage, fmt.Errorf("after the reboot: %w", err))
	}
	return nil
}

// awaitReboot does not wait for the code, which may never be heard of again. If that
// does report a failure, the error is a *report.Failure.
func (e *Executor) awaitReboot(s *queue.Step, former host.Boot) (*remote.Session, error) {
	h, target := e.host, &e.host.Target
	request := target.NewRequest()
	reply, err := request.RunCode(s.Context, s.Code.Shell, true)
	if err != nil {
		return nil, host.InStage(rebootStage, err)
	}
	ctx, cancel := context.WithCancel(h.Ctx)
	defer cancel()
	refusal := make(chan error, 1)
	go func(session *remote.Session) {
		// The shutdown may end the code with a signal.
		const firstSignal = 128
		if err := session.Do(h.Ctx, &request.Batch); reply.Done && reply.Status != 0 && reply.Status < firstSignal {
			refusal <- &report.Failure{Stage: rebootStage, Message: fmt.Sprintf("the code exited with status %d", reply.Status), Stderr: string(reply.Stderr)}
			cancel()
		} else if errors.As(err, new(*remote.SetupError)) {
			refusal <- host.InStage(rebootStage, err)
			cancel()
		}
	}(target.Session)
	session, err := target.AwaitBoot(ctx, former, *s.RebootLimit)
	if err != nil && len(refusal) > 0 {
		err = <-refusal
	}
	return session, err
}
