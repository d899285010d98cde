package main

import (
	"os"
	"os/signal"
	"slices"

	"github.com/urfave/cli/v2"

	"cdist/stages"
)

func shellCommand() *cli.Command {
	return &cli.Command{
		Name: "shell", Usage: "Try type calls in a shell, without applying anything",
		Flags: slices.Concat([]cli.Flag{textFlag("shell", "s", "Start `FILE` instead of $SHELL")}, siteFlags(), logFlags()),
		Action: withArgs(0, 0, withCall(func(c *call) error {
			// Ctrl-C is for the shell, which needs this process to answer its calls.
			signal.Notify(make(chan os.Signal, 1), os.Interrupt)
			return stages.Shell(c.ctx, c.options, c.String("shell"))
		})),
	}
}
