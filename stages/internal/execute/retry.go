package execute

import (
	"fmt"
	"strings"

	"cdist/internal/report"
	"cdist/stages/internal/queue"
)

// retryOrFail follows code that has failed. A step with tries left stays queued,
// and this returns after its delay.
func (e *Executor) retryOrFail(s *queue.Step, failure *report.Failure) {
	h := e.host
	if s.Retried < s.Retries && !h.Interrupted() {
		reason := failure.Message
		if stderr := strings.TrimSpace(h.Secrets.Mask(failure.Stderr)); stderr != "" && !s.Part.Sensitive {
			reason += fmt.Sprintf(" (%.200s)", stderr[strings.LastIndexByte(stderr, '\n')+1:])
		}
		h.Log(report.Warning, fmt.Sprintf("%s: %s; retry %d of %d in %v", s.Part.Heading, reason, s.Retried+1, s.Retries, s.RetryDelay))
		if h.Pause(s.RetryDelay) {
			// The failed try may have used up its uploads.
			s.Retried, s.Uploaded = s.Retried+1, 0
			return
		}
	}
	if s.Retried > 0 {
		failure.Message += fmt.Sprintf(", in the last of %d tries", s.Retried+1)
	}
	s.End(queue.Failed, failure)
}
