package stages

import (
	"slices"
	"time"

	"cdist/internal/report"
	"cdist/remote"
)

// timer adds up where a host's time and round trips go.
type timer struct{ timings []report.Timing }

// phase starts to measure, and returns the function that stops.
func (t *timer) phase(name string, session *remote.Session) (stop func()) {
	roundTrips := func() int {
		if session == nil {
			return 0
		}
		return session.RoundTrips()
	}
	start, before := time.Now(), roundTrips()
	return func() {
		i := slices.IndexFunc(t.timings, func(timing report.Timing) bool { return timing.Phase == name })
		if i < 0 {
			i, t.timings = len(t.timings), append(t.timings, report.Timing{Phase: name})
		}
		t.timings[i].Elapsed += time.Since(start)
		t.timings[i].RoundTrips += roundTrips() - before
	}
}
