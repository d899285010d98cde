package main

import (
	"slices"

	"github.com/urfave/cli/v2"
)

func settingsFlag() cli.Flag {
	return textFlag("config-file", "g", "Read settings from `FILE`, above all other layers")
}

func siteFlags() []cli.Flag {
	return []cli.Flag{
		repeatedFlag("conf-dir", "c", "Add the conf dir `DIR`; repeatable, and the last one wins"),
		repeatedFlag("fallback-dir", "", "Add a conf dir `DIR` that ranks below the built-in types"),
		settingsFlag(),
	}
}

func logFlags() []cli.Flag {
	level := new(verbosity)
	return []cli.Flag{
		verboseFlag{&cli.BoolFlag{Name: "verbose", Aliases: []string{"v"}, Usage: "Say more; repeatable"}, level},
		&cli.GenericFlag{Name: "log-level", Aliases: []string{"l"}, Value: level, Usage: "Set the verbosity to `N`, from -1 (errors only) to 4"},
		switchFlag("quiet", "q", "Print nothing about the run, not even its errors"),
		choiceFlag("colors", "Use colour `WHEN`: always, never or auto", "always", "never", "auto"),
	}
}

func connectionFlags() []cli.Flag {
	return []cli.Flag{
		textFlag("user", "", "Log in as `USER` where a host names none"),
		choiceFlag("become", "Become root through `TOOL`: sudo or doas", "sudo", "doas"),
		switchFlag("accept-new", "", "Record the keys of unknown hosts; changed keys are still refused"),
		switchFlag("ask-pass", "", "Ask once for a password, for the hosts that take no key"),
		textFlag("timeout", "", "Limit connecting, and each script, to `DURATION`, such as 90s"),
		switchFlag("force-ipv4", "4", "Use IPv4 only"),
		switchFlag("force-ipv6", "6", "Use IPv6 only"),
		textFlag("remote-exec", "", "Reach hosts through `COMMAND`, which acts like ssh"),
		textFlag("remote-copy", "", "Give types `COMMAND`, which acts like scp, for copying"),
		textFlag("remote-out-dir", "r", "Work in `PATH` on the target"),
	}
}

func outDirFlag() cli.Flag {
	return textFlag("out-dir", "o", "Where runs keep their trees: `DIR` instead of ~/.cdist/state")
}

func exportsDirFlag() cli.Flag {
	return textFlag("exports-dir", "", "Where exported objects are kept: `DIR` instead of ~/.cdist/exports")
}

func inventoryFlag() cli.Flag {
	return textFlag("inventory", "I", "Use the inventory in `FILE`, a directory or one of Ansible's, instead of ~/.cdist/inventory")
}

func jsonLinesFlag() cli.Flag {
	return switchFlag("json", "", "Print one JSON object a line, the last a summary")
}

func betaFlag() cli.Flag { return switchFlag("beta", "b", ignoredUsage) }

const ignoredUsage = "Accepted for cdist 7's sake; has no effect"

// hostFlags are those of every command that reaches one host.
func hostFlags() []cli.Flag {
	return slices.Concat(siteFlags(), []cli.Flag{inventoryFlag(), outDirFlag()}, connectionFlags(), logFlags())
}
