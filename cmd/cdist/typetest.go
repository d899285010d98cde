package main

import (
	"slices"

	"github.com/urfave/cli/v2"

	"cdist/cmd/cdist/internal/typetest"
)

func typeTestCommand() *cli.Command {
	return &cli.Command{
		Name: "test", Usage: "Run the cases in types' tests/ directories", ArgsUsage: "[TYPE[/CASE]...]",
		Flags: slices.Concat(
			[]cli.Flag{textFlag("host", "", "Run them on `HOST`, which they may change at will")},
			siteFlags(), []cli.Flag{inventoryFlag()}, connectionFlags(), logFlags()),
		Action: withCall(func(c *call) error { return c.onHost(c.String("host"), testTypes) }),
	}
}

func testTypes(c hostCall) error {
	if !c.IsSet("conf-dir") && inSite() && writableByOthers() == "" {
		c.settings.ConfDirs = append(c.settings.ConfDirs, ".")
		c.options.ConfDirs = c.settings.ConfDirs
	}
	site, err := siteOf(c.settings)
	if err != nil {
		return err
	}
	cases, err := typetest.Find(site, c.Args().Slice())
	if err != nil {
		return err
	}
	suite := typetest.Suite{Site: site, Options: c.options, Host: c.host, Output: c.App.Writer}
	passed, err := suite.Run(c.ctx, cases)
	if err == nil && !passed {
		return exitFailure
	}
	return err
}
