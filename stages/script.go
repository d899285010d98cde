package stages

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"cdist/cconfig"
	"cdist/internal/plan"
	"cdist/internal/report"
	"cdist/internal/script"
	"cdist/internal/shell"
	"cdist/remote"
)

// largestInlineScript is sent within the request that starts it, which saves the
// round trips of an upload; beyond it, the shell's parsing costs more than those.
const largestInlineScript = 1 << 20

// assemble builds a combined script and keeps a copy in $__global/script.
func (r *run) assemble(steps []*step) (*script.Script, error) {
	r.scripts++
	combined := &script.Script{
		Title: fmt.Sprintf("cdist: script %d for %s", r.scripts, r.host.Name), Number: r.scripts,
		WorkDir: r.workspace.WorkDir, StateDir: r.workspace.StateDir,
	}
	for _, s := range steps {
		part := script.Part{
			Heading: nameList(s.owners), Code: s.code.Shell, Library: s.code.Library, MayStartDaemons: !s.Predicted(),
			Sensitive: slices.ContainsFunc(s.owners, func(n *node) bool { return n.view.HoldsSecret() }),
		}
		switch n := s.owners[0]; {
		case s.empty():
			part.Code = ":"
		case s.code.Foreign:
			path := targetObjectDir(n.Name).join("code-remote")
			part.Code = s.notes() + script.WriteFile(path.word(), cconfig.EndLine([]byte(s.code.Shell))) +
				r.runOnTarget(n, path)
		default:
			part.Code = s.notes() + part.Code
		}
		part.Sensitive = part.Sensitive || r.secrets.scrub(s.code.Shell) != s.code.Shell
		combined.Parts = append(combined.Parts, part)
	}
	// Under --timeout each part has its own limit.
	if r.Timeout == 0 {
		addShortcuts(combined.Parts, steps)
	}
	return combined, r.messages.global.Write(fmt.Sprintf("script/%d.sh", r.scripts), combined.KeptText())
}

// runScript runs steps until one fails. Those that it does not reach stay queued.
// The round's last script takes the next round's explorers along.
func (r *run) runScript(steps []*step, last bool) error {
	combined, err := r.assemble(steps)
	if err != nil {
		return err
	}
	var batch remote.Batch
	path := fmt.Sprintf("%s/payload/%d.sh", r.workspace.WorkDir, r.scripts)
	if err := r.send(&batch, path, combined.Text(), steps); err != nil || r.halted() {
		return err
	}

	var waiting []*node
	// Under --timeout, their time would count against the last part.
	if last && r.Timeout == 0 {
		waiting = r.chooseExplored(r.round+1, firstLookahead)
	}
	if err := r.place(&batch, waiting); err != nil {
		return err
	}

	ctx, cancel := context.WithCancelCause(r.ctx)
	defer cancel(nil)
	watch := r.supervise(ctx, cancel, combined)
	progress := combined.Follow(watch.begin)
	reply := batch.Run(remote.Command{
		Code: "exec " + r.remoteShell() + " " + shell.Quote(path), Label: fmt.Sprint("script ", r.scripts), Stdout: progress, Unlimited: true,
	})
	ahead, err := r.askExplorers(&batch, waiting)
	if err != nil {
		return err
	}
	r.log(report.Verbose, fmt.Sprintf("running script %d, with %d parts", r.scripts, len(steps)))
	runErr := r.session.Do(ctx, &batch)
	watch.finish()

	for i, result := range progress.Results {
		switch {
		case !result.Started && runErr == nil && watch.stopped:
			return nil
		case !result.Ended:
			return r.cutShort(steps[i:], result.Started, runErr, reply)
		}
		steps[i].output = output{result.Stdout, result.Stderr}
		if i == watch.expired {
			r.failStep(steps[i], "code-remote", &report.Failure{
				Message: fmt.Sprintf("the code timed out after %v and was ended with its children", r.Timeout),
				Stderr:  string(result.Stderr), Hint: "if it needs more time, raise --timeout",
			})
			return runErr
		}
		if err := r.settle(steps[i], result.Status); err != nil || result.Status != 0 {
			return firstError(err, runErr)
		}
	}
	r.ahead = ahead
	return runErr
}

// send uploads the large payloads, and adds all else that the script needs to the batch.
func (r *run) send(batch *remote.Batch, path string, text []byte, steps []*step) error {
	var authors []*node
	for _, s := range steps {
		if s.code.Foreign {
			authors = append(authors, s.owners[0])
		}
		for len(s.code.Uploads) > 0 && !r.halted() {
			if s.code.Uploads[0].Sensitive {
				r.secrets.learnContent(s.code.Uploads[0])
			}
			if err := r.upload(s.code.Uploads[0]); err != nil && !r.halted() {
				return s.owners[0].failure("upload", err)
			}
			s.code.Uploads = s.code.Uploads[1:]
		}
	}
	if len(text) <= largestInlineScript {
		batch.Put(shell.Quote(path), text)
	} else if err := r.session.Upload(r.ctx, path, bytes.NewReader(text), int64(len(text))); err != nil {
		return fmt.Errorf("sending script %d, which has not started: %w", r.scripts, err)
	}
	return r.place(batch, authors)
}

func (r *run) upload(upload plan.Upload) error {
	content, err := upload.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	defer r.reporter.Uploading(r.host.Name, upload.Size, upload.Size)
	return r.session.Upload(r.ctx, upload.Path, &meter{Reader: content, r: r, total: upload.Size}, upload.Size)
}

// meter reports an upload's progress, and ends it at the first interrupt.
type meter struct {
	io.Reader
	r                     *run
	total, sent, reported int64
}

func (m *meter) Read(buffer []byte) (int, error) {
	if m.r.stopRequested() {
		return 0, context.Canceled
	}
	n, err := m.Reader.Read(buffer)
	if m.sent += int64(n); m.sent-m.reported >= 1<<20 {
		m.reported = m.sent
		m.r.reporter.Uploading(m.r.host.Name, m.sent, m.total)
	}
	return n, err
}

// cutShort explains a script that ended without a failing part. rest starts with
// the first step that did not report its end.
func (r *run) cutShort(rest []*step, started bool, err error, reply *remote.Reply) error {
	var setup *remote.SetupError
	first := rest[0]
	switch {
	case errors.As(err, &setup):
		return &report.Failure{
			Stage: "execute", Message: fmt.Sprintf("script %d could not be stored on the target, and has not started", r.scripts),
			Stderr: setup.Stderr, Hint: "if the disk is full or read-only, mend that, or choose another place with --remote-out-dir",
		}
	case err == nil && !started && r.halted():
		return nil
	case err == nil:
		if started {
			first.state = unknown
		}
		return first.owners[0].failure("execute", &report.Failure{
			Message: fmt.Sprintf("script %d ended unexpectedly, with status %d", r.scripts, reply.Status), Stderr: string(reply.Stderr),
		})
	case r.ctx.Err() != nil:
		first.state = unknown
		return err
	}
	// The script outlives a lost connection, and its reports do not.
	for _, s := range rest {
		s.state = unknown
	}
	return first.owners[0].failure("execute", &report.Failure{
		Message: fmt.Sprintf("the outcome is unknown: the code of this object and the following ones may or may not have run: %v", err),
		Hint:    "nothing was tried again; once the host answers, `cdist config --check` shows what is left to do",
	})
}
