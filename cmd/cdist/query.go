package main

import (
	"github.com/urfave/cli/v2"

	"cdist/stages"
)

// queryCommand is a command that the engine answers inside a run. Outside one, or
// with --host, it arrives here, and its own flags are passed on unread.
func queryCommand(name, usage, arguments string) *cli.Command {
	return &cli.Command{
		Name: name, Usage: usage, ArgsUsage: arguments,
		Flags: append([]cli.Flag{textFlag("host", "", "Answer for `HOST`")}, hostFlags()...),
		Action: withArgs(1, -1, withCall(func(c *call) error {
			if name == "fact" && c.String("host") == "" {
				return usagef("outside a manifest, name the host with --host HOST")
			}
			return c.onHost(c.String("host"), func(c hostCall) error {
				args := append([]string{name}, c.Args().Slice()...)
				status, err := stages.Query(c.ctx, c.options, c.host, c.printer, args, terminalSafe(c.App.Writer), terminalSafe(c.App.ErrWriter))
				if err == nil && status != 0 {
					return exitStatus(status)
				}
				return err
			})
		})),
	}
}
