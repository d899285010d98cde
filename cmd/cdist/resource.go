package main

import (
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"cdist/internal/report"
	"cdist/stages"
)

func resourceCommand() *cli.Command {
	return &cli.Command{
		Name: "resource", Usage: "Print a host's records as manifest lines, or set one", ArgsUsage: "HOST TYPE [ID] [--PARAMETER VALUE...]",
		Flags:  append([]cli.Flag{dryRunFlag(), switchFlag("diff", "", "Show diffs of changed files")}, hostFlags()...),
		Action: withHostArgs(2, -1, runResource),
	}
}

func runResource(c *cli.Context) error {
	args, dryRun := takeDryRun(c.Args().Slice()[2:])
	var (
		asked    hostCall
		manifest string
	)
	err := withHost(c, c.Args().First(), func(call hostCall) (err error) {
		if dryRun {
			call.options.DryRun, call.options.Diff = true, true
		}
		asked = call
		manifest, err = stages.Resources(call.ctx, call.options, call.host, call.printer, c.Args().Get(1), args, terminalSafe(c.App.Writer))
		return err
	})
	if err != nil {
		return hintAtMisplacedFlag(c, args, err)
	}
	if manifest == "" {
		return nil
	}
	options := asked.options
	options.InitialManifest, options.Stdin = "-", strings.NewReader(manifest)
	return withPrinter(c, asked.settings, func(printer report.Printer) error {
		_, err := configure(c, options, []stages.Host{asked.host}, commandLinePrinter{printer})
		return err
	})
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
func hintAtMisplacedFlag(c *cli.Context, args []string, err error) error {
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
