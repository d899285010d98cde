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
				Flags:       flags(), Action: listExports,
			},
			{
				Name: "forget", Usage: "Drop all that a host has exported", ArgsUsage: "HOST",
				Description: "Example:\n  cdist exports forget web9",
				Flags:       flags(), Action: forgetExports,
			},
		},
	}
}

func listExports(c *cli.Context) error {
	if err := wantArgs(c, 0, 0); err != nil {
		return err
	}
	options, err := loadOptions(c)
	if err != nil {
		return err
	}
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

func forgetExports(c *cli.Context) error {
	if err := hostArguments(c, 1, 1); err != nil {
		return err
	}
	options, err := loadOptions(c)
	if err != nil {
		return err
	}
	return stages.ForgetExports(options, c.Args().First())
}
