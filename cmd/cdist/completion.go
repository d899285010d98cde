package main

import (
	"embed"

	"github.com/urfave/cli/v2"
)

//go:embed completion
var completionScripts embed.FS

func completionShells() []string { return []string{"bash", "zsh", "fish"} }

func completionCommand() *cli.Command {
	return &cli.Command{
		Name: "completion", Usage: "Print the completion script for bash, zsh or fish", ArgsUsage: "SHELL",
		Action: withArgs(1, 1, func(c *cli.Context) error {
			script, err := completionScripts.ReadFile("completion/cdist." + c.Args().First())
			if err != nil {
				return unknownWord("shell", c.Args().First(), completionShells())
			}
			_, err = c.App.Writer.Write(script)
			return err
		}),
	}
}
