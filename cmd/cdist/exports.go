package main

import (
	"fmt"
	"strings"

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
				Flags: flags(), Action: withArgs(0, 0, withCall(listExports)),
			},
			{
				Name: "forget", Usage: "Drop all that a host has exported", ArgsUsage: "HOST",
				Flags: flags(), Action: withHostArgs(1, 1, forgetExports),
			},
		},
	}
}

func listExports(c *call) error {
	hosts, err := stages.ExportingHosts(c.options)
	if err == nil && len(hosts) > 0 {
		_, err = fmt.Fprintln(c.App.Writer, strings.Join(hosts, "\n"))
	}
	return err
}

func forgetExports(c *call) error { return stages.ForgetExports(c.options, c.Args().First()) }
