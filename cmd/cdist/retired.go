package main

import (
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
