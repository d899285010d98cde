package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"cdist/conf/facts"
	"cdist/internal/report"
	"cdist/internal/value"
	"cdist/stages"
)

func factsCommand() *cli.Command {
	return &cli.Command{
		Name: "facts", Usage: "Print what is known about hosts", ArgsUsage: "HOST [NAME]",
		Flags: slices.Concat([]cli.Flag{
			switchFlag("json", "", "Print JSON"),
			switchFlag("debug", "", "Tell on stderr which sources were tried for each fact"),
		}, selectionFlags(), rollingFlags(), hostFlags()),
		Action: withCall(showFacts),
	}
}

func showFacts(c *call) error {
	words, names, separated := cutAtSeparator(c.Args().Slice())
	if !separated || len(words) == 0 {
		words = slices.Concat(words, names)
		count := min(len(words), 1)
		if selectsByFlag(c) {
			count = 0
		}
		words, names = words[:count], words[count:]
	}
	name := strings.Join(names, "")
	switch {
	case len(names) > 1:
		return usagef("unexpected argument %q; several hosts or tags end with --, as in 'cdist facts web1 web2 -- os.family'", names[1])
	case len(words) == 0 && !selectsByFlag(c):
		return usagef("too few arguments; expected %s", c.Command.ArgsUsage)
	case !isOneHost(c, words):
		return showFactsOfSelection(c, words, name)
	}
	if err := checkHost(words[0]); err != nil {
		return err
	}
	return c.onHost(words[0], func(one hostCall) error {
		gathered, err := stages.Facts(c.ctx, c.options, one.host, one.printer)
		if err != nil {
			return err
		}
		return printFacts(c, terminalSafe(c.App.Writer), one.host.Name, gathered, name)
	})
}

// showFactsOfSelection starts each line with its host, or prints one JSON map by host.
func showFactsOfSelection(c *call, words []string, name string) error {
	if c.Bool("debug") {
		return usagef("--debug takes a single host")
	}
	answers, err := c.inspectSelection(words, func(host stages.Inspection, w io.Writer) error {
		return printFacts(c, w, host.Name(), host.Facts(), name)
	})
	if err != nil && len(answers) == 0 {
		return err
	}
	var lines []string
	for _, a := range answers {
		if c.Bool("json") {
			lines = append(lines, string(value.String(a.host).JSON())+":"+strings.TrimSpace(a.text))
			continue
		}
		for line := range strings.Lines(a.text) {
			lines = append(lines, a.host+": "+line)
		}
	}
	text := strings.Join(lines, "")
	if c.Bool("json") {
		text = "{" + strings.Join(lines, ",") + "}\n"
	}
	_, writeErr := io.WriteString(terminalSafe(c.App.Writer), text)
	return cmp.Or(writeErr, err)
}

func printFacts(c *call, w io.Writer, host string, gathered *facts.Facts, name string) error {
	fact := gathered.Tree()
	for _, origin := range gathered.Origins() {
		if c.Bool("debug") && (name == "" || strings.HasPrefix(strings.ToLower(name+"."), strings.ToLower(origin.Fact+"."))) {
			fmt.Fprintln(c.App.ErrWriter, report.Printable(origin.String()))
		}
	}
	if name != "" {
		var found bool
		if fact, found = gathered.Get(name); !found {
			return &report.Failure{
				Message: fmt.Sprintf("%s has no fact %q", host, name),
				Hint:    "'cdist facts " + host + "' lists them all",
			}
		}
	}
	text := fact.Print()
	if c.Bool("json") {
		text = string(fact.JSON()) + "\n"
	} else if fact.Kind() == value.Mapping {
		text = factLines(name, fact)
	}
	_, err := io.WriteString(w, text)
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
