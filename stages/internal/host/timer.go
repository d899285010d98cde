package host

import (
	"slices"
	"sync"
	"time"

	"cdist/internal/report"
	"cdist/remote"
)

// Timer adds up where a host's time and round trips go. A phase that starts
// within another is not counted for the outer one.
type Timer struct {
	// announce, if set, learns of each phase that starts or goes on.
	announce func(phase string)

	mutex    sync.Mutex
	sessions []*remote.Session
	timings  []report.Timing
	// open holds the running phases, innermost last.
	open       []string
	since      time.Time
	roundTrips int
}

func (t *Timer) watch(session *remote.Session) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.sessions = append(t.sessions, session)
}

// Phase starts to measure, and returns the function that stops.
func (t *Timer) Phase(name string) (stop func()) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.book()
	t.open = append(t.open, name)
	t.announcePhase()
	return func() {
		t.mutex.Lock()
		defer t.mutex.Unlock()
		t.book()
		t.open = t.open[:len(t.open)-1]
		t.announcePhase()
	}
}

func (t *Timer) announcePhase() {
	if t.announce != nil && len(t.open) > 0 {
		t.announce(t.open[len(t.open)-1])
	}
}

// Totals gives the phases, and the round trips of all sessions.
func (t *Timer) Totals() (timings []report.Timing, roundTrips int) {
	for _, session := range t.sessions {
		roundTrips += session.RoundTrips()
	}
	return t.timings, roundTrips
}

func (t *Timer) book() {
	_, roundTrips := t.Totals()
	spent := report.Timing{Elapsed: time.Since(t.since), RoundTrips: roundTrips - t.roundTrips}
	t.since, t.roundTrips = time.Now(), roundTrips
	if len(t.open) == 0 {
		return
	}
	spent.Phase = t.open[len(t.open)-1]
	if i := slices.IndexFunc(t.timings, func(timing report.Timing) bool { return timing.Phase == spent.Phase }); i >= 0 {
		t.timings[i].Elapsed += spent.Elapsed
		t.timings[i].RoundTrips += spent.RoundTrips
	} else {
		t.timings = append(t.timings, spent)
	}
}
