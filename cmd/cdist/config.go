package main

import (
	"slices"
	"time"

	"github.com/urfave/cli/v2"

	"cdist/stages"
)

// automaticHosts is the least that a bare -p runs side by side. Hosts mostly
// wait for the network, and a few dead ones must not take every place.
const automaticHosts = 32

func configCommand() *cli.Command {
	return &cli.Command{
		Name: "config", Usage: "Bring hosts into the state that the site declares", ArgsUsage: "[HOST...]",
		Flags: slices.Concat(runFlags(), siteFlags(), fleetFlags(), connectionFlags(), outputFlags(), logFlags(), []cli.Flag{
			betaFlag(),
			textFlag("cache-path-pattern", "C", ignoredUsage),
			switchFlag("log-server", "", ignoredUsage),
			wordFlag{
				StringFlag: &cli.StringFlag{Name: "use-archiving", Aliases: []string{"R"}, Usage: ignoredUsage},
				accepts:    func(word string) bool { return slices.Contains([]string{"tar", "tgz", "tbz2", "txz"}, word) },
			},
		}),
		Action: withCall(func(c *call) error { return c.runOnSelection(c.Args().Slice(), stages.Configure) }),
	}
}

func dryRunFlag() cli.Flag {
	return switchFlag("dry-run", "n", "Change nothing; show what would change")
}

func runFlags() []cli.Flag {
	return []cli.Flag{
		dryRunFlag(),
		switchFlag("check", "", "A dry run that exits 3 if anything would change"),
		switchFlag("keep-going", "", "After a failure, skip only the objects that depend on it"),
		switchFlag("rollback", "", "Undo a host's run if it fails, or if no new login succeeds afterwards"),
		textFlag("rollback-after", "", "Like --rollback, and allow `DURATION` for that login (default: 60s)"),
		repeatedFlag("only", "", "Apply only objects with `TAG`, and what they require; repeatable"),
		repeatedFlag("skip", "", "Leave out objects with `TAG`; repeatable"),
		textFlag("initial-manifest", "i", "Start from `FILE` instead of manifest/init; - is stdin"),
		optionalCountFlag("jobs", "j", "Run up to `N` of a host's local scripts side by side (without N: the CPU count)"),
		outDirFlag(), exportsDirFlag(),
	}
}

func outputFlags() []cli.Flag {
	return []cli.Flag{
		switchFlag("diff", "", "Show diffs of changed files, as a dry run always does"),
		jsonLinesFlag(),
		switchFlag("timings", "", "Show where each host's time and round trips went"),
		switchFlag("timestamp", "P", "Put the time before each message"),
		switchFlag("disable-saving-output-streams", "S", "Show what scripts print"),
	}
}

func rollbackAfter(c *cli.Context) (time.Duration, error) {
	limit, err := durationOf(c, "rollback-after")
	switch {
	case err != nil || limit > 0:
	case c.IsSet("rollback-after"):
		err = usagef("--rollback-after is 0, which leaves no time for a login; give a duration such as 60s")
	case c.Bool("rollback"):
		limit = time.Minute
	}
	return limit, err
}
