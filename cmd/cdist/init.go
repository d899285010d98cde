package main

import (
	"fmt"

	"github.com/urfave/cli/v2"

	"cdist/cmd/cdist/internal/scaffold"
	"cdist/internal/shell"
)

func initCommand() *cli.Command {
	return &cli.Command{
		Name:      "init",
		Usage:     "Write a starter site",
		ArgsUsage: "DIR",
		Action: withArgs(1, 1, func(c *cli.Context) error {
			dir := c.Args().First()
			if dir == "" {
				return usagef("the directory's name is empty; is a variable unset?")
			}
			if err := scaffold.Site(dir); err != nil {
				return err
			}
			fmt.Fprintf(c.App.Writer, "Wrote a starter site to %s; begin with its manifest/init.\n"+
				"Next, see what it would change on this machine:\n\n  cdist config -c %s -n @local\n", dir, shell.Quote(dir))
			return nil
		}),
	}
}
