package main

import (
	"context"

	"github.com/urfave/cli/v2"

	"cdist/conf"
	"cdist/conf/inventory"
	"cdist/internal/report"
	"cdist/stages"
)

// hostCall is a command that asks something of one host and prints the answer.
type hostCall struct {
	// ctx ends at the first interrupt.
	ctx      context.Context
	settings conf.Settings
	options  stages.Options
	host     stages.Host
	// printer writes to stderr only, since stdout is for the answer.
	printer report.Printer
}

// withHost prepares the call. An empty name stands for no host.
func withHost(c *cli.Context, name string, action func(hostCall) error) error {
	settings, err := loadSettings(c)
	if err != nil {
		return err
	}
	call := hostCall{settings: settings}
	if call.options, err = optionsFrom(c, settings); err != nil {
		return err
	}
	if name != "" {
		if call.host, err = oneHost(settings.InventoryDir, name); err != nil {
			return err
		}
	}
	style := styleOf(c, settings)
	style.ColorStdout = style.ColorStderr
	call.printer = report.NewText(c.App.ErrWriter, c.App.ErrWriter, style)
	defer call.printer.Close()
	ctx, stopped, release := watchInterrupts(c.Context, nil)
	defer release()
	call.ctx = ctx
	if err = action(call); stopped.Err() != nil {
		return exitInterrupted
	}
	return err
}

func oneHost(inventoryDir, name string) (stages.Host, error) {
	if err := checkHost(name); err != nil {
		return stages.Host{}, err
	}
	store, err := inventory.Open(inventoryDir)
	if err != nil {
		return stages.Host{}, err
	}
	entry, err := store.Find(name)
	return stages.Host{Name: name, Tags: entry.Tags, Variables: entry.Variables}, err
}

func checkHost(name string) error {
	_, err := hostNames([]inventory.Line{{Text: name}})
	return err
}

// withHostArgs is withArgs for an action whose first argument must be a host.
func withHostArgs(least, most int, action cli.ActionFunc) cli.ActionFunc {
	return withArgs(least, most, func(c *cli.Context) error {
		if err := checkHost(c.Args().First()); err != nil {
			return err
		}
		return action(c)
	})
}
