package localrun

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"syscall"

	"cdist/cconfig"
)

// Script is one program to run on the controller.
type Script struct {
	Path        string
	Code        string // instead of Path: run with Shell -e -c, Args being $1...
	Args        []string
	Env         []string  // the whole environment but for what the runner adds; the last of a name wins
	Stdin       io.Reader // nil is /dev/null; an *os.File is inherited
	Stdout      io.Writer // nil discards
	Stderr      io.Writer
	Manifest    bool           // trace positions and use the shell functions
	Interactive bool           // stay in the terminal's foreground group, with no time limit
	Handler     func(Call) int // may be called concurrently, and may itself call Run
	// CountCalls, if set, hears how many more type calls a manifest has made; they have no effect.
	CountCalls func(more int)
}

// ErrTimeout is wrapped by the error of a script that outlasted Options.Timeout.
var ErrTimeout = errors.New("timed out")

// ExitError reports a script that ran and failed.
type ExitError struct {
	Status         int              // 128+N after signal N
	Position       cconfig.Position // with a line if the status is that of a call, or for UnknownCommand
	UnknownCommand string           // a "__x" that was not found, even if the manifest went on
}

func (e *ExitError) Error() string {
	if e.UnknownCommand != "" {
		return fmt.Sprintf("unknown type %s at %s", e.UnknownCommand, e.Position)
	}
	return fmt.Sprintf("exit status %d", e.Status)
}

// Run runs the script to its end, with umask 077, and returns once none of its
// calls is being served. If ctx ends first, the script is killed with its
// children and the error wraps context.Cause(ctx).
func (r *Runner) Run(ctx context.Context, s Script) error {
	start, err := r.prepare(s)
	if err != nil {
		return err
	}
	if r.timeout > 0 && !s.Interactive {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, r.timeout, fmt.Errorf("%w after %s (see --timeout)", ErrTimeout, r.timeout))
		defer cancel()
	}
	if s.CountCalls != nil {
		return r.countCalls(ctx, start.interpreter, s)
	}
	if !s.Manifest {
		return r.run(ctx, start.argv, s)
	}
	if start.bashEnv != "" {
		s.Env = append([]string{"BASH_ENV=" + start.bashEnv}, s.Env...)
	}
	messages := &shellMessages{out: s.Stderr, tracer: r.tracer, own: start.copy, named: start.named}
	if s.Stderr == nil {
		messages.out = io.Discard
	} else if sameWriter(s.Stdout, s.Stderr) {
		s.Stdout = messages
	}
	s.Stderr = messages
	err = r.run(ctx, start.argv, s)
	if exit, ok := errors.AsType[*ExitError](err); err == nil || ok && exit.Status == statusNotFound && exit.UnknownCommand == "" {
		if unknown := messages.notFound(s.Path); unknown != nil {
			return unknown
		}
	}
	return err
}

func (r *Runner) run(ctx context.Context, argv []string, s Script) error {
	a := &activation{file: s.Path, handler: s.Handler}
	a.ctx, a.cancel = context.WithCancelCause(ctx)
	var end context.CancelFunc
	a.ended, end = context.WithCancel(context.Background())
	defer end()
	token := rand.Text()
	r.running.Store(token, a)
	defer r.running.Delete(token)

	s.Env = r.environment(s.Env, token)
	status, err := r.execute(a, argv, s)
	a.finish()
	switch {
	case err != nil:
		return fmt.Errorf("%s: %w", cmp.Or(s.Path, "shell code"), err)
	case a.unknown != nil:
		return a.unknown
	case status == 0:
		return nil
	case status == a.last.Status:
		return &a.last
	}
	return &ExitError{Status: status, Position: cconfig.Position{File: s.Path}}
}

func (r *Runner) execute(a *activation, argv []string, s Script) (status int, err error) {
	ctx := a.ctx
	if ctx.Err() != nil {
		return 0, context.Cause(ctx)
	}
	streams := streams{null: r.null}
	files, err := streams.connect(s)
	var process *os.Process
	// No call is served until the janitor knows of the script, however quick that is.
	a.mu.Lock()
	if err == nil {
		// A session of its own keeps the terminal's Ctrl-C from the script. A
		// mere process group would be stopped on reading the terminal.
		process, err = spawn(argv, &os.ProcAttr{Env: s.Env, Files: files, Sys: &syscall.SysProcAttr{Setsid: !s.Interactive}})
	}
	forget := func() {}
	if err == nil && s.Manifest && !s.Interactive {
		forget = r.janitor.watch(process.Pid)
	}
	a.mu.Unlock()
	streams.handedOver()
	defer func() { err = cmp.Or(err, streams.finish()) }()
	if err != nil {
		return 0, err
	}
	defer forget()
	killed := make(chan struct{})
	pid := process.Pid
	spare := context.AfterFunc(ctx, func() {
		killFamily(pid)
		close(killed)
	})
	state, err := process.Wait()
	if !spare() {
		<-killed
		return 0, context.Cause(ctx)
	}
	if err != nil {
		return 0, err
	}
	if wait := state.Sys().(syscall.WaitStatus); wait.Signaled() {
		return 128 + int(wait.Signal()), nil
	}
	return state.ExitCode(), nil
}

const defaultPath = "/usr/local/bin:/usr/bin:/bin"

func (r *Runner) environment(given []string, token string) []string {
	path, _ := lookupEnv(given, "PATH")
	path = r.binDir + ":" + cmp.Or(strings.TrimPrefix(path, r.binDir+":"), defaultPath)
	env := append(make([]string, 0, len(given)+2), "PATH="+path, engineVariable+"="+token+":"+r.socketPath())
	// Programs disagree on which of two entries counts, so only one is passed.
	seen := map[string]bool{"PATH": true, engineVariable: true, positionVariable: true}
	for _, entry := range slices.Backward(given) {
		if name, _, _ := strings.Cut(entry, "="); !seen[name] {
			seen[name] = true
			env = append(env, entry)
		}
	}
	return env
}

func lookupEnv(env []string, name string) (string, bool) {
	for _, entry := range slices.Backward(env) {
		if key, value, _ := strings.Cut(entry, "="); key == name {
			return value, true
		}
	}
	return "", false
}
