package generate

import (
	"fmt"
	"time"

	"cdist/internal/plan"
	"cdist/internal/report"
	"cdist/remote"
	"cdist/stages/internal/host"
	"cdist/stages/internal/queue"
)

// addRemote queues what one of the object's gencode scripts has printed for the target.
func (q objectQueue) addRemote(code string, purpose queue.Purpose) *queue.Step {
	s := &queue.Step{Planned: plan.Foreign(code), Purpose: purpose}
	if role := q.object.Type.Roles().Reboot; role != "" {
		limit, _ := time.ParseDuration(q.object.Parameters.Get(role) + "s") // Its kind has checked it.
		s.RebootLimit = &limit
	}
	return q.add(s)
}

// addCheck queues code that changes nothing. A dry run has no step for it: it runs
// the code at once, unless earlier code is pending.
func (q objectQueue) addCheck(code string) (*queue.Step, error) {
	o := q.object
	if !q.host.DryRun {
		return q.add(&queue.Step{Planned: plan.Foreign(code), Purpose: queue.Check}), nil
	}
	if q.queue.Holds(plan.AnyCode) {
		o.Pending = true
		return nil, nil
	}
	var reply *remote.Reply
	err := q.host.Target.Ask(func(request *host.Request) (err error) {
		reply, err = request.RunCode(o.View, code, false)
		return err
	})
	if err != nil {
		return nil, host.InStage("code-remote", err)
	} else if reply.Status != 0 {
		return nil, o.Errored("code-remote", &report.Failure{Message: fmt.Sprintf("the code exited with status %d", reply.Status), Stderr: string(reply.Stderr)})
	}
	return nil, nil
}
