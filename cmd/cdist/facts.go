package main

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"cdist/internal/report"
	"cdist/internal/value"
	"cdist/stages"
)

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
