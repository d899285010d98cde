package e2e

import (
	"cmp"
	"context"
	"io"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"
)

// Timeout ends a wait that would never end. No test depends on its size.
const Timeout = 3 * time.Minute

// Run is a process, and once Ended is closed, its result. Its methods wait for that.
type Run struct {
	Cmd            *exec.Cmd
	Ended          chan struct{}
	Stdout, Stderr strings.Builder
	t              testing.TB
}

// Start starts a command in a session of its own, which is killed if it outlasts the test.
func Start(t testing.TB, cmd *exec.Cmd) *Run {
	r := &Run{Cmd: cmd, Ended: make(chan struct{}), t: t}
	cmd.Stdout = io.MultiWriter(&r.Stdout, cmp.Or(cmd.Stdout, io.Discard))
	cmd.Stderr = io.MultiWriter(&r.Stderr, cmp.Or(cmd.Stderr, io.Discard))
	cmd.SysProcAttr, cmd.WaitDelay = &syscall.SysProcAttr{Setsid: true}, 2*Timeout
	Must(t, cmd.Start())
	spare := context.AfterFunc(t.Context(), func() { _ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) })
	go func() { _ = cmd.Wait(); spare(); close(r.Ended) }()
	t.Cleanup(func() { <-r.Ended })
	return r
}

// Status returns the exit status, which is -1 after a signal.
func (r *Run) Status() int {
	r.t.Helper()
	timer := time.AfterFunc(Timeout, func() { _ = syscall.Kill(-r.Cmd.Process.Pid, syscall.SIGKILL) })
	if <-r.Ended; !timer.Stop() {
		r.t.Fatalf("%q did not end:\n%.5000s%.5000s", r.Cmd.Args, &r.Stdout, &r.Stderr)
	}
	return r.Cmd.ProcessState.ExitCode()
}

// Output returns stdout followed by stderr.
func (r *Run) Output() string { r.Status(); return r.Stdout.String() + r.Stderr.String() }

// Exits ends the test unless the run has this status.
func (r *Run) Exits(want int) *Run {
	r.t.Helper()
	if got := r.Status(); got != want {
		r.t.Fatalf("%q exited with %d, want %d:\n%.5000s%.5000s", r.Cmd.Args, got, want, &r.Stdout, &r.Stderr)
	}
	return r
}

// Contains and Matches check the output as the functions do; Says takes expressions that ignore case.
func (r *Run) Contains(parts ...string) { r.t.Helper(); Contains(r.t, r.Output(), parts...) }
func (r *Run) Matches(exprs ...string)  { r.t.Helper(); Matches(r.t, r.Output(), exprs...) }
func (r *Run) Says(exprs ...string) *Run {
	r.t.Helper()
	find(r.t, r.Output(), "(?i)", exprs)
	return r
}

// Contains wants each part in the text, and Matches each expression, with ^ and $ for lines.
func Contains(t testing.TB, text string, parts ...string) { t.Helper(); find(t, text, `\Q`, parts) }
func Matches(t testing.TB, text string, exprs ...string)  { t.Helper(); find(t, text, "(?m)", exprs) }

func find(t testing.TB, text, mode string, patterns []string) {
	t.Helper()
	for _, pattern := range patterns {
		if !regexp.MustCompile(mode + pattern).MatchString(text) {
			t.Errorf("%q is missing from:\n%.10000s", pattern, text)
		}
	}
}
