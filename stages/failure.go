package stages

import (
	"cmp"
	"errors"
	"strings"
	"syscall"

	"cdist/cconfig"
	"cdist/internal/localrun"
	"cdist/internal/report"
	"cdist/internal/statedir"
	"cdist/remote"
)

// asFailure gives an error the form that users see, with the hint for its kind.
func asFailure(err error) *report.Failure {
	failure := &report.Failure{Message: err.Error()}
	var known *report.Failure
	if errors.As(err, &known) {
		*failure = *known
		if context, wrapped := strings.CutSuffix(err.Error(), known.Error()); wrapped {
			failure.Message = context + failure.Message
		}
	}
	failure.Hint = cmp.Or(failure.Hint, hintFor(err))
	return failure
}

func hintFor(err error) string {
	var conflict *cconfig.Conflict
	switch {
	case errors.As(err, &conflict):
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

// failure names the object, and where it was declared unless err knows better.
func (n *node) failure(stage string, err error) *report.Failure {
	failure := asFailure(err)
	failure.Object = cmp.Or(failure.Object, n.Name.String())
	failure.Stage = cmp.Or(failure.Stage, stage)
	if len(n.Declarations) == 0 {
		return failure
	}
	first := n.Declarations[0]
	if failure.Position != "" && failure.Position != first.Position.String() || first.Declarer != nil {
		failure.Message += "\ndeclared as " + first.Path().String()
	}
	failure.Position = cmp.Or(failure.Position, first.Position.String())
	return failure
}
