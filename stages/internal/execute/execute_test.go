package execute

import (
	"fmt"
	"os"
	"testing"

	"cdist/internal/plan"
	"cdist/remote"
	"cdist/stages/internal/host"
	"cdist/stages/internal/hosttest"
	"cdist/stages/internal/queue"
	"cdist/stages/internal/rollback"
)

func TestFailureEndsTheScriptAndItsQuestions(t *testing.T) {
	h, c := hosttest.Open(t, map[string]string{"type/__any/singleton": ""})
	hosttest.Must(t, h.Target.Reach())
	view := hosttest.Add(t, h, c, "__any", "").View
	log := func(word string) string { return "printf '" + word + " ' >>\"$T/log\"\n" }
	var q queue.Queue
	for _, code := range []string{log("one"), "echo why >&2; exit 3", log("three")} {
		s := &queue.Step{Planned: plan.Foreign(code), Context: view}
		s.Part.Before, s.Part.OnSuccess, s.Part.OnFailure = log("before"), log("success"), log("failure")
		q.Add(s)
	}
	steps, answers := q.Take(), 0
	follow := func(request *host.Request, guard string) (func() error, error) {
		request.Run(remote.Command{Code: guard + log("question")})
		return func() error { answers++; return nil }, nil
	}
	e := New(h, rollback.New(h))
	for _, round := range []struct {
		steps []*queue.Step
		want  string
	}{
		{steps, "1 2 0, 0 answers: before one success before failure "},
		{steps[2:], "1 2 1, 1 answers: before one success before failure before three success question "},
	} {
		hosttest.Must(t, e.Run(round.steps, follow))
		logged, _ := os.ReadFile(os.Getenv("T") + "/log")
		if got := fmt.Sprintf("%d %d %d, %d answers: %s", steps[0].State, steps[1].State, steps[2].State, answers, logged); got != round.want {
			t.Errorf("\n got %s\nwant %s", got, round.want)
		}
	}
	if failure := steps[1].Failure; failure.Stderr != "why\n" || failure.Message != "the code exited with status 3" {
		t.Errorf("the failure is %+v", failure)
	}
}
