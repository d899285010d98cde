package faults

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"cdist/internal/e2e"
	"cdist/internal/testhost"
)

// at gives a hook that does something at one request.
func at(number int, do func() testhost.Action) func(int) testhost.Action {
	return func(request int) testhost.Action {
		if request == number {
			return do()
		}
		return testhost.Pass
	}
}

// requestsToFail makes a clean run and gives the numbers of its requests: in CI
// all of them, and otherwise one from the middle.
func (p *product) requestsToFail() (numbers []int) {
	p.Config().Exits(0)
	requests := p.Server.Requests()
	if requests < 5 {
		p.T.Fatalf("a clean run made only %d requests", requests)
	}
	if !testhost.InCI() {
		return []int{requests/2 + 1}
	}
	for i := range requests {
		numbers = append(numbers, i+1)
	}
	return numbers
}

// eachRequest starts afresh for each request to fail.
func eachRequest(t *testing.T, try func(p *product, request int)) {
	p := onServer(t, testhost.ServerOptions{}).wholeProduct()
	for _, request := range p.requestsToFail() {
		if t.Failed() {
			return
		}
		t.Log("request", request)
		p.awaitUnlocked()
		p.reset()
		try(p, request)
		p.Server.SetHook(nil)
		p.awaitUnlocked()
		p.oldOrNew()
		p.completes()
	}
}

func TestConnectionCutAtEachRequest(t *testing.T) {
	t.Parallel()
	for name, action := range map[string]testhost.Action{"request": testhost.Cut, "reply": testhost.CutReply} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			eachRequest(t, func(p *product, request int) {
				p.Server.SetHook(at(request, func() testhost.Action { return action }))
				logins := p.Server.Logins()
				r := p.Config("--json", "--keep-going").Exits(1).Says("connection lost")
				if p.Server.Logins() != logins+1 {
					t.Error("cdist connected again")
				}
				p.awaitUnlocked()
				status := statuses(r)["__note/ünï"]
				if ran := p.exists("$C/note"); ran && status != "changed" && status != "unknown" || !ran && status == "changed" {
					t.Errorf("code ran: %v, but is reported as %q:\n%s", ran, status, r.Output())
				}
			})
		})
	}
}

func TestControllerKilledAtEachRequest(t *testing.T) {
	t.Parallel()
	eachRequest(t, func(p *product, request int) {
		started := make(chan *e2e.Run, 1)
		p.Server.SetHook(at(request, func() testhost.Action {
			kill(<-started)
			return testhost.Pass
		}))
		r := p.Config()
		started <- r
		r.Exits(-1)
	})
}

func TestInterruptAtEachRequest(t *testing.T) {
	t.Parallel()
	eachRequest(t, func(p *product, request int) {
		started, printed := make(chan *e2e.Run, 1), &progress{}
		p.Server.SetHook(at(request, func() testhost.Action {
			r := <-started
			interrupt(r)
			for !ended(r) && !strings.Contains(strings.ToLower(printed.String()), "interrupt") {
				pause()
			}
			return testhost.Pass
		}))
		r := p.watch(printed, "--json")
		started <- r
		status := statuses(r.Exits(130))["__note/ünï"]
		if p.exists("$C/note") != (status == "changed") || strings.Contains(r.Output(), `"unknown"`) {
			t.Errorf("the report is not exact:\n%s", r.Output())
		}
	})
}

func TestHostHangsAtEachRequest(t *testing.T) {
	testhost.OnlyInCI(t)
	t.Parallel()
	clean := onServer(t, testhost.ServerOptions{}).wholeProduct()
	subtests := map[string]func(*testing.T){}
	for _, request := range clean.requestsToFail() {
		subtests[fmt.Sprint(request)] = func(t *testing.T) {
			p := onServer(t, testhost.ServerOptions{}).wholeProduct()
			p.Server.SetHook(at(request, func() testhost.Action { return testhost.Stall }))
			p.Config("--timeout", "5").Exits(1).Says("timed out|not answered")
			p.Server.SetHook(nil)
			p.Server.Disconnect()
			p.awaitUnlocked()
			p.oldOrNew()
			p.completes()
		}
	}
	together(t, subtests)
}

// The larger script is uploaded, and the smaller travels in the request that starts it.
func TestScriptThatArrivedInPartNeverStarts(t *testing.T) {
	testhost.OnlyInCI(t)
	t.Parallel()
	for _, size := range []int{400 << 10, 2 << 20, 5 << 20} {
		s := onServer(t, testhost.ServerOptions{})
		s.code("__first", ": >$T/started")
		s.code("__long", strings.Repeat("#"+strings.Repeat(" padding", 127)+"\n", size>>10), ": >$T/ended")
		s.Manifest("__first one", "__long one")
		for _, arrives := range []int{size / 2, size - 30<<10} {
			s.Server.CutAfter(int64(arrives))
			s.Config().Exits(1).Says("connection lost")
			s.awaitUnlocked()
			s.holds("$T")
		}
		s.Config().Exits(0)
		s.tidy()
		s.holds("$T", "started", "ended")
	}
}

func TestUnknownOutcomeIsSaidAndNothingIsRerun(t *testing.T) {
	t.Parallel()
	s := onServer(t, testhost.ServerOptions{})
	s.code("__slow", "echo ran >>$T/slow", gate("code"), "echo ended >>$T/slow")
	s.Manifest("__slow one", "__file $T/later")
	r := s.Config("--json", "--keep-going")
	s.awaitGate("code")
	s.Server.Disconnect()
	r.Exits(1).Says("outcome is unknown", "nothing was tried again")
	s.reports(r, "__slow/one", "unknown", "__file$T/later", "skipped")

	// The code goes on, and keeps the lock until it has ended.
	s.Config().Exits(1).Says("another run holds the lock")
	s.open("code")
	s.awaitUnlocked()
	s.has("$T/slow", "ran\nended\n")
	s.tidy()
}

func TestHostHangsWhileCodeRuns(t *testing.T) {
	testhost.OnlyInCI(t)
	t.Parallel()
	s := capped(t)
	s.code("__slow", gate("code"))
	s.Manifest("__slow one")
	var hanging atomic.Bool
	s.Server.SetHook(func(int) testhost.Action {
		if hanging.Load() {
			return testhost.Stall
		}
		return testhost.Pass
	})
	r := s.Config("--json", "--timeout", "5")
	s.awaitGate("code")
	hanging.Store(true)
	// The code could not be ended, so nobody knows what it has done.
	s.reports(r.Exits(1).Says("outcome is unknown"), "__slow/one", "unknown")
	s.open("code")
}
