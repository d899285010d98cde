package faults

import (
	"encoding/json"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"cdist/internal/e2e"
)

// progress is what a run has printed so far.
type progress struct {
	mutex   sync.Mutex
	printed strings.Builder
}

func (p *progress) Write(data []byte) (int, error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.printed.Write(data)
}

func (p *progress) String() string {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.printed.String()
}

// watch is Config for a test that reads the output while the run goes on.
func (s *site) watch(printed *progress, flags ...string) *e2e.Run {
	cmd := s.Command(s.Program, slices.Concat([]string{"config", "-c", s.Dir}, s.Flags, flags, []string{s.Name})...)
	cmd.Stdout, cmd.Stderr = printed, printed
	return e2e.Start(s.T, cmd)
}

// kill ends cdist alone, and leaves its children to notice.
func kill(r *e2e.Run) {
	_ = r.Cmd.Process.Kill() // it may have ended
	<-r.Ended
}

// interrupt signals the whole process group, as a terminal does.
func interrupt(r *e2e.Run) { _ = syscall.Kill(-r.Cmd.Process.Pid, syscall.SIGINT) }

// interruptAndAwait returns when a further signal would count as the second.
func interruptAndAwait(t testing.TB, r *e2e.Run, printed *progress) {
	interrupt(r)
	eventually(t, "the interrupt is answered", func() bool { return ended(r) || strings.Contains(printed.String(), "again") })
	// Signals that follow each other closely count as one, and a third would kill.
	for range 30 {
		pause()
	}
}

func ended(r *e2e.Run) bool {
	select {
	case <-r.Ended:
		return true
	default:
		return false
	}
}

// statuses reads the output of --json: the last word on each object that had one.
func statuses(r *e2e.Run) map[string]string {
	found := map[string]string{}
	for line := range strings.Lines(r.Output()) {
		var event struct {
			Event, Object, Status string
			Failures              []struct{ Object string }
		}
		if json.Unmarshal([]byte(line), &event) == nil && event.Event == "object" {
			found[event.Object] = event.Status
		}
	}
	return found
}

// reports takes pairs of an object's name and its status, "" for none.
func (s *site) reports(r *e2e.Run, pairs ...string) {
	s.T.Helper()
	found := statuses(r)
	for pair := range slices.Chunk(pairs, 2) {
		if got := found[s.expand(pair[0])]; got != pair[1] {
			s.T.Errorf("%s is reported as %q, want %q:\n%.8000s", pair[0], got, pair[1], r.Output())
		}
	}
}
