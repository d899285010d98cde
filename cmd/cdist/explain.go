package main

import (
	"github.com/urfave/cli/v2"

	"cdist/stages"
)

func explainCommand() *cli.Command {
	return &cli.Command{
		Name: "explain", Usage: "Tell where an object and its values came from", ArgsUsage: "HOST OBJECT",
		Flags: append([]cli.Flag{outDirFlag()}, siteFlags()...),
		Action: withHostArgs(2, 2, func(c *call) error {
			return stages.Explain(c.options, c.Args().First(), c.Args().Get(1), terminalSafe(c.App.Writer))
		}),
	}
}
