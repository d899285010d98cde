package execute

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"cdist/internal/plan"
	"cdist/internal/report"
	"cdist/internal/script"
	"cdist/internal/shell"
	"cdist/remote"
	"cdist/stages/internal/host"
	"cdist/stages/internal/queue"
)

// largestInlineScript is sent within the request that starts it, which saves the
// round trips of an upload; beyond it, the shell's parsing costs more than those.
const largestInlineScript = 1 << 20

// assemble builds a combined script and keeps a copy in $__global/script.
func (e *Executor) assemble(parts []*part) (*script.Script, error) {
	h := e.host
	e.Scripts++
	combined := &script.Script{
		Title: fmt.Sprintf("cdist: script %d for %s", e.Scripts, h.Name), Number: e.Scripts,
		WorkDir: h.Target.Workspace.WorkDir, StateDir: h.Target.Workspace.StateDir, Preamble: h.Target.Journal.Library(),
	}
	for _, p := range parts {
		combined.Parts = append(combined.Parts, p.Part)
	}
	return combined, h.Global.Write(fmt.Sprintf("script/%d.sh", e.Scripts), combined.KeptText())
}

// runScript runs steps until one fails. Those that it does not reach stay queued.
func (e *Executor) runScript(steps []*queue.Step, follow Follow) error {
	h := e.host
	parts := e.divide(steps)
	combined, err := e.assemble(parts)
	if err != nil {
		return err
	}
	request := h.Target.NewRequest()
	path := fmt.Sprintf("%s/payload/%d.sh", combined.WorkDir, combined.Number)
	text, start := e.prepare(request, combined)
	if err := e.send(request, path, text, parts); err != nil || h.Interrupted() {
		return err
	}
	ctx, cancel := context.WithCancelCause(h.Ctx)
	defer cancel(nil)
	watch := newSupervisor(h, cancel, combined)
	look := &onlooker{host: h, parts: parts, streams: map[string]*host.LiveOutput{}}
	progress := combined.Follow(func(part, pid int) { watch.begin(part, pid); look.begin(part) })
	progress.OnLive = look.show
	reply := request.Run(remote.Command{
		Code:  e.watchdog.Watch(start+" "+shell.Quote(path), combined.StopCode()),
		Label: fmt.Sprint("script ", e.Scripts), Stdout: progress, Unlimited: true,
	})
	answered := func() error { return nil }
	// Under --timeout, the questions' time would count against the last part.
	if follow != nil && h.Timeout == 0 {
		if answered, err = follow(request, combined.UnlessStopped()); err != nil {
			return err
		}
	}
	h.Log(report.Verbose, fmt.Sprintf("running script %d, with %d parts", e.Scripts, len(parts)))
	go watch.watch(ctx)
	runErr := request.Do(ctx)
	watch.finish()
	look.flush()

	for i, result := range progress.Results {
		p, s := parts[i], parts[i].steps[0]
		switch {
		case !result.Started && runErr == nil && watch.stopped:
			return nil
		case !result.Ended:
			return e.cutShort(parts[i:], result.Started, runErr, reply)
		}
		s.Stdout, s.Stderr, s.Streamed = result.Stdout, result.Stderr, result.Streamed
		if i == watch.expired {
			e.retryOrFail(s, &report.Failure{
				Stage: "code-remote", Message: fmt.Sprintf("the code timed out after %v and was ended with its children", h.Timeout),
				Stderr: string(result.Stderr), Hint: "if it needs more time, raise --timeout",
			})
			return runErr
		}
		e.learnOfJournal(p, result)
		if p.shortcut != nil {
			e.settleShortcut(p, result)
		} else {
			err = e.settle(s, result.Status)
		}
		if err != nil || result.Status != 0 {
			return cmp.Or(err, runErr)
		}
	}
	if runErr != nil || h.Interrupted() {
		return runErr
	}
	return answered()
}

