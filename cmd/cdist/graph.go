package main

import (
	"github.com/urfave/cli/v2"

	"cdist/stages"
)

func graphCommand() *cli.Command {
	return &cli.Command{
		Name: "graph", Usage: "Print a host's objects and their dependencies as DOT", ArgsUsage: "HOST",
		Flags: append([]cli.Flag{outDirFlag()}, siteFlags()...),
		Action: withHostArgs(1, 1, func(c *call) error {
			return stages.Graph(c.options, c.Args().First(), terminalSafe(c.App.Writer))
		}),
	}
}
