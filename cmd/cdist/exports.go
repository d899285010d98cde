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
		Subcommands: []*cli.Command{
			{
				Name: "list", Usage: "Print the hosts that have exported objects",
				Flags: flags(), Action: withArgs(0, 0, withOptions(listExports)),
			},
			{
				Name: "forget", Usage: "Drop all that a host has exported", ArgsUsage: "HOST",
				Flags: flags(), Action: withHostArgs(1, 1, withOptions(forgetExports)),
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
