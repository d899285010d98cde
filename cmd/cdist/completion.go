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
		Description: `It completes commands, flags, hosts, tags, types and their parameters. Hosts come from
the inventory, ~/.ssh/config and earlier runs.

Examples:
  source <(cdist completion bash)    # in ~/.bashrc
  source <(cdist completion zsh)     # in ~/.zshrc, after compinit
  cdist completion fish >~/.config/fish/completions/cdist.fish`,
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
