package faults

import (
	"encoding/json"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"cdist/internal/testhost"
)

// run is one cdist process.
type run struct {
	t     *testing.T
	cmd   *exec.Cmd
	ended chan struct{}

	mutex   sync.Mutex
	printed strings.Builder
}

func (r *run) Write(data []byte) (int, error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return r.printed.Write(data)
}

// output is stdout and stderr so far.
func (r *run) output() string {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return r.printed.String()
}

// cdist starts any command.
func (s *scene) cdist(args ...string) *run {
	s.t.Helper()
	args = slices.Clone(args)
	for i := range args {
		args[i] = s.expand(args[i])
	}
	r := &run{t: s.t, cmd: s.command(testhost.Binary(s.t), args...), ended: make(chan struct{})}
	r.cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + s.base + "/home", "TMPDIR=" + s.base + "/tmp", "USER=tester"}
	r.cmd.Dir, r.cmd.Stdout, r.cmd.Stderr = s.base, r, r
	r.cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	must(s.t, r.cmd.Start())
	go func() {
		defer close(r.ended)
		_ = r.cmd.Wait() // ProcessState has the status
	}()
	s.t.Cleanup(r.kill)
	return r
}

// start begins to configure the host.
func (s *scene) start(flags ...string) *run {
	s.t.Helper()
	return s.cdist(slices.Concat([]string{"config", "-c", "$S"}, s.flags, flags, []string{s.host})...)
}

func (s *scene) apply(flags ...string) *run  { s.t.Helper(); return s.start(flags...).exits(0) }
func (s *scene) refuse(flags ...string) *run { s.t.Helper(); return s.start(flags...).exits(1) }

// converges checks that a run succeeds, leaves no litter and leaves nothing to do.
func (s *scene) converges() {
	s.t.Helper()
	s.apply()
	s.tidy()
	s.apply("--check")
}

func (r *run) kill() {
	_ = r.cmd.Process.Kill() // it may have ended
	<-r.ended
}

// interrupt signals the whole process group, as a terminal does.
func (r *run) interrupt() { _ = syscall.Kill(-r.cmd.Process.Pid, syscall.SIGINT) }

func (r *run) over() bool {
	select {
	case <-r.ended:
		return true
	default:
		return false
	}
}

func (r *run) wait() int {
	r.t.Helper()
	select {
	case <-r.ended:
	case <-time.After(ceiling):
		r.t.Fatalf("cdist does not end:\n%.5000s", r.output())
	}
	return r.cmd.ProcessState.ExitCode()
}

func (r *run) exits(want int) *run {
	r.t.Helper()
	if got := r.wait(); got != want {
		r.t.Fatalf("cdist exited with %d, want %d:\n%.5000s", got, want, r.output())
	}
	return r
}

// says checks the output against patterns, ignoring case.
func (r *run) says(patterns ...string) *run {
	r.t.Helper()
	for _, pattern := range patterns {
		if !regexp.MustCompile("(?i)" + pattern).MatchString(r.output()) {
			r.t.Errorf("the output lacks %q:\n%.5000s", pattern, r.output())
		}
	}
	return r
}

// statuses reads the output of --json: the last word on each object that had one.
func (r *run) statuses() map[string]string {
	statuses := map[string]string{}
	for line := range strings.Lines(r.output()) {
		var event struct {
			Event, Object, Status string
			Failures              []struct{ Object string }
		}
		if json.Unmarshal([]byte(line), &event) == nil && event.Event == "object" {
			statuses[event.Object] = event.Status
		}
	}
	return statuses
}

// reports takes pairs of an object's name and its status, "" for none.
func (s *scene) reports(r *run, pairs ...string) {
	s.t.Helper()
	statuses := r.statuses()
	for pair := range slices.Chunk(pairs, 2) {
		if got := statuses[s.expand(pair[0])]; got != pair[1] {
			s.t.Errorf("%s is reported as %q, want %q:\n%.8000s", pair[0], got, pair[1], r.output())
		}
	}
}
