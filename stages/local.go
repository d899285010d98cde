package stages

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"cdist/internal/localrun"
	"cdist/internal/plan"
	"cdist/internal/query"
	"cdist/internal/report"
	"cdist/types"
)

// Limits on what is kept of a local script's output.
const (
	largestCode = 64 << 20
	largestLog  = 1 << 20
)

// localScript is a script to run on the controller.
type localScript struct {
	localrun.Script
	// object is what `cdist lookup` and its kin take as their context.
	object *plan.Object
	// printsCode makes long output an error, where a log is merely cut.
	printsCode bool
	// declare serves type calls and `cdist collect`; nil refuses them.
	declare func(localrun.Call) int
	depth   int
}

// unheededFailure is a failed query whose output was used. It is the cause of
// whatever else goes wrong in its script.
type unheededFailure struct{ *report.Failure }

func (u *unheededFailure) Unwrap() error { return u.Failure }

type output struct{ stdout, stderr []byte }

// runLocal may be called from any goroutine. A failure carries the script's stderr.
func (r *run) runLocal(ctx context.Context, script localScript) (output, error) {
	if !script.Manifest || !r.runner.Footprint(script.Path).SelfContained {
		if err := r.reach(); err != nil {
			return output{}, err
		}
	}
	stdout, stderr := &boundedBuffer{limit: largestLog}, &boundedBuffer{limit: largestLog}
	if script.printsCode {
		stdout = &boundedBuffer{limit: largestCode, strict: true}
	}
	script.Env = slices.Concat(r.localEnv, script.Env)
	script.Stdout, script.Stderr = stdout, stderr
	var unheeded atomic.Pointer[localrun.Call]
	script.Handler = func(call localrun.Call) int {
		status := r.serve(script, call)
		if status != 0 && call.Command == "cdist" && call.Unheeded() {
			unheeded.CompareAndSwap(nil, &call)
		}
		return status
	}
	err := r.runner.Run(ctx, script.Script)
	result := output{stdout.bytes(), stderr.bytes()}
	if call := unheeded.Load(); call != nil && ctx.Err() == nil {
		return result, &unheededFailure{&report.Failure{
			Position: call.Position.String(), Stderr: string(result.stderr),
			Message: "a cdist command failed, and the script went on with its empty output",
			Hint:    "if that is meant, give it --default VALUE, or follow it with || true",
		}}
	}
	if stdout.strict && stdout.overflowed {
		err = fmt.Errorf("the script printed more than the limit of %d MiB", largestCode>>20)
	}
	if err == nil {
		return result, nil
	}
	failure := &report.Failure{Position: script.Path, Message: err.Error(), Stderr: string(result.stderr), Hint: hintFor(err)}
	var exit *localrun.ExitError
	if errors.As(err, &exit) {
		failure.Position = cmp.Or(exit.Position.String(), script.Path)
		failure.Message = fmt.Sprintf("the script exited with status %d", exit.Status)
		// Some manifests give their reason on stdout.
		if printed := bytes.TrimSpace(result.stdout); script.Manifest && len(result.stderr) == 0 && len(printed) > 0 {
			failure.Message += fmt.Sprintf(", after printing: %.500s", printed[bytes.LastIndexByte(printed, '\n')+1:])
		}
		if exit.UnknownCommand != "" {
			if _, err := r.library.Load(exit.UnknownCommand); err != nil {
				failure.Message, failure.Stderr = err.Error(), ""
			}
		}
	}
	return result, failure
}

func (r *run) serve(script localScript, call localrun.Call) int {
	isQuery := call.Command == "cdist" && len(call.Args) > 0 && call.Args[0] != "collect"
	switch {
	case !strings.HasPrefix(call.Command, "__") && r.reach() != nil:
		return 1
	case isQuery:
		scope := r.scope(script.object, script.depth)
		scope.Dir = call.Dir
		status := r.data.Command(call.Context, scope, call.Args, call.Stdout, call.Stderr)
		if status != 0 && r.found.Load() == nil {
			r.earlyFailures.Add(1)
		}
		return status
	case call.Command == "remote-exec" && r.session != nil:
		return r.session.ExecTool(call.Context, call.Args, call.Stdin, call.Stdout, call.Stderr)
	case call.Command == "remote-copy" && r.session != nil:
		return r.session.CopyTool(call.Context, call.Dir, call.Args, call.Stderr)
	case call.Command == "remote-exec" || call.Command == "remote-copy":
		fmt.Fprintln(call.Stderr, "cdist: there is no connection to a target here")
		return 1
	case script.declare == nil:
		fmt.Fprintf(call.Stderr, "%s: objects can be declared only in a manifest\n", call.Command)
		return 1
	}
	return script.declare(call)
}

