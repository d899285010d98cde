package rollback

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"strings"
	"time"

	"cdist/internal/bounded"
	"cdist/internal/journal"
	"cdist/internal/report"
	"cdist/internal/shell"
	"cdist/remote"
	"cdist/stages/internal/host"
)

//go:embed decide.sh
var decideScript string

// decision is the name that the watchdog's file has been given.
type decision string

const (
	confirmed decision = "confirmed"
	failed    decision = "failed"
	expired   decision = "expired"
)

// answer is what decide.sh prints.
type answer struct {
	decision decision
	// progress is whole, part or dead.
	progress, output string
}

// Finish confirms a run that has succeeded, and has any other undone. Unless the run
// is confirmed, or has changed nothing, the failure says what has become of the host.
func (w *Watchdog) Finish(succeeded bool) (report.Rollback, *report.Failure) {
	h := w.host
	if w.dir == "" {
		return "", nil
	}
	defer h.Timer.Phase(stage)()
	defer w.Close()
	cause := "the run has failed"
	if h.Interrupted() {
		cause = "the run was interrupted"
	}
	var got answer
	if succeeded {
		err := w.withLogin(h.Target.LogInAsDeclared, h.RollbackAfter, h.Stop, func(ctx context.Context, session *remote.Session) (err error) {
			got, err = w.decide(ctx, session, confirmed)
			return err
		})
		if err == nil {
			return w.explain(got, cause)
		}
		cause = fmt.Sprintf("no new login has succeeded within %v: %v", h.RollbackAfter, err)
		if h.Interrupted() {
			cause = "the run was interrupted before a new login had succeeded"
		}
	}
	// From here on, silence brings the same result as an answer.
	w.Close()
	got, err := w.decide(h.Ctx, h.Target.Session, failed)
	if err != nil && h.Ctx.Err() == nil {
		h.Log(report.Warning, "out of reach; waiting for its watchdog to undo the run")
		const timeToUndo = 30 * time.Second
		// The undo takes as long as it takes.
		err = w.withLogin(h.Target.OnEitherPort(), h.RollbackAfter+timeToUndo, nil, func(_ context.Context, session *remote.Session) (err error) {
			got, err = w.decide(h.Ctx, session, failed)
			return err
		})
	}
	if err != nil {
		return report.RollbackUnknown, &report.Failure{
			Stage: stage, Message: cause + "\nit is not known whether the host has been rolled back: " + err.Error(),
			Hint: fmt.Sprintf("its watchdog does that after %v without contact, unless the host has rebooted; `cdist history %s` tells", h.RollbackAfter, h.Name),
		}
	}
	return w.explain(got, cause)
}

// CheckLogin is for a step that gives up the session, and with it the watchdog.
func (w *Watchdog) CheckLogin() error {
	if w.dir == "" {
		return nil
	}
	err := w.withLogin(w.host.Target.OnEitherPort(), w.host.RollbackAfter, w.host.Stop, func(ctx context.Context, session *remote.Session) error {
		_, err := host.ReadBoot(ctx, session)
		return err
	})
	if err != nil {
		return &report.Failure{Stage: stage, Message: "no new login succeeds, so the host is not rebooted: " + err.Error()}
	}
	return nil
}

// withLogin logs in until use succeeds.
func (w *Watchdog) withLogin(logIn host.LogIn, limit time.Duration, stop <-chan struct{}, use func(context.Context, *remote.Session) error) error {
	session, err := w.host.Target.RetryLogIn(w.host.Ctx, host.Retry{LogIn: logIn, Accept: use, Limit: limit, Stop: stop})
	if err == nil {
		_ = session.Close() // Its answer is in.
	}
	return err
}

func (w *Watchdog) decide(ctx context.Context, session *remote.Session, wanted decision) (answer, error) {
	needsNew := ""
	if wanted == confirmed && w.host.Connection.RemoteExec != "" {
		needsNew = "yes"
	}
	const largestAnswer = 128 << 10
	stdout := &bounded.Buffer{Limit: largestAnswer, Policy: bounded.KeepFirst}
	stderr := &bounded.Buffer{Limit: largestAnswer, Policy: bounded.KeepFirst}
	code := w.prelude(w.dir) + fmt.Sprintf("wanted=%s needs_new_connection=%s\n%s", wanted, needsNew, shell.Compact(decideScript))
	status, err := session.Exec(ctx, code, nil, stdout, stderr)
	if err != nil {
		return answer{}, err
	}
	word, rest, _ := strings.Cut(stdout.String(), "\n")
	got := answer{decision: decision(word)}
	got.progress, got.output, _ = strings.Cut(rest, "\n")
	if got.decision != confirmed && got.progress == "" {
		return got, fmt.Errorf("status %d: %s", status, strings.TrimSpace(stderr.String()))
	}
	return got, nil
}

func (w *Watchdog) explain(got answer, cause string) (report.Rollback, *report.Failure) {
	h := w.host
	switch got.decision {
	case confirmed:
		return report.Confirmed, nil
	case expired:
		cause = fmt.Sprintf("the watchdog on the host has had no contact for %v", h.RollbackAfter)
	}
	summary, _ := journal.Summarise([]byte(got.output))
	details := cause + "\n" + cmp.Or(summary, got.output)
	failure := &report.Failure{Stage: stage}
	switch got.progress {
	case "whole":
		failure.Message = "rolled back, because " + details
		return report.RolledBack, failure
	case "part":
		failure.Message, failure.Hint = "rolled back in part, because "+details, "look at what is named; `cdist history "+h.Name+"` shows whether an undo is still to do"
		return report.RolledBackInPart, failure
	}
	failure.Message, failure.Hint = "not rolled back, as the watchdog has been ended, although "+details, "run `cdist undo "+h.Name+"`"
	return report.NotRolledBack, failure
}
