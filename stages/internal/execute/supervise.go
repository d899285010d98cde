package execute

import (
	"context"
	"fmt"
	"sync"
	"time"

	"cdist/internal/report"
	"cdist/internal/script"
	"cdist/stages/internal/host"
)

// longestKill is how long a target may take to end code that has timed out.
const longestKill = 15 * time.Second

// supervisor stands beside a running script. It passes the first interrupt on,
// and ends a part that exceeds --timeout. Read its results after finish.
type supervisor struct {
	// stopped is set if the script was told to end before its next part.
	stopped bool
	// expired is the part that was killed, or -1.
	expired int

	host   *host.Host
	script *script.Script
	// abandon gives up the session, when the script can no longer be controlled.
	abandon     context.CancelCauseFunc
	over, ended chan struct{}
	timer       *time.Timer

	mutex     sync.Mutex
	part, pid int
}

func newSupervisor(h *host.Host, abandon context.CancelCauseFunc, combined *script.Script) *supervisor {
	s := &supervisor{
		expired: -1, host: h, script: combined, abandon: abandon,
		over: make(chan struct{}), ended: make(chan struct{}), timer: time.NewTimer(time.Hour),
	}
	s.timer.Stop()
	return s
}

func (s *supervisor) begin(part, pid int) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.part, s.pid = part, pid; s.host.Timeout > 0 {
		s.timer.Reset(s.host.Timeout)
	}
}

func (s *supervisor) current() (part, pid int) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.part, s.pid
}

// finish waits for a kill that is under way, whose last victims may outlive the script.
func (s *supervisor) finish() {
	close(s.over)
	<-s.ended
}

func (s *supervisor) watch(ctx context.Context) {
	defer close(s.ended)
	var relay sync.WaitGroup
	defer relay.Wait()
	relayCtx, cancel := context.WithCancel(ctx)
	defer cancel()
	for interrupt := s.host.Stop; ; {
		select {
		case <-s.over:
			return
		case <-interrupt:
			interrupt = nil
			relay.Go(func() {
				if err := s.stop(relayCtx); err != nil && relayCtx.Err() == nil {
					s.host.Log(report.Warning, "the script could not be told to stop, and runs to its end: "+err.Error())
				}
			})
		case <-s.timer.C:
			if err := s.expire(ctx); err != nil {
				s.abandon(fmt.Errorf("the code timed out after %v and could not be ended: %w", s.host.Timeout, err))
			}
		}
	}
}

func (s *supervisor) stop(ctx context.Context) error {
	_, err := s.host.Target.Session.Exec(ctx, s.script.StopCode(), nil, nil, nil)
	return err
}

// expire first keeps further parts from starting, so that the kill cannot hit one.
func (s *supervisor) expire(ctx context.Context) error {
	ctx, cancel := context.WithTimeoutCause(ctx, longestKill, fmt.Errorf("the host has not answered for %v", longestKill))
	defer cancel()
	late, pid := s.current()
	s.stopped = true
	if err := s.stop(ctx); err != nil {
		return err
	}
	if part, _ := s.current(); part != late {
		return nil
	}
	s.expired = late
	if err := s.host.Target.Session.KillChildren(ctx, pid); err != nil {
		return err
	}
	select {
	case <-s.over:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
