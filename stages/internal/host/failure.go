package host

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"syscall"

	"cdist/cconfig"
	"cdist/internal/localrun"
	"cdist/internal/report"
	"cdist/internal/statedir"
	"cdist/remote"
)

// AsFailure gives a copy of an error in the form that users see, with the hint
// for its kind.
func AsFailure(err error) *report.Failure {
	failure := &report.Failure{Message: err.Error()}
	if known, ok := errors.AsType[*report.Failure](err); ok {
		*failure = *known
		if context, wrapped := strings.CutSuffix(err.Error(), known.Error()); wrapped {
			failure.Message = context + failure.Message
		}
	}
	failure.Hint = cmp.Or(failure.Hint, HintFor(err))
	return failure
}

// Result sums up work that has no objects, and has ended with err.
func (h *Host) Result(err error) report.Host {
	result := report.Host{Name: h.Name}
	switch {
	case h.Ctx.Err() != nil || errors.Is(err, context.Canceled):
		result.Interrupted = true
	case err != nil:
		result.Failures = []*report.Failure{h.Secrets.MaskFailure(AsFailure(err))}
	}
	return result
}

// InStage names the stage of a failure that has none yet.
func InStage(stage string, err error) *report.Failure {
	failure := AsFailure(err)
	failure.Stage = cmp.Or(failure.Stage, stage)
	return failure
}

// HintFor says what to do about an error, if its kind is known.
func HintFor(err error) string {
	switch {
	case errors.As(err, new(*cconfig.Conflict)):
		return "make the two agree, or remove one; to merge them, give both the same --conflicthandler"
	case errors.Is(err, statedir.ErrBusy):
		return "wait for that run to end; the lock ends with it"
	case errors.Is(err, localrun.ErrTimeout):
		return "if it needs more time, raise --timeout"
	case errors.Is(err, remote.ErrLost):
		return "run cdist again once the host answers; it examines the host anew"
	case errors.As(err, new(*remote.SetupError)):
		return "if the target's disk is full or read-only, mend that, or choose another place with --remote-out-dir"
	case errors.Is(err, syscall.EDQUOT), errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EROFS):
		return "this is on the controller: make room there, or choose other directories with -o and TMPDIR"
	}
	return ""
}
