package main

import (
	"fmt"

	"github.com/urfave/cli/v2"

	"cdist/internal/report"
)

// notOffered stands in for a command of cdist 7, to say what to do instead.
func notOffered(name, instead string) *cli.Command {
	return &cli.Command{
		Name: name, Hidden: true, Usage: "Not offered", Description: instead,
		Action: func(*cli.Context) error {
			return &report.Failure{Message: "'cdist " + name + "' is not offered by this cdist", Hint: instead}
		},
	}
}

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