func (r *run) scope(object *plan.Object, depth int) query.Scope {
	scope := query.Scope{Host: r.target.Host, Tags: r.host.Tags, Depth: depth}
	if found := r.found.Load(); found != nil {
		scope.Facts = found.Tree()
	}
	if object != nil {
		scope.Type, scope.ObjectID, scope.Parameters = object.Name.Type, object.Name.ID, object.Parameters
	}
	scope.Exec = func(ctx context.Context, path string, args []string, stdin []byte, depth int) ([]byte, error) {
		return r.runFunction(ctx, object, path, args, stdin, depth)
	}
	return scope
}

func (r *run) runFunction(ctx context.Context, object *plan.Object, path string, args []string, stdin []byte, depth int) ([]byte, error) {
	result, err := r.runLocal(ctx, localScript{
		Script: localrun.Script{Path: path, Args: args, Stdin: readerOf(stdin)}, object: object, depth: depth, printsCode: true,
	})
	return result.stdout, err
}

func (r *run) runForDriver(script plan.Script) ([]byte, error) {
	env := r.typeEnv(script.Type)
	if script.Object != nil {
		env = r.objectEnv(script.Object)
	}
	if script.Type.GencodeReadsMessages {
		if err := r.messages.flush(); err != nil {
			return nil, err
		}
	}
	env = slices.Concat(env, []string{"__messages_in=" + r.messages.path(), "__messages_out=/dev/null"}, script.Env)
	result, err := r.runLocal(r.ctx, localScript{
		Script: localrun.Script{Path: script.Path, Args: script.Args, Env: env, Stdin: readerOf(script.Stdin)},
		object: script.Object, printsCode: true,
	})
	return result.stdout, err
}

// runHook runs one of a type's checking or listing scripts for an object.
func (r *run) runHook(n *node, path string) ([]byte, error) {
	result, err := r.runLocal(r.ctx, localScript{
		Script: localrun.Script{Path: path, Env: r.objectEnv(n.view)}, object: n.view, printsCode: true,
	})
	return result.stdout, err
}

// evaluator runs the shell code in a type's attributes.
func (r *run) evaluator(object *plan.Object) types.Evaluator {
	return func(code, stdin string) (string, error) {
		env := append(r.typeEnv(object.Type), "__object_id="+object.Name.ID, "__object_name="+object.Name.String())
		result, err := r.runLocal(r.ctx, localScript{
			Script: localrun.Script{Code: code, Env: env, Stdin: readerOf([]byte(stdin))}, object: object, printsCode: true,
		})
		if reason := bytes.TrimSpace(result.stderr); err != nil && len(reason) > 0 {
			err = errors.New(string(reason))
		}
		return string(result.stdout), err
	}
}

func readerOf(data []byte) io.Reader {
	if len(data) == 0 {
		return nil
	}
	return bytes.NewReader(data)
}

// keepOutput stores what a script printed under dir, as stdout/NAME and stderr/NAME.
func (r *run) keepOutput(n *node, name string, result output) error {
	dir, label := r.messages.global, name
	if n != nil {
		dir, label = n.dir, n.Name.String()+": "+name
	}
	for i, printed := range [][]byte{result.stdout, result.stderr} {
		if len(printed) == 0 {
			continue
		}
		stream, text := []string{"stdout", "stderr"}[i], r.secrets.scrub(string(printed))
		// What code prints is reported with its object.
		if r.ShowOutput && !strings.HasPrefix(name, "code-") {
			r.reporter.Output(r.host.Name, label, stream, text)
		}
		if err := dir.Write(stream+"/"+name, []byte(text)); err != nil {
			return err
		}
	}
	return nil
}

// boundedBuffer keeps the last limit bytes, or if strict refuses more than that.
type boundedBuffer struct {
	limit  int
	strict bool

	mutex      sync.Mutex
	data       []byte
	overflowed bool
}

func (b *boundedBuffer) Write(data []byte) (int, error) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.overflowed = b.overflowed || len(b.data)+len(data) > b.limit
	if b.overflowed && b.strict {
		return 0, io.ErrShortWrite
	}
	b.data = append(b.data, data...)
	b.data = b.data[max(len(b.data)-b.limit, 0):]
	return len(data), nil
}

func (b *boundedBuffer) bytes() []byte {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.data
}
