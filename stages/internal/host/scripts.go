package host

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"cdist/internal/bounded"
	"cdist/internal/localrun"
	"cdist/internal/plan"
	"cdist/internal/purity"
	"cdist/internal/report"
)

// Scripts runs scripts on the controller.
type Scripts struct {
	host *Host
	// impureRuns counts the scripts that may have changed the controller's files.
	impureRuns atomic.Int64
	outboxes   atomic.Int64
}

// Script is a script to run on the controller.
type Script struct {
	localrun.Script
	// Object is what `cdist lookup` and its kin take as their context.
	Object *plan.Object
	// PrintsCode makes long output an error, where a log is merely cut.
	PrintsCode bool
	// Declare serves type calls, `cdist collect` and `each`; nil refuses them.
	Declare func(localrun.Call) int
	// Purity is nil for hooks and drivers' scripts, which by their contract only
	// check or print.
	Purity *purity.Verdict

	// depth counts the functions that the script was started from.
	depth int
	// failed is set while the script runs.
	failed *failedQueries
}

// Output is what a script has printed, and the messages that it has left.
type Output struct {
	Stdout, Stderr []byte
	Messages       []string
	// Warnings are for the user, once the output counts.
	Warnings []string
}

// ImpureRuns changes whenever a script may have changed the site's files.
func (s *Scripts) ImpureRuns() int64 { return s.impureRuns.Load() }

// ErrTooEarly ends work that runs ahead and needs what it may only have in its
// turn, such as an impure script.
var ErrTooEarly = errors.New("this must wait for its turn")

type refusalKey struct{}

// OnlyPure runs work with a context in which impure scripts do not start. Site
// functions are only met at run time, so a proof cannot cover them.
func OnlyPure(ctx context.Context, work func(context.Context) error) error {
	refused := new(atomic.Bool)
	if err := work(context.WithValue(ctx, refusalKey{}, refused)); !refused.Load() {
		return err
	}
	return ErrTooEarly
}

// Run may be called from any goroutine. A failure carries the script's stderr.
func (s *Scripts) Run(ctx context.Context, script Script) (Output, error) {
	if script.Purity != nil && !script.Purity.Pure {
		if refused, ok := ctx.Value(refusalKey{}).(*atomic.Bool); ok {
			refused.Store(true)
			return Output{}, ErrTooEarly
		}
		s.impureRuns.Add(1)
	}
	if !script.Manifest || script.Purity.ReadsFacts {
		if err := s.host.Target.Reach(); err != nil {
			return Output{}, err
		}
	}
	if err := s.show(script); err != nil {
		return Output{}, err
	}
	stdout, stderr := &bounded.Buffer{Limit: largestLog}, &bounded.Buffer{Limit: largestLog}
	if script.PrintsCode {
		stdout = &bounded.Buffer{Limit: largestCode, Policy: bounded.Refuse}
	}
	script.Env = slices.Concat(s.host.localEnv, script.Env)
	script.Stdout, script.Stderr = stdout, stderr
	script.failed = &failedQueries{}
	script.Handler = script.failed.watch(func(call localrun.Call) int { return s.serve(script, call) })
	err := s.host.runner.Run(ctx, script.Script)
	output := Output{Stdout: stdout.Bytes(), Stderr: stderr.Bytes()}
	if unheeded := script.failed.judge(&output); unheeded != nil && ctx.Err() == nil {
		return output, unheeded
	}
	if stdout.Refused() {
		err = fmt.Errorf("the script printed more than the limit of %d MiB", largestCode>>20)
	}
	if err != nil {
		output.Warnings = nil // The failure has them in its stderr.
		return output, s.explain(script, output, err)
	}
	return output, nil
}

// show brings to the disk what the script can look at: a pure one, only its own object.
func (s *Scripts) show(script Script) error {
	switch {
	case script.Purity == nil || !script.Purity.Pure:
		return s.host.Tree.Flush()
	case script.Object != nil:
		return script.Object.Files.Flush()
	}
	return nil
}

