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
func (e *Executor) assemble(steps []*queue.Step) (*script.Script, error) {
	h := e.host
	e.Scripts++
	combined := &script.Script{
		Title: fmt.Sprintf("cdist: script %d for %s", e.Scripts, h.Name), Number: e.Scripts,
		WorkDir: h.Target.Workspace.WorkDir, StateDir: h.Target.Workspace.StateDir,
	}
	for _, s := range steps {
		part := s.Part
		part.Code, part.Library, part.MayStartDaemons = s.Code.Shell, s.Code.Library, !s.Planned.Predicted()
		if s.Code.Foreign {
			part.Code = h.Target.CodeRemote(s.Context, s.Code.Shell)
		}
		part.Sensitive = part.Sensitive || h.Secrets.Mask(s.Code.Shell) != s.Code.Shell
		combined.Parts = append(combined.Parts, part)
	}
	// Under --timeout each part has its own limit.
	if h.Timeout == 0 {
		addShortcuts(combined.Parts, steps)
	}
	return combined, h.Global.Write(fmt.Sprintf("script/%d.sh", e.Scripts), combined.KeptText())
}

// runScript runs steps until one fails. Those that it does not reach stay queued.
func (e *Executor) runScript(steps []*queue.Step, follow Follow) error {
	h := e.host
	combined, err := e.assemble(steps)
	if err != nil {
		return err
	}
	request := h.Target.NewRequest()
	path := fmt.Sprintf("%s/payload/%d.sh", combined.WorkDir, combined.Number)
	if err := e.send(request, path, combined.Text(), steps); err != nil || h.Interrupted() {
		return err
	}
	ctx, cancel := context.WithCancelCause(h.Ctx)
	defer cancel(nil)
	watch := newSupervisor(h, cancel, combined)
	progress := combined.Follow(watch.begin)
	reply := request.Run(remote.Command{
		Code: "exec " + h.TargetShell() + " " + shell.Quote(path), Label: fmt.Sprint("script ", e.Scripts), Stdout: progress, Unlimited: true,
	})
	answered := func() error { return nil }
	// Under --timeout, the questions' time would count against the last part.
	if follow != nil && h.Timeout == 0 {
		if answered, err = follow(request, combined.UnlessStopped()); err != nil {
			return err
		}
	}
	h.Log(report.Verbose, fmt.Sprintf("running script %d, with %d parts", e.Scripts, len(steps)))
	go watch.watch(ctx)
	runErr := request.Do(ctx)
	watch.finish()

	for i, result := range progress.Results {
		s := steps[i]
		switch {
		case !result.Started && runErr == nil && watch.stopped:
			return nil
		case !result.Ended:
			return e.cutShort(steps[i:], result.Started, runErr, reply)
		}
		s.Stdout, s.Stderr = result.Stdout, result.Stderr
		if i == watch.expired {
			e.retryOrFail(s, &report.Failure{
				Stage: "code-remote", Message: fmt.Sprintf("the code timed out after %v and was ended with its children", h.Timeout),
				Stderr: string(result.Stderr), Hint: "if it needs more time, raise --timeout",
			})
			return runErr
		}
		if err := e.settle(s, result.Status); err != nil || result.Status != 0 {
			return cmp.Or(err, runErr)
		}
	}
	if runErr != nil || h.Interrupted() {
		return runErr
	}
	return answered()
}

// send uploads the large payloads, and adds all else that the script needs to the request.
func (e *Executor) send(request *host.Request, path string, text []byte, steps []*queue.Step) error {
	h := e.host
	var authors []*plan.Object
	for _, s := range steps {
		if s.Code.Foreign {
			authors = append(authors, s.Context)
		}
		for ; s.Uploaded < len(s.Code.Uploads) && !h.Interrupted(); s.Uploaded++ {
			if err := upload(h, s.Code.Uploads[s.Uploaded]); err != nil && !h.Interrupted() {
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
	if payload.Sensitive {
		h.Secrets.LearnContent(payload)
	}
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
// the first step that did not report its end.
func (e *Executor) cutShort(rest []*queue.Step, started bool, err error, reply *remote.Reply) error {
	var setup *remote.SetupError
	first := rest[0]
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
			first.State = queue.Unknown
		}
		return fatal(first, "execute", &report.Failure{
			Message: fmt.Sprintf("script %d ended unexpectedly, with status %d", e.Scripts, reply.Status), Stderr: string(reply.Stderr),
		})
	case e.host.Ctx.Err() != nil:
		first.State = queue.Unknown
		return err
	}
	// The script outlives a lost connection, and its reports do not.
	for _, s := range rest {
		s.State = queue.Unknown
	}
	return fatal(first, "execute", &report.Failure{
		Message: fmt.Sprintf("the outcome is unknown: the code of this object and the following ones may or may not have run: %v", err),
		Hint:    "nothing was tried again; once the host answers, `cdist config --check` shows what is left to do",
	})
}
