package localrun

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"sync"

	"cdist/cconfig"
)

const (
	// engineVariable holds TOKEN:SOCKET in every script's environment.
	engineVariable = "__cdist_engine"
	// positionVariable holds FILE:LINE for the length of one command. FILE is the
	// number of an annotated copy, or from bash a path, or "" for the script itself.
	positionVariable = "__cdist_at"
	// statusNotFound is what shells make of a command that does not exist.
	statusNotFound = 127
)

// Call is one command that a script ran. It is valid until the Handler returns.
type Call struct {
	Command  string // "__file", "cdist", "remote-exec" or "remote-copy"
	Args     []string
	Dir      string // the caller's working directory, but not for a type
	Position cconfig.Position
	Getenv   func(name string) (string, bool) // the caller's exported variables
	Stdin    io.Reader                        // nil on a terminal, and for a query that has no use for it
	Stdout   io.Writer
	Stderr   io.Writer
	Context  context.Context // ends with the script, or when a calling command dies

	// roughLine is set under bash, which may give any line of a long command.
	roughLine bool
}

// An activation is one Run, as its script's calls see it.
type activation struct {
	ctx     context.Context
	cancel  context.CancelCauseFunc
	ended   context.Context // done once the script's process is gone
	file    string
	handler func(Call) int
	calls   sync.WaitGroup

	mu      sync.Mutex
	over    bool
	last    ExitError  // how the latest call ended
	unknown *ExitError // the first "__x" that was not found
}

func (a *activation) enter() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	if !a.over {
		a.calls.Add(1)
	}
	return !a.over
}

// finish refuses further calls and waits for those under way.
func (a *activation) finish() {
	a.mu.Lock()
	a.over = true
	a.mu.Unlock()
	a.cancel(nil)
	a.calls.Wait()
}

func (a *activation) noteUnknown(name string, at cconfig.Position) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.unknown == nil {
		a.unknown = &ExitError{Status: statusNotFound, Position: at, UnknownCommand: name}
	}
}

// activation finds the Run that a value of engineVariable belongs to, or nil.
func (r *Runner) activation(address string) *activation {
	token, _, _ := strings.Cut(address, ":")
	found, _ := r.running.Load(token)
	a, _ := found.(*activation)
	return a
}

// dispatch serves a call from either path. hangUp makes the call's streams
// fail, so that no Handler stays blocked on them after its script has ended.
func (r *Runner) dispatch(call Call, hangUp func()) int {
	address, _ := call.Getenv(engineVariable)
	a := r.activation(address)
	if a == nil || !a.enter() {
		fmt.Fprintf(call.Stderr, "%s: the script that started this command has ended; make it `wait` for its background jobs\n", call.Command)
		return 1
	}
	defer a.calls.Done()
	var cancel context.CancelFunc
	caller := call.Context
	call.Context, cancel = context.WithCancel(a.ctx)
	defer cancel()
	defer context.AfterFunc(caller, cancel)()
	defer context.AfterFunc(a.ctx, hangUp)()

	at, _ := call.Getenv(positionVariable)
	call.Position = r.tracer.position(at, a.file)
	call.roughLine = filepath.IsAbs(at) || strings.HasPrefix(at, ":")
	// What bash sources is known only once a command comes from it.
	if filepath.IsAbs(at) {
		if err := r.tracer.check(call.Position.File, r.tracer.readSourced(call.Position.File), true); err != nil {
			a.cancel(err)
			return 1
		}
	}
	switch {
	case call.Command == sourceTool:
		return r.tracer.serveSource(call)
	case call.Command == unknownTool && len(call.Args) == 2:
		if isTypeName(call.Args[0]) {
			a.noteUnknown(call.Args[0], r.tracer.position(call.Args[1], a.file))
		}
		return 0
	case a.handler == nil:
		fmt.Fprintf(call.Stderr, "%s cannot be used in %s\n", call.Command, call.Position)
		return 1
	}
	status := a.handler(call) & 0xff
	a.mu.Lock()
	defer a.mu.Unlock()
	a.last = ExitError{Status: status, Position: call.Position}
	return status
}
