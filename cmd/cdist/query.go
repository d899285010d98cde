package main

import (
	"github.com/urfave/cli/v2"

	"cdist/stages"
)

// These commands are answered by the engine inside a run. Outside one, or with
// --host, they arrive here, and their own flags are passed on unread.

func factCommand() *cli.Command {
	return queryCommand("fact", "Print one fact", "NAME", `Examples:
  cdist fact os.family                # in a manifest
  cdist fact os.family --host web1`)
}

func lookupCommand() *cli.Command {
	return queryCommand("lookup", "Look a key up in the site's data",
		"KEY [--merge first|unique|hash|deep] [--default VALUE] [--explain] [--json]",
		`A deep merge also takes --knock-out-prefix TEXT, --sort-merged-arrays and --merge-hash-arrays.

Examples:
  cdist lookup ntp::servers --merge unique    # in a manifest
  cdist lookup ntp::servers --explain -c site --host web1`)
}

func callCommand() *cli.Command {
	return queryCommand("call", "Call a function of the site or of a type", "NAME [ARGUMENT...]", `Examples:
  cdist call vhost_name shop 443    # in a manifest; runs functions/vhost_name
  cdist call vhost_name shop 443 -c site --host web1`)
}

func renderCommand() *cli.Command {
	return queryCommand("render", "Fill in a template", "FILE", `Examples:
  cdist render "$__files/motd.tmpl" | __file /etc/motd --source -    # in a manifest
  cdist render site/files/motd.tmpl -c site --host web1`)
}

func queryCommand(name, usage, arguments, examples string) *cli.Command {
	return &cli.Command{
		Name: name, Usage: usage, ArgsUsage: arguments,
		Description: "In a manifest or a type's script, this concerns the host being configured. Elsewhere,\n" +
			"--host names a host whose facts are gathered first; without it there are no facts.\n\n" + examples,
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
