package main

import "github.com/urfave/cli/v2"

// collectCommand is reached only outside a run; inside one, the engine answers.
func collectCommand() *cli.Command {
	return &cli.Command{
		Name: "collect", Usage: "In a manifest, declare the objects that hosts have exported", ArgsUsage: "TYPE [--tag TAG]",
		Action: func(*cli.Context) error {
			return usagef("this declares objects for the host being configured, so it works only in a manifest; " +
				"'cdist exports list' shows which hosts have exported")
		},
	}
}

// eachEntryCommand is reached only outside a run, too.
func eachEntryCommand() *cli.Command {
	return &cli.Command{
		Name: "each", Usage: "In a manifest, declare an object for each entry of a key's data", ArgsUsage: "KEY TYPE [ARGUMENT...]",
		Action: func(*cli.Context) error {
			return usagef("this declares objects for the host being configured, so it works only in a manifest; " +
				"'cdist lookup KEY --host HOST' shows the entries")
		},
	}
}
