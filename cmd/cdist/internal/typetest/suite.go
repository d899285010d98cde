package typetest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"cdist/conf"
	"cdist/internal/mask"
	"cdist/internal/report"
	"cdist/remote"
	"cdist/stages"
)

// Suite runs cases, one after the other. It leaves the user's trees and exports alone.
type Suite struct {
	Site    *conf.Site
	Options stages.Options
	// Host may be changed at will. Without a name, it is this machine, behind a fence.
	Host stages.Host
	// Output gets a line for each case, what went wrong, and a summary.
	Output io.Writer

	fenced bool
	// local is a directory on the controller.
	local   string
	scratch *scratch
}

// Run reports whether no case has failed. Its error is not about any one of them.
func (s *Suite) Run(ctx context.Context, cases []Case) (passed bool, err error) {
	if s.local, err = os.MkdirTemp("", "cdist-test-runs."); err != nil {
		return false, err
	}
	defer os.RemoveAll(s.local)
	s.Options.OutDir, s.Options.Stdin = filepath.Join(s.local, "state"), nil
	if s.fenced = s.Host.Name == ""; s.fenced {
		s.Host.Name, s.Options.Connection, s.Options.RemoteOutDir = "@local", remote.Options{}, filepath.Join(s.local, "target")
	}
	looking := s.Options
	looking.DryRun = true
	err = stages.WithTarget(ctx, looking, s.Host, func(session *remote.Session, _, _ string) (err error) {
		if s.scratch, err = newScratch(ctx, session); err != nil {
			return err
		}
		passed, err = s.runAll(ctx, cases)
		return errors.Join(err, s.scratch.remove(context.WithoutCancel(ctx)))
	})
	return passed, err
}

func (s *Suite) runAll(ctx context.Context, cases []Case) (bool, error) {
	counts := map[string]int{}
	for i, c := range cases {
		if s.fenced && c.has("needs-host") {
			counts["skipped"]++
			s.print("skip  " + c.name + " (needs --host)\n")
			continue
		}
		t := trial{Suite: s, Case: c, number: strconv.Itoa(i)}
		switch err := t.run(ctx); {
		case ctx.Err() != nil:
			return false, ctx.Err()
		case err != nil:
			counts["failed"]++
			s.print("FAIL  " + c.name + "\n    " + strings.ReplaceAll(strings.TrimSuffix(err.Error(), "\n"), "\n", "\n    ") + "\n")
		default:
			counts["passed"]++
			s.print("ok    " + c.name + "\n")
		}
	}
	summary := fmt.Sprint(counts["passed"], " passed")
	for _, word := range []string{"failed", "skipped"} {
		if counts[word] > 0 {
			summary += fmt.Sprintf(", %d %s", counts[word], word)
		}
	}
	s.print(summary + "\n")
	return counts["failed"] == 0, nil
}

// print hides the secrets that a case has taken from the site's data.
func (s *Suite) print(text string) {
	if s.Options.LogLevel < report.Off {
		fmt.Fprint(s.Output, report.Printable(new(mask.Set).Mask(text)))
	}
}
