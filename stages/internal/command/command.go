// Package command runs a user's shell code on a host, for `cdist run`.
package command

import (
	"context"
	"errors"
	"fmt"

	"cdist/internal/report"
	"cdist/internal/shell"
	"cdist/remote"
	"cdist/stages/internal/host"
)

const stage = "run"

// Run opens the host and runs the code. A host is unreachable only if the code has not
// been sent to it.
func Run(h *host.Host, code string) report.Host {
	if err := h.Open(true); err != nil {
		return h.Result(err)
	}
	if err := greet(h); err != nil {
		result := h.Result(err)
		result.Unreachable = !result.Interrupted
		return result
	} else if h.Interrupted() {
		return h.Result(context.Canceled)
	}
	defer h.Timer.Phase(stage)()
	command := remote.Command{Code: "exec " + h.TargetShell() + " -c " + shell.Quote(code), Label: "the command"}
	if h.Streams() {
		stdout, stderr := h.Live(stage, "stdout"), h.Live(stage, "stderr")
		defer stderr.Flush()
		defer stdout.Flush()
		command.CopyStdout, command.CopyStderr = stdout, stderr
	}
	var batch remote.Batch
	reply := batch.Run(command)
	err := h.Target.Session.Do(h.Ctx, &batch)
	output := &report.Command{Stdout: h.Secrets.Mask(string(reply.Stdout)), Stderr: h.Secrets.Mask(string(reply.Stderr))}
	switch {
	case errors.Is(err, remote.ErrLost):
		err = &report.Failure{Stage: stage, Message: err.Error(), Hint: "the command may have run, in part or whole"}
	case err == nil:
		if output.Status = &reply.Status; reply.Status != 0 {
			err = &report.Failure{Stage: stage, Message: fmt.Sprintf("the command exited with status %d", reply.Status)}
		}
	}
	result := h.Result(err)
	result.Command = output
	return result
}

// greet waits for an answer of the shell, since --remote-exec shows no earlier sign of failure.
func greet(h *host.Host) error {
	if err := h.Target.AwaitSession(); err != nil {
		return err
	}
	defer h.Timer.Phase("connect")()
	var batch remote.Batch
	batch.Setup(":")
	if err := h.Target.Session.Do(h.Ctx, &batch); err != nil {
		return host.InStage("connect", err)
	}
	return nil
}
