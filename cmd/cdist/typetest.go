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
		Action: func(c *cli.Context) error {
			return withHost(c, c.String("host"), func(call hostCall) error { return testTypes(c, call) })
		},
	}
}

func testTypes(c *cli.Context, call hostCall) error {
	if !c.IsSet("conf-dir") && inSite() && writableByOthers() == "" {
		call.settings.ConfDirs = append(call.settings.ConfDirs, ".")
		call.options.ConfDirs = call.settings.ConfDirs
	}
	site, err := siteOf(call.settings)
	if err != nil {
		return err
	}
	cases, err := typetest.Find(site, c.Args().Slice())
	if err != nil {
		return err
	}
	suite := typetest.Suite{Site: site, Options: call.options, Host: call.host, Output: c.App.Writer}
	passed, err := suite.Run(call.ctx, cases)
	if err == nil && !passed {
		return exitFailure
	}
	return err
}
