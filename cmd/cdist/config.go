package main

import (
	"runtime"
	"slices"
	"time"

	"github.com/urfave/cli/v2"

	"cdist/conf"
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
		Action: withSettings(func(c *cli.Context, settings conf.Settings) error {
			return runOnSelection(c, settings, c.Args().Slice(), stages.Configure)
		}),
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

func configOptions(c *cli.Context, settings conf.Settings) (stages.Options, error) {
	o, err := optionsFrom(c, settings)
	if err != nil {
		return o, err
	}
	if c.Bool("check") {
		o.DryRun, o.Diff = true, true
	}
	o.KeepGoing, o.Only, o.Skip = c.Bool("keep-going"), c.StringSlice("only"), c.StringSlice("skip")
	if o.RollbackAfter, err = rollbackAfter(c); err != nil {
		return o, err
	}
	if o.Batch, err = countOf(c, "batch", 0); err != nil {
		return o, err
	}
	if o.MaxFailures, err = countOf(c, "max-failures", 0); err != nil {
		return o, err
	}
	switch {
	case c.Bool("sequential"):
		o.Parallel = 1
	case settings.Parallel == automatic:
		o.Parallel = max(automaticHosts, runtime.NumCPU())
	case settings.Parallel == 0:
		o.Parallel = max(o.Batch, 1)
	default:
		o.Parallel = settings.Parallel
	}
	return o, nil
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
