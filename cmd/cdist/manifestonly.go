package main

import "github.com/urfave/cli/v2"

// manifestCommand is reached only outside a run; inside one, the engine answers.
func manifestCommand(name, usage, arguments, instead string) *cli.Command {
	return &cli.Command{
		Name: name, Usage: usage, ArgsUsage: arguments,
		Action: func(*cli.Context) error {
			return usagef("this declares objects for the host being configured, so it works only in a manifest; %s", instead)
		},
	}
}
