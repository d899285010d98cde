package main

import (
	"github.com/urfave/cli/v2"

	"cdist/conf/inventory"
	"cdist/internal/report"
	"cdist/stages"
)

// hostCall is a command that asks something of one host and prints the answer. Its
// ctx ends at the first interrupt.
type hostCall struct {
	*call
	host    stages.Host
	printer report.Printer
}

// onHost prepares the call. An empty name stands for no host.
func (c *call) onHost(name string, action func(hostCall) error) error {
	host, err := oneHost(c.settings.InventoryDir, name)
	if err != nil {
		return err
	}
	printer := c.stderrPrinter()
	defer printer.Close()
	ctx, stopped, release := watchInterrupts(c.ctx, nil)
	defer release()
	c.ctx = ctx
	if err = action(hostCall{c, host, printer}); stopped.Err() != nil {
		return exitInterrupted
	}
	return err
}

func oneHost(inventoryDir, name string) (stages.Host, error) {
	if name == "" {
		return stages.Host{}, nil
	} else if err := checkHost(name); err != nil {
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

// withHostArgs is withArgs for a call whose first argument must be a host.
func withHostArgs(least, most int, action func(*call) error) cli.ActionFunc {
	return withArgs(least, most, func(c *cli.Context) error {
		if err := checkHost(c.Args().First()); err != nil {
			return err
		}
		return withCall(action)(c)
	})
}
