package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"cdist/conf/inventory"
	"cdist/internal/glob"
	"cdist/internal/report"
	"cdist/remote"
	"cdist/stages"
)

func selectionFlags() []cli.Flag {
	return []cli.Flag{
		repeatedFlag("file", "f", "Read more hosts from `FILE`, one a line; - is stdin"),
		switchFlag("tag", "t", "Take the arguments as inventory tags, and run hosts that have any of them"),
		switchFlag("all", "a", "With -t, run hosts that have all of the tags"),
		switchFlag("all-tagged", "A", "Run every host of the inventory"),
		excludeFlag(),
		textFlag("shard", "", "Run only slice `I/N` of the hosts, counted from 1"),
	}
}

func excludeFlag() cli.Flag {
	return repeatedFlag("exclude", "", "Leave out the hosts whose name matches `GLOB`; repeatable")
}

func rollingFlags() []cli.Flag {
	return []cli.Flag{
		optionalCountFlag("parallel", "p", fmt.Sprintf("Run up to `N` hosts side by side (without N: %d, or the CPU count if larger)", automaticHosts)),
		switchFlag("sequential", "s", "Run one host at a time"),
		textFlag("batch", "", "Roll out in groups of `N` hosts, each after the one before has finished"),
		textFlag("max-failures", "", "Start no more hosts once `N` have failed"),
	}
}

// fleetFlags are those of the commands that use runOnSelection.
func fleetFlags() []cli.Flag {
	return slices.Concat(selectionFlags(), []cli.Flag{
		inventoryFlag(), switchFlag("retry-failed", "", "Run only hosts that this site's last real run left unfinished"),
	}, rollingFlags())
}

// sideBySide is for commands that take their hosts in parallel unless told otherwise.
func (c *call) sideBySide() {
	if c.settings.Parallel == 0 && !c.IsSet("batch") {
		c.options.Parallel = parallelOf(c.Context, automatic, 0)
	}
}

// selection is the hosts that a command line asks for.
type selection struct {
	*call
	// words are the arguments that name hosts or tags.
	words []string
	slice shard
	// leftOver holds the earlier failures that a retry leaves for later, once the hosts are known.
	leftOver []string
}

func newSelection(c *call, words []string) (s *selection, err error) {
	s = &selection{call: c, words: words, slice: shard{1, 1}}
	if c.IsSet("shard") {
		if s.slice, err = parseShard(c.String("shard")); err != nil {
			return s, err
		}
	}
	if !s.namesHosts() && (c.Bool("tag") || !c.Bool("retry-failed")) {
		return s, usagef("no hosts; name them as arguments, with -f FILE or -t TAG, or give -A for the whole inventory")
	}
	return s, nil
}

func (s *selection) namesHosts() bool { return len(s.words) > 0 || selectsByFlag(s.call) }

// selectsByFlag reports whether no argument has to name a host or a tag.
func selectsByFlag(c *call) bool { return c.IsSet("file") || c.Bool("all-tagged") }

// isOneHost reports whether the words are a single host's name, with no flag that selects.
func isOneHost(c *call, words []string) bool {
	return len(words) == 1 && !slices.ContainsFunc(selectionFlags(), func(flag cli.Flag) bool { return c.IsSet(flag.Names()[0]) })
}

// hosts returns the hosts to run, and warns if there are none.
func (s *selection) hosts(store *inventory.Inventory, warn func(string)) ([]stages.Host, error) {
	names, err := selectHosts(s.call, s.words, store, warn)
	if err != nil {
		return nil, err
	}
	reason := "no host is selected"
	var earlier []string
	if s.Bool("retry-failed") {
		if earlier, err = s.failedList().read(); err != nil {
			return nil, err
		} else if len(earlier) == 0 {
			reason = "the last run with these conf dirs, manifest and shard left no host unfinished"
		}
		if !s.namesHosts() {
			names = slices.Clone(earlier)
		}
		names = slices.DeleteFunc(names, func(name string) bool { return !slices.Contains(earlier, name) })
	}
	if names, err = withoutExcluded(s.call, names, warn); err != nil {
		return nil, err
	}
	s.leftOver = slices.DeleteFunc(earlier, func(name string) bool { return slices.Contains(names, name) })
	if names = slices.DeleteFunc(names, func(name string) bool { return !s.slice.holds(name) }); len(names) == 0 {
		warn(reason + ", so there is nothing to do")
	}
	return lookUpHosts(store, names, warn)
}

// withoutExcluded applies --exclude to each name as it is, and without its user and port.
func withoutExcluded(c *call, names []string, warn func(string)) ([]string, error) {
	kept := slices.Clone(names)
	for _, pattern := range c.StringSlice("exclude") {
		if !glob.Valid(pattern) || strings.ContainsAny(pattern, ", ") {
			return nil, usagef("--exclude is %q, but must be one name or a glob such as 'web*'; repeat the flag for more", pattern)
		}
		matches := func(name string) bool {
			target, _ := remote.ParseTarget(name) // The names have been checked.
			return slices.ContainsFunc([]string{name, target.Host}, func(spelling string) bool {
				return strings.EqualFold(pattern, spelling) || glob.Match(strings.ToLower(pattern), strings.ToLower(spelling))
			})
		}
		if !slices.ContainsFunc(names, matches) {
			warn(fmt.Sprintf("--exclude %q matches none of the selected hosts", pattern))
		}
		kept = slices.DeleteFunc(kept, matches)
	}
	return kept, nil
}

// runOnSelection does the work on the hosts that the words and fleetFlags name.
func (c *call) runOnSelection(words []string, work fleetWork) error {
	selected, err := newSelection(c, words)
	if err != nil {
		return err
	} else if c.settings.InitialManifest == "-" && slices.Contains(c.StringSlice("file"), "-") {
		return usagef("the hosts and the manifest cannot both come from stdin")
	}
	return c.withPrinter(func(printer report.Printer) error {
		results, err := selected.run(work, printer)
		if results != nil && !c.options.DryRun {
			selected.recordFailures(results, printer)
		}
		return err
	})
}
