package main

import (
	"github.com/urfave/cli/v2"

	"cdist/stages"
)

// These commands read the tree that a host's last run left.

func explainCommand() *cli.Command {
	return &cli.Command{
		Name: "explain", Usage: "Tell where an object and its values came from", ArgsUsage: "HOST OBJECT",
		Flags: append([]cli.Flag{outDirFlag()}, siteFlags()...),
		Action: withHostArgs(2, 2, withOptions(func(c *cli.Context, options stages.Options) error {
			return stages.Explain(options, c.Args().First(), c.Args().Get(1), terminalSafe(c.App.Writer))
		})),
	}
}

func graphCommand() *cli.Command {
	return &cli.Command{
		Name: "graph", Usage: "Print a host's objects and their dependencies as DOT", ArgsUsage: "HOST",
		Flags: append([]cli.Flag{outDirFlag()}, siteFlags()...),
		Action: withHostArgs(1, 1, withOptions(func(c *cli.Context, options stages.Options) error {
			return stages.Graph(options, c.Args().First(), terminalSafe(c.App.Writer))
		})),
	}
}
