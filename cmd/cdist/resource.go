package main

import (
	"io"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"cdist/internal/report"
	"cdist/stages"
)

func resourceCommand() *cli.Command {
	return &cli.Command{
		Name: "resource", Usage: "Print a host's records as manifest lines, or set one", ArgsUsage: "HOST TYPE [ID] [--PARAMETER VALUE...]",
		Flags: slices.Concat(
			[]cli.Flag{dryRunFlag(), switchFlag("diff", "", "Show diffs of changed files")}, selectionFlags(), rollingFlags(), hostFlags()),
		Action: withCall(runResource),
	}
}

func runResource(c *call) error {
	at := typeIndex(c)
	if at >= c.NArg() {
		return usagef("too few arguments; expected %s", c.Command.ArgsUsage)
	}
	words, typeName := c.Args().Slice()[:at], c.Args().Get(at)
	args, dryRun := takeDryRun(c.Args().Slice()[at+1:])
	selected, err := newSelection(c, words)
	if err == nil && isOneHost(c, words) {
		err = checkHost(words[0])
	}
	if err != nil {
		return err
	}
	manifest, err := stages.ResourceManifest(c.options, typeName, args)
	if err != nil {
		return hintAtMisplacedFlag(c, args, err)
	} else if manifest == "" {
		return listResources(c, words, typeName, args)
	}
	c.options.InitialManifest, c.options.Stdin = "-", strings.NewReader(manifest)
	if dryRun {
		c.options.DryRun, c.options.Diff = true, true
	}
	return c.withPrinter(func(printer report.Printer) error {
		_, err := selected.run(stages.Configure, commandLinePrinter{printer})
		return err
	})
}

// typeIndex tells where the hosts end. After a single one, the type may lack its "__".
func typeIndex(c *call) int {
	args, usual := c.Args().Slice(), 1
	if selectsByFlag(c) {
		usual = 0
	}
	at := slices.IndexFunc(args, func(word string) bool { return strings.HasPrefix(word, "__") || strings.HasPrefix(word, "-") })
	if at <= usual || args[at][0] == '-' {
		return usual
	}
	// In "web1 directory __pycache__", the last word is an id.
	if site, err := siteOf(c.settings); err == nil && !slices.Contains(site.TypeNames(), args[at]) && slices.Contains(site.TypeNames(), "__"+args[usual]) {
		return usual
	}
	return at
}

func listResources(c *call, words []string, typeName string, args []string) error {
	stdout := terminalSafe(c.App.Writer)
	if isOneHost(c, words) {
		return c.onHost(words[0], func(c hostCall) error {
			_, err := stages.Resources(c.ctx, c.options, c.host, c.printer, typeName, args, stdout)
			return err
		})
	}
	answers, err := c.inspectSelection(words, func(host stages.Inspection, w io.Writer) error {
		return host.Resources(typeName, args, w)
	})
	for _, a := range answers {
		if _, err := io.WriteString(stdout, "# "+a.host+"\n"+a.text); err != nil {
			return err
		}
	}
	return err
}

// commandLinePrinter keeps the manifest that stands for the user's words out of failures.
type commandLinePrinter struct{ report.Printer }

func (p commandLinePrinter) HostFinished(host report.Host) {
	const position = "stdin:1"
	for _, failure := range host.Failures {
		if failure.Position == position {
			failure.Position = ""
		}
		failure.Message = strings.ReplaceAll(failure.Message, "("+position+")", "(the command line)")
	}
	p.Printer.HostFinished(host)
}

// hintAtMisplacedFlag explains an error that names one of the command's own flags.
func hintAtMisplacedFlag(c *call, args []string, err error) error {
	for _, flag := range syntaxOf(c.Command, []string{"cdist", c.Command.Name}).Flags {
		for _, word := range []string{"--" + flag.Long, "-" + flag.Short} {
			if word != "-" && slices.Contains(args, word) && strings.Contains(err.Error(), "unknown parameter "+word) {
				failure := *report.AsFailure(err)
				failure.Hint = "cdist's own flags go before TYPE"
				return &failure
			}
		}
	}
	return err
}

// takeDryRun finds -n among a type's words. No type takes it as a flag or as a
// separate value. After "--" it is an id and stays, but still means a dry run.
func takeDryRun(args []string) (rest []string, dryRun bool) {
	isDryRun := func(word string) bool { return word == "-n" || word == "--dry-run" }
	end := slices.Index(args, "--")
	if end < 0 {
		end = len(args)
	}
	return append(slices.DeleteFunc(slices.Clone(args[:end]), isDryRun), args[end:]...), slices.ContainsFunc(args, isDryRun)
}
