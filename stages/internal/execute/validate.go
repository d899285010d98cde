package execute

import (
	"cmp"

	"cdist/internal/journal"
	"cdist/internal/report"
	"cdist/remote"
	"cdist/stages/internal/queue"
)

// invalidStatus is how the code of an object with the role "validate" says that the
// check has failed. It is EX_CONFIG of sysexits.h.
const invalidStatus = 78

// putBack fails a step whose check has failed, and takes back what has notified it.
// It is never retried, as it would then succeed with the old files.
func (e *Executor) putBack(s *queue.Step) error {
	h, v := e.host, s.Validation
	failure := &report.Failure{Stage: "validate", Message: "--" + v.Attribute + " has failed", Stderr: cmp.Or(string(s.Stderr), string(s.Stdout))}
	s.End(queue.Failed, failure)
	var batch remote.Batch
	// The service was left alone, so an undo or a rollback must not restart it.
	for i := range s.Owners {
		batch.Run(remote.Command{Code: journal.VoidCode(h.Target.Journal.Dir, entryID(s, i)), Label: "updating the journal"})
	}
	if len(v.Notifiers) == 0 {
		failure.Message += "; no change of this run has notified it, so there is nothing to put back"
		failure.Hint = "mend the configuration before the next reboot; if an earlier run has written it, see `cdist history " + h.Name + "` and `cdist undo`"
		return h.Target.Session.Do(h.Ctx, &batch)
	}
	reply := batch.Run(remote.Command{Code: journal.UndoCode(h.Target.Journal.Dir, v.Notifiers...), Label: "putting changes back", Unlimited: true})
	err := h.Target.Session.Do(h.Ctx, &batch)
	summary, whole := journal.Summarise(reply.Stdout)
	if whole = whole && err == nil && reply.Status == 0; !whole {
		failure.Message += ", and not all that has notified it could be put back\n" + summary + string(reply.Stderr)
		failure.Hint = "mend the configuration on the host before the next reboot"
		return err
	}
	failure.Message += ", so what has notified it is put back\n" + summary
	return e.writeNotes(v.OnPutBack)
}
