package main

import (
	"context"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"cdist/internal/report"
	"cdist/internal/shell"
	"cdist/stages"
)

func runCommand() *cli.Command {
	return &cli.Command{
		Name: "run", Usage: "Run a command on hosts, and show equal outputs once", ArgsUsage: "[HOST...] -- COMMAND...",
		Flags:  slices.Concat([]cli.Flag{jsonLinesFlag(), outDirFlag()}, siteFlags(), fleetFlags(), connectionFlags(), logFlags()),
		Action: withCall(runOnHosts),
	}
}

func runOnHosts(c *call) error {
	words, command, _ := cutAtSeparator(c.Args().Slice())
	code := strings.Join(command, " ")
	if strings.TrimSpace(code) == "" {
		return usagef("no command; it follows the hosts and --, as in 'cdist run web1 -- uptime'")
	} else if len(command) > 1 {
		code = shell.Join(command...)
	}
	c.sideBySide()
	return c.runOnSelection(words,
		func(ctx context.Context, options stages.Options, hosts []stages.Host, reporter report.Reporter) ([]report.Host, error) {
			return stages.RunCommand(ctx, options, hosts, reporter, code)
		})
}

func cutAtSeparator(args []string) (before, after []string, found bool) {
	if i := slices.Index(args, "--"); i >= 0 {
		return args[:i], args[i+1:], true
	}
	return args, nil, false
}
