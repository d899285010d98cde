package remote

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"cdist/internal/bounded"
)

const (
	defaultOutputLimit = 64 << 20
	stderrLimit        = 1 << 20
	batchOutputLimit   = 1 << 30
)

// exchange is one batch in flight. Both streams are read at once, since they
// share one window, and each carries every frame.
type exchange struct {
	session *Session
	batch   *Batch
	steps   []*awaited // the batch's own, between those that frame it
	first   int        // index of the batch's first own step
	held    atomic.Int64

	abort   context.CancelCauseFunc
	clock   sync.Mutex // guards timer and current
	timer   *time.Timer
	current int // the step whose stdout is being read
}

func newExchange(s *Session, batch *Batch) *exchange {
	x := &exchange{session: s, batch: batch}
	if !s.greeted {
		x.steps = append(x.steps, &awaited{Command: Command{Label: "starting the shell", Stdout: io.Discard}})
	}
	x.steps = append(x.steps, &awaited{Command: Command{Label: "waiting for the target", Stdout: io.Discard}})
	x.first = len(x.steps)
	x.steps = append(append(x.steps, batch.waits...), &awaited{Command: Command{Label: "writing files", Stdout: io.Discard}})
	return x
}

func (x *exchange) run(ctx context.Context) error {
	ctx, x.abort = context.WithCancelCause(ctx)
	defer x.abort(nil)
	x.begin(0)
	go x.send(x.session.resident.preamble)
	x.session.resident.preamble = ""

	var outErr, errErr error
	var failure *SetupError
	var readers sync.WaitGroup
	ended := make(chan struct{})
	readers.Go(func() { outErr = x.watch(x.readStdout()) })
	readers.Go(func() {
		failure, errErr = x.readStderr()
		errErr = x.watch(errErr)
	})
	go func() { readers.Wait(); close(ended) }()

	interrupted := false
	select {
	case <-ended:
	case <-x.session.resident.exited:
		// A daemon may hold the pipes, so their end cannot be waited for.
		select {
		case <-ended:
		case <-time.After(lastWords):
			x.session.resident.release()
		}
	case <-ctx.Done():
		interrupted = true
		x.session.stop()
	}
	<-ended
	step := x.steps[x.current]
	x.begin(len(x.steps))
	switch {
	case interrupted:
		return fmt.Errorf("%s: %w", step.Label, context.Cause(ctx))
	case outErr != nil || errErr != nil:
		if ctx.Err() != nil {
			x.session.stop()
			return fmt.Errorf("%s: %w", step.Label, context.Cause(ctx))
		}
		return x.explainEnd(step)
	case failure != nil:
		return failure
	}
	return nil
}

// lastWords is how long output may trail the end of the resident shell.
const lastWords = 2 * time.Second

// watch aborts the exchange for any failure but the end of a stream.
func (x *exchange) watch(err error) error {
	if _, unkept := errors.AsType[*sinkError](err); unkept || errors.Is(err, errGarbled) {
		x.abort(err)
	}
	return err
}

func (x *exchange) send(preamble string) {
	code := slices.Concat([]byte(preamble+batchHead), x.batch.code.Bytes(), []byte(batchTail))
	for chunk := range slices.Chunk(code, 256<<10) {
		if _, err := x.session.resident.stdin.Write(chunk); err != nil {
			return // the readers learn why
		}
		x.clock.Lock()
		if x.current < x.first && x.timer != nil {
			x.timer.Reset(x.limit(x.current))
		}
		x.clock.Unlock()
	}
}

// begin starts the clock for a step; one past the last stops it.
func (x *exchange) begin(index int) {
	x.clock.Lock()
	defer x.clock.Unlock()
	if x.timer != nil {
		x.timer.Stop()
		x.timer = nil
	}
	if index == len(x.steps) {
		return
	}
	x.current = index
	if limit := x.limit(index); limit > 0 {
		x.timer = time.AfterFunc(limit, func() { x.abort(timeoutError(limit)) })
	}
}

func (x *exchange) limit(index int) time.Duration {
	options := x.session.options
	switch {
	case x.steps[index].Unlimited:
		return 0
	case index < x.first-1 && options.RemoteExec == "": // a custom command may be asking for a password
		return cmp.Or(options.Timeout, defaultConnectTimeout)
	}
	return options.Timeout
}

