package faults

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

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

// eachRequest makes a clean run to count its requests, and then starts afresh
// for each of them.
func eachRequest(t *testing.T, try func(p *product, request int)) {
	p := onServer(t, testhost.ServerOptions{}).wholeProduct()
	p.apply()
	requests := p.server.Requests()
	if requests < 5 {
		t.Fatalf("a clean run made only %d requests", requests)
	}
	for request := 1; request <= requests && !t.Failed(); request++ {
		t.Log("request", request)
		p.awaitUnlocked()
		p.reset()
		try(p, request)
		p.server.SetHook(nil)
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
				p.server.SetHook(at(request, func() testhost.Action { return action }))
				logins := p.server.Logins()
				r := p.refuse("--json", "--keep-going").says("connection lost")
				if p.server.Logins() != logins+1 {
					t.Error("cdist connected again")
				}
				p.awaitUnlocked()
				status := r.statuses()["__note/ünï"]
				if ran := p.exists("$C/note"); ran && status != "changed" && status != "unknown" || !ran && status == "changed" {
					t.Errorf("code ran: %v, but is reported as %q:\n%s", ran, status, r.output())
				}
			})
		})
	}
}

func TestControllerKilledAtEachRequest(t *testing.T) {
	t.Parallel()
	eachRequest(t, func(p *product, request int) {
		started := make(chan *run, 1)
		p.server.SetHook(at(request, func() testhost.Action {
			(<-started).kill()
			return testhost.Pass
		}))
		r := p.start()
		started <- r
		r.exits(-1)
	})
}

func TestInterruptAtEachRequest(t *testing.T) {
	t.Parallel()
	eachRequest(t, func(p *product, request int) {
		started := make(chan *run, 1)
		p.server.SetHook(at(request, func() testhost.Action {
			r := <-started
			r.interrupt()
			for !r.over() && !strings.Contains(strings.ToLower(r.output()), "interrupt") {
				pause()
			}
			return testhost.Pass
		}))
		r := p.start("--json")
		started <- r
		status := r.exits(130).statuses()["__note/ünï"]
		if p.exists("$C/note") != (status == "changed") || strings.Contains(r.output(), `"unknown"`) {
			t.Errorf("the report is not exact:\n%s", r.output())
		}
	})
}

func TestHostHangsAtEachRequest(t *testing.T) {
	t.Parallel()
	clean := onServer(t, testhost.ServerOptions{}).wholeProduct()
	clean.apply()
	subtests := map[string]func(*testing.T){}
	for request := 1; request <= clean.server.Requests(); request++ {
		subtests[fmt.Sprint(request)] = func(t *testing.T) {
			p := onServer(t, testhost.ServerOptions{}).wholeProduct()
			p.server.SetHook(at(request, func() testhost.Action { return testhost.Stall }))
			p.refuse("--timeout", "5").says("timed out|not answered")
			p.server.SetHook(nil)
			p.server.Disconnect()
			p.awaitUnlocked()
			p.oldOrNew()
			p.completes()
		}
	}
	together(t, subtests)
}

// The larger script is uploaded, and the smaller travels in the request that starts it.
func TestScriptThatArrivedInPartNeverStarts(t *testing.T) {
	t.Parallel()
	for _, size := range []int{400 << 10, 2 << 20, 5 << 20} {
		s := onServer(t, testhost.ServerOptions{})
		s.code("__first", ": >$T/started")
		s.code("__long", strings.Repeat("#"+strings.Repeat(" padding", 127)+"\n", size>>10), ": >$T/ended")
		s.manifest("__first one", "__long one")
		for _, arrives := range []int{size / 2, size - 30<<10} {
			s.server.CutAfter(int64(arrives))
			s.refuse().says("connection lost")
			s.awaitUnlocked()
			s.holds("$T")
		}
		s.apply()
		s.tidy()
		s.holds("$T", "started", "ended")
	}
}

func TestUnknownOutcomeIsSaidAndNothingIsRerun(t *testing.T) {
	t.Parallel()
	s := onServer(t, testhost.ServerOptions{})
	s.code("__slow", "echo ran >>$T/slow", gate("code"), "echo ended >>$T/slow")
	s.manifest("__slow one", "__file $T/later")
	r := s.start("--json", "--keep-going")
	s.awaitGate("code")
	s.server.Disconnect()
	r.exits(1).says("outcome is unknown", "nothing was tried again")
	s.reports(r, "__slow/one", "unknown", "__file$T/later", "unknown")

	// The code goes on, and keeps the lock until it has ended.
	s.refuse().says("another run holds the lock")
	s.open("code")
	s.awaitUnlocked()
	s.has("$T/slow", "ran\nended\n")
	s.tidy()
}

func TestHostHangsWhileCodeRuns(t *testing.T) {
	t.Parallel()
	s := onServer(t, testhost.ServerOptions{})
	s.code("__slow", gate("code"))
	s.manifest("__slow one")
	var hanging atomic.Bool
	s.server.SetHook(func(int) testhost.Action {
		if hanging.Load() {
			return testhost.Stall
		}
		return testhost.Pass
	})
	r := s.start("--json", "--timeout", "5")
	s.awaitGate("code")
	hanging.Store(true)
	// The code could not be ended, so nobody knows what it has done.
	s.reports(r.exits(1).says("outcome is unknown"), "__slow/one", "unknown")
	s.open("code")
}
