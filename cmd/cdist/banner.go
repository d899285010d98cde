package main

import (
	"fmt"

	"github.com/urfave/cli/v2"
)

// bannerCommand keeps scripts working that greet with cdist 7's banner.
func bannerCommand() *cli.Command {
	return &cli.Command{
		Name: "banner", Hidden: true, Usage: "Print the program's name", Flags: logFlags(),
		Action: func(c *cli.Context) error {
			_, err := fmt.Fprintln(c.App.Writer, "cdist: shell manifests in, one script per host out")
			return err
		},
	}
}
