package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"sync/atomic"
	"time"
	"unicode"

	"cdist/internal/shell"
)

// Exec works like "ssh host command", beside any running batch. An empty
// command is a shell that reads stdin. Any stream may be nil. If ctx ends, the
// command is killed with its children.
func (s *Session) Exec(ctx context.Context, command string, stdin io.Reader, stdout, stderr io.Writer) (status int, err error) {
	if strings.TrimSpace(command) == "" {
		command = "exec " + s.options.shellCommand()
	}
	status, err = s.exec(ctx, command, stdin, stdout, stderr)
	return status, s.named(err)
}

func (s *Session) exec(ctx context.Context, code string, stdin io.Reader, stdout, stderr io.Writer) (int, error) {
	s.roundTrips.Add(1)
	p, err := s.start(ctx, code)
	if err != nil {
		return 0, err
	}
	// The kill comes first: once its shell is gone, children cannot be traced.
	attention, abort := context.WithCancelCause(context.WithoutCancel(ctx))
	defer abort(nil)
	defer context.AfterFunc(ctx, func() {
		s.kill(p)
		abort(context.Cause(ctx))
	})()
	status, err := attend(attention, p, s.transport.flush, stdin, stdout, stderr)
	if ctx.Err() != nil {
		<-attention.Done()
		return 0, context.Cause(ctx)
	}
	return status, err
}

// execChecked turns a non-zero status into an error that shows stderr.
func (s *Session) execChecked(ctx context.Context, code string, stdin io.Reader, stdout io.Writer) error {
	complaint := newComplaint()
	status, err := s.exec(ctx, code, stdin, stdout, complaint)
	if err == nil && status != 0 {
		err = errors.New(cmp.Or(complaint.String(), fmt.Sprintf("the command ended with status %d", status)))
	}
	return err
}

// start runs code of any length under any login shell. The code travels as the
// first line of stdin, which "read" takes without reading ahead; a marker on
// each output stream sets aside what the login printed.
func (s *Session) start(ctx context.Context, code string) (*process, error) {
	if strings.IndexByte(code, 0) >= 0 {
		return nil, errors.New("the command contains a NUL byte, which no shell can run")
	}
	marker := newMarker()
	p, err := s.transport.spawn(ctx, fmt.Sprintf(`%s%s -c 'echo %s 0 >&2; echo %[3]s 0 $$; %s'`,
		becomePrefix(s.options.Become, marker), s.options.shellCommand(), marker, runNextLine))
	if err != nil {
		return nil, err
	}
	stdout := &afterLogin{frames: newFrameReader(p.stdout, marker), pid: &p.pid}
	stderr := &afterLogin{frames: newFrameReader(p.stderr, marker)}
	if s.options.Become != "" {
		if err := s.become(ctx, p, stderr.frames, marker); err != nil {
			p.release()
			return nil, err
		}
		stderr.started = true
	}
	p.stdout, p.stderr = stdout, stderr
	if strings.ContainsFunc(code, func(r rune) bool { return r > unicode.MaxASCII }) {
		p.preamble = yashInUTF8(s.options.shellCommand()+" -c "+shell.Quote(runNextLine)) + "; " + runNextLine + "\n"
	}
	p.preamble += oneLine(code)
	return p, nil
}

const runNextLine = `IFS= read -r cdist_code && eval "$cdist_code"`

// oneLine spells code as one line with the same effect.
func oneLine(code string) string {
	if !strings.Contains(code, "\n") {
		return code + "\n"
	}
	return `cdist_nl=$(echo; echo .); cdist_nl=${cdist_nl%.}; eval ` + strings.ReplaceAll(shell.Quote(code), "\n", `'"$cdist_nl"'`) + "\n"
}

// afterLogin is a stream without what precedes its first frame.
type afterLogin struct {
	frames  *frameReader
	started bool
	pid     *atomic.Int64 // set for stdout, whose frame tells it
}

func (r *afterLogin) Read(p []byte) (int, error) {
	if !r.started {
		r.started = true
		skipped := newComplaint()
		if f, err := r.frames.next(skipped); r.pid != nil {
			r.pid.Store(f.pid())
		} else if err != nil {
			r.frames.pending = skipped.Bytes() // why the shell never started
		}
	}
	return r.frames.Read(p)
}

// quietPeriod is how long the streams of an ended command must be silent
// before they count as held open by a daemon.
const quietPeriod = 250 * time.Millisecond

// attend connects a process to its streams, waits for it and releases it.
func attend(ctx context.Context, p *process, flush func(), stdin io.Reader, stdout, stderr io.Writer) (int, error) {
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	go func() {
		defer p.stdin.Close()
		if _, err := io.WriteString(p.stdin, p.preamble); err == nil && stdin != nil {
			// A command need not read all of its input, so only read errors count.
			_, _ = io.Copy(p.stdin, &abortingReader{stdin, abort})
		}
	}()
	out := &outputPump{abort: abort}
	out.pumps.Go(func() { out.pump(stdout, p.stdout) })
	out.pumps.Go(func() { out.pump(stderr, p.stderr) })
	drained := make(chan struct{})
	go func() { out.pumps.Wait(); close(drained) }()
	defer func() { p.release(); <-drained }()

	select {
	case <-p.exited:
	case <-ctx.Done():
		return 0, context.Cause(ctx)
	}
	for waiting := true; waiting; {
		before := out.writes.Load()
		select {
		case <-drained:
			waiting = false
		case <-ctx.Done():
			waiting = false
		case <-time.After(quietPeriod):
			flush()
			time.Sleep(quietPeriod / 5)
			waiting = out.writing.Load() > 0 || out.writes.Load() != before
		}
	}
	if ctx.Err() != nil {
		return 0, context.Cause(ctx)
	}
	if p.lost != nil {
		return 0, fmt.Errorf("%w (%w)", ErrLost, p.lost)
	}
	return p.status, nil
}

type abortingReader struct {
	source io.Reader
	abort  context.CancelCauseFunc
}

func (r *abortingReader) Read(p []byte) (int, error) {
	n, err := r.source.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		r.abort(err)
	}
	return n, err
}

// outputPump copies output and shows whether any is still flowing.
type outputPump struct {
	pumps           sync.WaitGroup
	turn            sync.Mutex // stdout and stderr may be one writer
	writing, writes atomic.Int64
	abort           context.CancelCauseFunc
}

func (o *outputPump) pump(to io.Writer, from io.Reader) {
	buffer := make([]byte, 32<<10)
	for {
		n, err := from.Read(buffer)
		if n > 0 && to != nil {
			o.writing.Add(1)
			o.turn.Lock()
			_, failure := to.Write(buffer[:n])
			o.turn.Unlock()
			o.writes.Add(1)
			o.writing.Add(-1)
			if failure != nil {
				o.abort(failure)
				return
			}
		}
		if err != nil {
			return
		}
	}
}
