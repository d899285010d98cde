package main

import (
	"fmt"

	"github.com/urfave/cli/v2"

	"cdist/stages"
)

func exportsCommand() *cli.Command {
	flags := func() []cli.Flag { return append([]cli.Flag{exportsDirFlag()}, siteFlags()...) }
	return &cli.Command{
		Name: "exports", Usage: "List or forget the hosts that have exported objects",
		Description: `A host's exports last until its next real run, so those of a retired host stay until
they are forgotten.

Examples:
  cdist exports list
  cdist exports forget web9`,
		Subcommands: []*cli.Command{
			{
				Name: "list", Usage: "Print the hosts that have exported objects",
				Description: "Example:\n  cdist exports list --exports-dir /srv/exports",
				Flags:       flags(), Action: withArgs(0, 0, withOptions(listExports)),
			},
			{
				Name: "forget", Usage: "Drop all that a host has exported", ArgsUsage: "HOST",
				Description: "Example:\n  cdist exports forget web9",
				Flags:       flags(), Action: withHostArgs(1, 1, withOptions(forgetExports)),
			},
		},
	}
}

func listExports(c *cli.Context, options stages.Options) error {
	hosts, err := stages.ExportingHosts(options)
	if err != nil {
		return err
	}
	for _, host := range hosts {
		if _, err := fmt.Fprintln(c.App.Writer, host); err != nil {
			return err
		}
	}
	return nil
}

func forgetExports(c *cli.Context, options stages.Options) error {
	return stages.ForgetExports(options, c.Args().First())
}
