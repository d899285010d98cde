package main

import (
	"slices"

	"github.com/urfave/cli/v2"

	"cdist/stages"
)

func undoCommand() *cli.Command {
	return &cli.Command{
		Name: "undo", Usage: "Take back the last run that changed each host", ArgsUsage: "[HOST...]",
		Flags: slices.Concat(
			[]cli.Flag{dryRunFlag(), jsonLinesFlag(), outDirFlag()},
			siteFlags(), fleetFlags(), connectionFlags(), logFlags()),
		Action: withCall(func(c *call) error { return c.runOnSelection(c.Args().Slice(), stages.Undo) }),
	}
}
