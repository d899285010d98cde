package main

import (
	"github.com/urfave/cli/v2"

	"cdist/stages"
)

// These commands are answered by the engine inside a run. Outside one, or with
// --host, they arrive here, and their own flags are passed on unread.

func factCommand() *cli.Command {
	return queryCommand("fact", "Print one fact", "NAME")
}

func lookupCommand() *cli.Command {
	return queryCommand("lookup", "Look a key up in the site's data",
		"KEY [--merge first|unique|hash|deep] [--default VALUE] [--explain] [--json]")
}

func callCommand() *cli.Command {
	return queryCommand("call", "Call a function of the site or of a type", "NAME [ARGUMENT...]")
}

func renderCommand() *cli.Command {
	return queryCommand("render", "Fill in a template", "FILE")
}

func queryCommand(name, usage, arguments string) *cli.Command {
	return &cli.Command{
		Name: name, Usage: usage, ArgsUsage: arguments,
		Flags: append([]cli.Flag{textFlag("host", "", "Answer for `HOST`")}, hostFlags()...),
		Action: withArgs(1, -1, func(c *cli.Context) error {
			if name == "fact" && c.String("host") == "" {
				return usagef("outside a manifest, name the host with --host HOST")
			}
			return withHost(c, c.String("host"), func(call hostCall) error {
				args := append([]string{name}, c.Args().Slice()...)
				status, err := stages.Query(call.ctx, call.options, call.host, call.printer, args, terminalSafe(c.App.Writer), terminalSafe(c.App.ErrWriter))
				if err == nil && status != 0 {
					return exitStatus(status)
				}
				return err
			})
		}),
	}
}
