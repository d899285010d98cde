package main

import (
	"fmt"
	"io"
	"time"

	"github.com/urfave/cli/v2"

	"cdist/internal/journal"
	"cdist/internal/report"
	"cdist/remote"
	"cdist/stages"
)

func historyCommand() *cli.Command {
	return &cli.Command{
		Name: "history", Usage: "List the last runs that changed a host", ArgsUsage: "HOST",
		Flags: hostFlags(), Action: withHostArgs(1, 1, showHistory),
	}
}

func showHistory(c *call) error {
	c.options.DryRun = true
	return c.onHost(c.Args().First(), func(c hostCall) error {
		return stages.WithTarget(c.ctx, c.options, c.host, func(session *remote.Session, _, stateDir string) error {
			runs, err := journal.Runs(c.ctx, session, stateDir)
			if err == nil && len(runs) == 0 {
				c.printer.Log(c.host.Name, report.Warning, "the journal has no run")
			}
			for i := 0; i < len(runs) && err == nil; i++ {
				_, err = io.WriteString(c.App.Writer, describeRun(runs[i]))
			}
			return err
		})
	})
}

func describeRun(run journal.Run) string {
	text := fmt.Sprintf("run %d  %s  %s", run.Number, run.Time.Format(time.DateTime), spellPath(run.Operator))
	if run.Undone {
		text += "  (undone)"
	}
	notes := map[string]string{}
	for _, entry := range run.Entries {
		if entry.Verb == journal.Lasting {
			notes[entry.Objects[0]] = " [cannot be undone]"
		}
	}
	for _, name := range run.Objects() {
		text += "\n    " + spellPath(name) + notes[name]
	}
	return text + "\n"
}
