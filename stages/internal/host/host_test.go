package host_test

import (
	"context"
	"errors"
	"os"
	"testing"
	"time"

	"cdist/internal/localrun"
	"cdist/internal/purity"
	"cdist/remote"
	"cdist/stages/internal/host"
	"cdist/stages/internal/hosttest"
)

func TestMain(m *testing.M) { hosttest.Main(m) }

func TestCommandThatStallsAheadIsCutOff(t *testing.T) {
	h, _ := hosttest.Open(t, nil)
	h.Timeout = time.Second
	var inTurn *remote.Reply
	var ahead []*host.AheadCommand
	hosttest.Must(t, h.Target.Ask(func(request *host.Request) error {
		for _, code := range []string{"echo quick", "while :; do sleep 1; done", `: >"$T/ran"`} {
			ahead = append(ahead, request.RunAhead(remote.Command{Code: code}, false))
		}
		inTurn = request.Run(remote.Command{Code: "echo first"})
		return nil
	}))
	if string(inTurn.Stdout) != "first\n" || string(ahead[0].Reply.Stdout) != "quick\n" || h.Target.Facts() == nil {
		t.Error("an answer from before the stall is lost")
	}
	if _, err := os.Stat(os.Getenv("T") + "/ran"); err == nil || !ahead[1].CutOff || ahead[1].Reply != nil || ahead[2].CutOff || ahead[2].Reply != nil {
		t.Errorf("after the stall: %+v, %+v", ahead[1], ahead[2])
	}
}

func TestOnlyPureKeepsAnImpureFunctionFromStarting(t *testing.T) {
	h, _ := hosttest.Open(t, map[string]string{"functions/mark": `: >"$T/ran"`, "functions/word": "echo word"})
	for function, want := range map[string]error{"word": nil, "mark": host.ErrTooEarly} {
		err := host.OnlyPure(h.Ctx, func(ctx context.Context) error {
			_, err := h.Scripts.Run(ctx, host.Script{Script: localrun.Script{Code: "cdist call " + function + " || :"}, Purity: &purity.Verdict{Pure: true}})
			return err
		})
		if _, statErr := os.Stat(os.Getenv("T") + "/ran"); !errors.Is(err, want) || statErr == nil || h.Scripts.ImpureRuns() != 0 {
			t.Errorf("%s: got %v, want %v", function, err, want)
		}
	}
}