// timeoutError matches context.DeadlineExceeded.
type timeoutError time.Duration

func (e timeoutError) Error() string {
	return fmt.Sprintf("timed out after %s; if it needs longer, raise --timeout", time.Duration(e))
}

func (timeoutError) Unwrap() error { return context.DeadlineExceeded }

func (x *exchange) readStdout() error {
	for i, step := range x.steps {
		if x.begin(i); step.Started != nil {
			step.Started <- struct{}{}
		}
		kept := &limitedBuffer{limit: cmp.Or(step.Limit, defaultOutputLimit), total: &x.held}
		sink := step.Stdout
		if sink == nil {
			sink = kept
		}
		f, err := x.session.stdout.next(tee(sink, step.CopyStdout))
		step.reply.Stdout = kept.data.Bytes()
		if err != nil || f.detail == "put" {
			return err
		}
		if pid := f.pid(); pid != 0 && i < x.first {
			x.session.resident.pid.Store(pid)
		}
		step.reply.Status, step.reply.Done = f.status, true
		if step.setup && f.status != 0 {
			break
		}
	}
	return nil
}

func tee(sink, other io.Writer) io.Writer {
	if other == nil {
		return sink
	}
	return io.MultiWriter(sink, other)
}

func (x *exchange) readStderr() (*SetupError, error) {
	for _, step := range x.steps {
		kept := bounded.Buffer{Limit: stderrLimit}
		f, err := x.session.stderr.next(tee(&kept, step.CopyStderr))
		if f.detail != "put" {
			step.reply.Stderr = kept.Bytes()
		}
		switch {
		case err != nil:
			return nil, err
		case x.held.Add(int64(len(kept.Bytes()))) > batchOutputLimit:
			return nil, &sinkError{errBatchOutput}
		case f.detail == "put" || step.setup && f.status != 0:
			return &SetupError{Status: f.status, Stderr: kept.String()}, nil
		}
	}
	return nil, nil
}

// explainEnd says why the streams ended in the middle of a step.
func (x *exchange) explainEnd(step *awaited) error {
	s, p := x.session, x.session.resident
	complaint := newComplaint()
	_, _ = complaint.Write(step.reply.Stderr)
	exited := p.exitedWithin(lastWords)
	p.release()
	reason := "the shell closed its output"
	switch {
	case exited && p.lost != nil:
		reason = p.lost.Error()
	case exited && p.pid.Load() == 0 && s.options.RemoteExec != "":
		return fmt.Errorf("--remote-exec ended with status %d before a shell answered%s\nit must run its arguments on the host and pass stdin on, as ssh does",
			p.status, said(complaint.String()))
	case exited && p.pid.Load() == 0:
		return fmt.Errorf("%s ended with status %d before it answered%s\ncheck that the account may run commands and that this shell exists",
			s.options.shellCommand(), p.status, said(complaint.String()))
	case exited && step.setup && p.status > 0 && p.status < 128:
		s.dead = errors.New("the shell has exited")
		return &SetupError{Status: p.status, Stderr: string(step.reply.Stderr)}
	case exited:
		reason = fmt.Sprintf("the shell ended with status %d", p.status)
	}
	return fmt.Errorf("%w during %s (%s)%s", ErrLost, step.Label, reason, said(complaint.String()))
}

var errBatchOutput = errors.New("the target's replies to one request exceed the limit of 1 GiB")

// limitedBuffer refuses output past its own limit or that of the whole batch.
type limitedBuffer struct {
	data  bytes.Buffer
	limit int64
	total *atomic.Int64
}

func (b *limitedBuffer) Write(p []byte) (int, error) {
	if int64(b.data.Len()+len(p)) > b.limit {
		size := fmt.Sprintf("%d bytes", b.limit)
		if b.limit%(1<<20) == 0 {
			size = fmt.Sprintf("%d MiB", b.limit>>20)
		}
		return 0, fmt.Errorf("its output exceeds the limit of %s; make it print less", size)
	}
	if b.total.Add(int64(len(p))) > batchOutputLimit {
		return 0, errBatchOutput
	}
	return b.data.Write(p)
}
