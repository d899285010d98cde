package main

import (
	"fmt"
	"runtime"
	"slices"
	"time"

	"github.com/urfave/cli/v2"

	"cdist/conf"
	"cdist/conf/inventory"
	"cdist/internal/report"
	"cdist/stages"
)

// automaticHosts is the least that a bare -p runs side by side. Hosts mostly
// wait for the network, and a few dead ones must not take every place.
const automaticHosts = 32

func configCommand() *cli.Command {
	return &cli.Command{
		Name: "config", Usage: "Bring hosts into the state that the site declares", ArgsUsage: "[HOST...]",
		Flags: slices.Concat(runFlags(), siteFlags(), selectionFlags(), connectionFlags(), outputFlags(), logFlags(), []cli.Flag{
			betaFlag(),
			textFlag("cache-path-pattern", "C", ignoredUsage),
			switchFlag("log-server", "", ignoredUsage),
			wordFlag{
				StringFlag: &cli.StringFlag{Name: "use-archiving", Aliases: []string{"R"}, Usage: ignoredUsage},
				accepts:    func(word string) bool { return slices.Contains([]string{"tar", "tgz", "tbz2", "txz"}, word) },
			},
		}),
		Action: withSettings(func(c *cli.Context, settings conf.Settings) error {
			return runOnSelection(c, settings, stages.Configure)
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

func selectionFlags() []cli.Flag {
	return []cli.Flag{
		repeatedFlag("file", "f", "Read more hosts from `FILE`, one a line; - is stdin"),
		switchFlag("tag", "t", "Take the arguments as inventory tags, and run hosts that have any of them"),
		switchFlag("all", "a", "With -t, run hosts that have all of the tags"),
		switchFlag("all-tagged", "A", "Run every host of the inventory"),
		inventoryFlag(),
		switchFlag("retry-failed", "", "Run only hosts that this site's last real run left unfinished"),
		textFlag("shard", "", "Run only slice `I/N` of the hosts, counted from 1"),
		optionalCountFlag("parallel", "p", fmt.Sprintf("Run up to `N` hosts side by side (without N: %d, or the CPU count if larger)", automaticHosts)),
		switchFlag("sequential", "s", "Run one host at a time (the default)"),
		textFlag("batch", "", "Roll out in groups of `N` hosts, each after the one before has finished"),
		textFlag("max-failures", "", "Start no more hosts once `N` have failed"),
	}
}

func outputFlags() []cli.Flag {
	return []cli.Flag{
		switchFlag("diff", "", "Show diffs of changed files, as a dry run always does"),
		switchFlag("json", "", "Print one JSON object a line, the last a summary"),
		switchFlag("timings", "", "Show where each host's time and round trips went"),
		switchFlag("timestamp", "P", "Put the time before each message"),
		switchFlag("disable-saving-output-streams", "S", "Show what scripts print"),
	}
}

// runOnSelection does the work on the hosts that selectionFlags name.
func runOnSelection(c *cli.Context, settings conf.Settings, work fleetWork) error {
	options, err := configOptions(c, settings)
	if err != nil {
		return err
	}
	slice := shard{1, 1}
	if c.IsSet("shard") {
		if slice, err = parseShard(c.String("shard")); err != nil {
			return err
		}
	}
	switch {
	case !namesGiven(c) && !c.Bool("all-tagged") && (c.Bool("tag") || !c.Bool("retry-failed")):
		return usagef("no hosts; name them as arguments, with -f FILE or -t TAG, or give -A for the whole inventory")
	case settings.InitialManifest == "-" && slices.Contains(c.StringSlice("file"), "-"):
		return usagef("the hosts and the manifest cannot both come from stdin")
	}
	failed := failedListOf(c.Command.Name, settings, slice)
	return withPrinter(c, settings, func(printer report.Printer) error {
		hosts, leftOver, err := configHosts(c, settings, slice, failed, printer)
		if err != nil {
			return err
		}
		if len(hosts) == 0 {
			reason := "no host is selected"
			if c.Bool("retry-failed") && len(leftOver) == 0 {
				reason = "the last run with these conf dirs, manifest and shard left no host unfinished"
			}
			printer.Log("", report.Warning, reason+", so there is nothing to do")
			return nil
		}
		results, err := runFleet(c, work, options, hosts, printer)
		if results != nil && !options.DryRun {
			recordFailures(failed, leftOver, results, printer)
		}
		return err
	})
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

// configHosts returns the hosts to run, and the earlier failures that a retry
// leaves for later.
func configHosts(c *cli.Context, settings conf.Settings, slice shard, failed failedList, printer report.Printer) (hosts []stages.Host, leftOver []string, err error) {
	store, err := inventory.Open(settings.InventoryDir)
	if err != nil {
		return nil, nil, err
	}
	warn := func(text string) { printer.Log("", report.Warning, text) }
	names, err := selectHosts(c, store, warn)
	if err != nil {
		return nil, nil, err
	}
	if c.Bool("retry-failed") {
		earlier, err := failed.read()
		if err != nil {
			return nil, nil, err
		}
		if !namesGiven(c) && !c.Bool("all-tagged") {
			names = slices.Clone(earlier)
		}
		names = slices.DeleteFunc(names, func(name string) bool { return !slices.Contains(earlier, name) })
		leftOver = slices.DeleteFunc(earlier, func(name string) bool { return slices.Contains(names, name) })
	}
	hosts, err = lookUpTags(store, slices.DeleteFunc(names, func(name string) bool { return !slice.holds(name) }), warn)
	return hosts, leftOver, err
}