// prepare gives a script's text, and the command that starts its file. The resident
// shell has the libraries parsed, but a time limit and the watchdog of a rollback
// need a shell with a process number of its own.
func (e *Executor) prepare(request *host.Request, combined *script.Script) (text []byte, start string) {
	if e.host.Timeout > 0 || e.host.RollbackAfter > 0 {
		return combined.Text(), "exec " + e.host.TargetShell()
	}
	for _, library := range combined.Libraries() {
		request.Define(library)
	}
	return combined.BareText(), "."
}

// send uploads the large payloads, and adds all else that the script needs to the request.
func (e *Executor) send(request *host.Request, path string, text []byte, parts []*part) error {
	h := e.host
	var authors []*plan.Object
	for _, p := range parts {
		s := p.steps[0]
		if s.Code.Foreign {
			authors = append(authors, s.Context)
		}
		p.learnSecrets(h)
		for ; *p.uploaded < len(p.code.Uploads) && !h.Interrupted(); *p.uploaded++ {
			if err := upload(h, p.code.Uploads[*p.uploaded]); err != nil && !h.Interrupted() {
				return fatal(s, "upload", err)
			}
		}
	}
	if len(text) <= largestInlineScript {
		request.Put(shell.Quote(path), text)
	} else if err := h.Target.Session.Upload(h.Ctx, path, bytes.NewReader(text), int64(len(text))); err != nil {
		return fmt.Errorf("sending script %d, which has not started: %w", e.Scripts, err)
	}
	_, err := request.Place(authors)
	return err
}

func upload(h *host.Host, payload plan.Upload) error {
	content, err := payload.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	defer h.Reporter.Uploading(h.Name, payload.Size, payload.Size)
	return h.Target.Session.Upload(h.Ctx, payload.Path, &meter{Reader: content, host: h, total: payload.Size}, payload.Size)
}

// meter reports an upload's progress, and ends it at the first interrupt.
type meter struct {
	io.Reader
	host                  *host.Host
	total, sent, reported int64
}

func (m *meter) Read(buffer []byte) (int, error) {
	if m.host.StopRequested() {
		return 0, context.Canceled
	}
	n, err := m.Reader.Read(buffer)
	if m.sent += int64(n); m.sent-m.reported >= 1<<20 {
		m.reported = m.sent
		m.host.Reporter.Uploading(m.host.Name, m.sent, m.total)
	}
	return n, err
}

// cutShort explains a script that ended without a failing part. rest starts with
// the first part that did not report its end.
func (e *Executor) cutShort(rest []*part, started bool, err error, reply *remote.Reply) error {
	var setup *remote.SetupError
	first := rest[0].steps[0]
	switch {
	case errors.As(err, &setup) && !reply.Done:
		return &report.Failure{
			Stage: "execute", Message: fmt.Sprintf("script %d could not be stored on the target, and has not started", e.Scripts),
			Stderr: setup.Stderr, Hint: "if the disk is full or read-only, mend that, or choose another place with --remote-out-dir",
		}
	case reply.Done && !started && e.host.Interrupted():
		return nil
	case reply.Done && e.host.Ctx.Err() == nil:
		if started {
			rest[0].markUnknown()
		}
		return fatal(first, "execute", &report.Failure{
			Message: fmt.Sprintf("script %d ended unexpectedly, with status %d", e.Scripts, reply.Status), Stderr: string(reply.Stderr),
		})
	case e.host.Ctx.Err() != nil:
		rest[0].markUnknown()
		return err
	}
	// The script outlives a lost connection, and its reports do not.
	for _, p := range rest {
		p.markUnknown()
	}
	return fatal(first, "execute", &report.Failure{
		Message: fmt.Sprintf("the outcome is unknown: the code of this object and the following ones may or may not have run: %v", err),
		Hint:    "nothing was tried again; once the host answers, `cdist config --check` shows what is left to do",
	})
}