func (s *Scripts) explain(script Script, output Output, err error) error {
	failure := &report.Failure{Position: script.Path, Message: err.Error(), Stderr: string(output.Stderr), Hint: HintFor(err)}
	exit, exited := errors.AsType[*localrun.ExitError](err)
	if !exited {
		return failure
	}
	failure.Position = cmp.Or(exit.Position.String(), script.Path)
	failure.Message = fmt.Sprintf("the script exited with status %d", exit.Status)
	// Some manifests give their reason on stdout.
	if printed := bytes.TrimSpace(output.Stdout); script.Manifest && len(output.Stderr) == 0 && len(printed) > 0 {
		failure.Message += fmt.Sprintf(", after printing: %.500s", printed[bytes.LastIndexByte(printed, '\n')+1:])
	}
	if exit.UnknownCommand != "" {
		if _, err := s.host.Library.Load(exit.UnknownCommand); err != nil {
			failure.Message, failure.Stderr = err.Error(), ""
		}
	}
	return failure
}

// RunWithMessages runs a manifest or a gencode script. One that is not pure may
// read the messages, so it must run alone.
func (s *Scripts) RunWithMessages(ctx context.Context, script Script) (Output, error) {
	outbox := filepath.Join(s.host.Dir.Scratch, "messages."+strconv.FormatInt(s.outboxes.Add(1), 10))
	script.Env = append(script.Env, "__messages_in="+s.host.Messages.path(), "__messages_out="+outbox)
	if !script.Purity.WritesMessages {
		return s.Run(ctx, script)
	}
	err := os.WriteFile(outbox, nil, 0o600)
	if !script.Purity.Pure {
		err = cmp.Or(err, s.host.Messages.Flush())
	}
	if err != nil {
		return Output{}, err
	}
	output, runErr := s.Run(ctx, script)
	content, err := os.ReadFile(outbox)
	if errors.Is(err, fs.ErrNotExist) {
		return output, runErr
	}
	for line := range strings.Lines(string(content)) {
		output.Messages = append(output.Messages, strings.TrimSuffix(line, "\n"))
	}
	return output, cmp.Or(runErr, err, os.Remove(outbox))
}

// RunHook runs one of a type's checking or listing scripts for an object.
func (s *Scripts) RunHook(object *plan.Object, path string, args ...string) ([]byte, error) {
	output, err := s.Run(s.host.Ctx, Script{
		Script: localrun.Script{Path: path, Args: args, Env: s.host.ObjectEnv(object)}, Object: object, PrintsCode: true,
	})
	return output.Stdout, err
}

// RunOnTerminal lets the user work in a shell whose type calls go to declare.
func (s *Scripts) RunOnTerminal(program string, env []string, declare func(localrun.Call) int) error {
	return s.host.runner.Run(s.host.Ctx, localrun.Script{
		Code: `exec "$1"`, Args: []string{program}, Interactive: true, Env: slices.Concat(s.host.localEnv, env),
		Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr,
		Handler: func(call localrun.Call) int { return s.serve(Script{Declare: declare}, call) },
	})
}

// serve answers the commands that a script runs and the engine provides.
func (s *Scripts) serve(script Script, call localrun.Call) int {
	target := &s.host.Target
	switch {
	case !strings.HasPrefix(call.Command, "__") && target.Reach() != nil:
		return 1
	case isQuery(call):
		return s.host.Data.answer(script, call)
	case call.Command == "remote-exec" && target.Session != nil:
		return target.Session.ExecTool(call.Context, call.Args, call.Stdin, call.Stdout, call.Stderr)
	case call.Command == "remote-copy" && target.Session != nil:
		return target.Session.CopyTool(call.Context, call.Dir, call.Args, call.Stderr)
	case call.Command == "remote-exec" || call.Command == "remote-copy":
		fmt.Fprintln(call.Stderr, "cdist: there is no connection to a target here")
		return 1
	case script.Declare == nil:
		fmt.Fprintf(call.Stderr, "%s: objects can be declared only in a manifest\n", call.Command)
		return 1
	}
	status := script.Declare(call)
	if err := s.show(script); err != nil {
		fmt.Fprintf(call.Stderr, "%s: %v\n", call.Command, err)
		return 1
	}
	return status
}
