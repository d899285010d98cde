package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"syscall"

	"cdist/conf/inventory"
	"cdist/internal/report"
	"cdist/stages"
)

// withPrinter gives the action a printer, and has that report the action's error.
func (c *call) withPrinter(action func(report.Printer) error) error {
	var printer report.Printer
	if c.Bool("json") {
		printer = report.NewJSON(c.App.Writer, c.settings.Level)
	} else {
		printer = report.NewText(c.App.Writer, c.App.ErrWriter, c.style())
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

// run does the work on the selected hosts, if there are any. Beside results, the error
// is the run's exit status.
func (s *selection) run(work fleetWork, printer report.Printer) ([]report.Host, error) {
	warn := func(text string) { printer.Log("", report.Warning, text) }
	store, err := inventory.Open(s.settings.InventoryDir)
	if err != nil {
		return nil, err
	}
	hosts, err := s.hosts(store, warn)
	if err != nil || len(hosts) == 0 {
		return nil, err
	}
	ctx, stopped, release := watchInterrupts(s.ctx, func() {
		warn("interrupted; stopping after the current objects. Interrupt again to stop at once")
	})
	defer release()
	s.options.Stop = stopped.Done()
	results, err := work(ctx, s.options, hosts, printer)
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
		warnOfTagsAsHosts(store, unfinished(results), warn)
		return results, exitFailure
	case drifted && s.Bool("check"):
		return results, exitDrift
	}
	return results, nil
}
