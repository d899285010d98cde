package main

import (
	"github.com/urfave/cli/v2"

	"cdist/stages"
)

func explainCommand() *cli.Command {
	return &cli.Command{
		Name: "explain", Usage: "Tell where an object and its values came from", ArgsUsage: "HOST OBJECT",
		Description: `This reads the tree that the host's last run left, and does not contact the host.

Example:
  cdist explain web1 __file/etc/motd`,
		Flags: append([]cli.Flag{outDirFlag()}, siteFlags()...),
		Action: withHostArgs(2, 2, withOptions(func(c *cli.Context, options stages.Options) error {
			return stages.Explain(options, c.Args().First(), c.Args().Get(1), terminalSafe(c.App.Writer))
		})),
	}
}
