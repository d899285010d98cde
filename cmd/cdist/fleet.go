package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"syscall"

	"github.com/urfave/cli/v2"

	"cdist/conf"
	"cdist/internal/report"
	"cdist/stages"
)

// withPrinter gives the action a printer, and has that report the action's error.
func withPrinter(c *cli.Context, settings conf.Settings, action func(report.Printer) error) error {
	var printer report.Printer
	if c.Bool("json") {
		printer = report.NewJSON(c.App.Writer, settings.Level)
	} else {
		printer = report.NewText(c.App.Writer, c.App.ErrWriter, styleOf(c, settings))
	}
	err := action(printer)
	_, reported := errors.AsType[exitStatus](err)
	if err != nil && !reported {
		printer.Abort(err)
		if _, usage := errors.AsType[usageError](err); usage {
			err = exitUsage
		} else {
			err = exitFailure
		}
	}
	// A reader may leave early, but a report cut short by a full disk is a failure.
	if writeErr := printer.Close(); writeErr != nil && !errors.Is(writeErr, syscall.EPIPE) {
		return fmt.Errorf("the run has ended, but its report is incomplete: %w", writeErr)
	}
	return err
}

// fleetWork is what a command does to its hosts, such as stages.Configure.
type fleetWork func(context.Context, stages.Options, []stages.Host, report.Reporter) ([]report.Host, error)

// runFleet runs the hosts. Beside results, the error is the run's exit status.
func runFleet(c *cli.Context, work fleetWork, options stages.Options, hosts []stages.Host, printer report.Printer) ([]report.Host, error) {
	ctx, stopped, release := watchInterrupts(c.Context, func() {
		printer.Log("", report.Warning, "interrupted; stopping after the current objects. Interrupt again to stop at once")
	})
	defer release()
	options.Stop = stopped.Done()
	results, err := work(ctx, options, hosts, printer)
	drifted := slices.ContainsFunc(results, func(host report.Host) bool { return host.Outcome() == report.HostChanged })
	switch {
	case stopped.Err() != nil:
		if err != nil {
			printer.Abort(err)
		}
		return results, exitInterrupted
	case err != nil:
		return results, err
	case len(unfinished(results)) > 0:
		return results, exitFailure
	case drifted && c.Bool("check"):
		return results, exitDrift
	}
	return results, nil
}
