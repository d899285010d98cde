package main

import (
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"cdist/internal/report"
	"cdist/internal/value"
	"cdist/stages"
)

// queryCommand is a command that the engine answers inside a run. Outside one, or
// with --host, it arrives here, and its own flags are passed on unread.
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

// collectCommand is reached only outside a run; inside one, the engine answers.
func collectCommand() *cli.Command {
	return &cli.Command{
		Name: "collect", Usage: "In a manifest, declare the objects that hosts have exported", ArgsUsage: "TYPE [--tag TAG]",
		Action: func(*cli.Context) error {
			return usagef("this declares objects for the host being configured, so it works only in a manifest; " +
				"'cdist exports list' shows which hosts have exported")
		},
	}
}

func factsCommand() *cli.Command {
	return &cli.Command{
		Name: "facts", Usage: "Print what is known about a host", ArgsUsage: "HOST [NAME]",
		Flags: slices.Concat([]cli.Flag{
			switchFlag("json", "", "Print JSON"),
			switchFlag("debug", "", "Tell on stderr which sources were tried for each fact"),
		}, hostFlags()),
		Action: withHostArgs(1, 2, func(c *cli.Context) error {
			return withHost(c, c.Args().First(), func(call hostCall) error { return printFacts(c, call) })
		}),
	}
}

// hostFlags are those of every command that reaches one host.
func hostFlags() []cli.Flag {
	return slices.Concat(siteFlags(), []cli.Flag{inventoryFlag(), outDirFlag()}, connectionFlags(), logFlags())
}

func printFacts(c *cli.Context, call hostCall) error {
	gathered, err := stages.Facts(call.ctx, call.options, call.host, call.printer)
	if err != nil {
		return err
	}
	name, fact := c.Args().Get(1), gathered.Tree()
	for _, origin := range gathered.Origins() {
		if c.Bool("debug") && (name == "" || strings.HasPrefix(strings.ToLower(name+"."), strings.ToLower(origin.Fact+"."))) {
			fmt.Fprintln(c.App.ErrWriter, report.Printable(origin.String()))
		}
	}
	if name != "" {
		var found bool
		if fact, found = gathered.Get(name); !found {
			return &report.Failure{
				Message: fmt.Sprintf("%s has no fact %q", call.host.Name, name),
				Hint:    "'cdist facts " + call.host.Name + "' lists them all",
			}
		}
	}
	text := fact.Print()
	if c.Bool("json") {
		text = string(fact.JSON()) + "\n"
	} else if fact.Kind() == value.Mapping {
		text = factLines(name, fact)
	}
	_, err = io.WriteString(terminalSafe(c.App.Writer), text)
	return err
}

// factLines lists the leaves under their dotted names, one a line.
func factLines(name string, fact value.Value) string {
	if pairs := fact.Pairs(); len(pairs) > 0 {
		lines := ""
		for _, pair := range pairs {
			if name != "" {
				pair.Key = name + "." + pair.Key
			}
			lines += factLines(pair.Key, pair.Value)
		}
		return lines
	}
	text := fact.Text()
	if fact.Kind() != value.Scalar || slices.Contains([]byte(text), '\n') {
		text = string(fact.JSON())
	}
	return name + "=" + text + "\n"
}

func shellCommand() *cli.Command {
	return &cli.Command{
		Name: "shell", Usage: "Try type calls in a shell, without applying anything",
		Flags: slices.Concat([]cli.Flag{textFlag("shell", "s", "Start `FILE` instead of $SHELL")}, siteFlags(), logFlags()),
		Action: withArgs(0, 0, withOptions(func(c *cli.Context, options stages.Options) error {
			// Ctrl-C is for the shell, which needs this process to answer its calls.
			signal.Notify(make(chan os.Signal, 1), os.Interrupt)
			return stages.Shell(c.Context, options, c.String("shell"))
		})),
	}
}
