package main

import "github.com/urfave/cli/v2"

// commands lists every command, in the order of the help.
func commands() []*cli.Command {
	return []*cli.Command{
		configCommand(),
		runCommand(),
		historyCommand(),
		undoCommand(),
		initCommand(),
		typeCommand(),
		lintCommand(),
		infoCommand(),
		inventoryCommand(),
		resourceCommand(),
		factsCommand(),
		queryCommand("fact", "Print one fact", "NAME"),
		queryCommand("lookup", "Look a key up in the site's data",
			"KEY [--merge first|unique|hash|deep] [--default VALUE] [--keys] [--explain] [--json]"),
		queryCommand("call", "Call a function of the site or of a type", "NAME [ARGUMENT...]"),
		queryCommand("render", "Fill in a template", "FILE|-"),
		secretCommand(),
		manifestCommand("each", "In a manifest, declare an object for each entry of a key's data", "KEY TYPE [ARGUMENT...]",
			"'cdist lookup KEY --host HOST' shows the entries"),
		manifestCommand("collect", "In a manifest, declare the objects that hosts have exported", "TYPE [--tag TAG]",
			"'cdist exports list' shows which hosts have exported"),
		exportsCommand(),
		explainCommand(),
		graphCommand(),
		bucketCommand(),
		shellCommand(),
		completionCommand(),
		manCommand(),
		helpCommand(),
		versionCommand(),
		candidatesCommand(),
		bannerCommand(),
		notOffered("install", "Install the system with its own installer or an image, then run 'cdist config'."),
		notOffered("preos", "Boot the machine from a live image that runs sshd, then run 'cdist config'."),
		notOffered("scan", "Name hosts as arguments, in a file (-f) or in the inventory."),
	}
}

// rootCommand describes the program itself, for the help and the manual page.
func rootCommand(commands []*cli.Command) *cli.Command {
	return &cli.Command{
		Name:        "cdist",
		Usage:       "Configure hosts from shell manifests, over SSH",
		Flags:       []cli.Flag{switchFlag("version", "V", "Print the version")},
		Subcommands: commands,
	}
}
