package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"cdist/conf/inventory"
	"cdist/internal/report"
)

func inventoryCommand() *cli.Command {
	return &cli.Command{
		Name:  "inventory",
		Usage: "Keep a list of hosts and their tags",
		Subcommands: []*cli.Command{
			inventoryAction("list", "Print hosts with their tags", listInventory,
				switchFlag("tag", "t", "Take the arguments as tags, and list hosts that have any of them"),
				switchFlag("all", "a", "With -t, list hosts that have all of the tags"),
				switchFlag("host-only", "H", "Leave out the tags"), excludeFlag()),
			inventoryAction("add-host", "Add hosts", addHosts),
			inventoryAction("del-host", "Remove hosts", deleteHosts,
				switchFlag("all", "a", "Remove every host")),
			inventoryAction("add-tag", "Tag the named hosts, or else all", addTags, tagFlags()...),
			inventoryAction("del-tag", "Take tags from the named hosts, or else from all", deleteTags,
				append(tagFlags(), switchFlag("all", "a", "Remove every tag"))...),
		},
	}
}

func tagFlags() []cli.Flag {
	return []cli.Flag{
		repeatedFlag("taglist", "t", "The `TAGS`, separated by commas"),
		textFlag("tag-file", "T", "Read more tags from `FILE`, one a line; - is stdin"),
	}
}

// inventoryCall is one inventory command with its store open.
type inventoryCall struct {
	*call
	store *inventory.Inventory
	warn  func(string)
}

func inventoryAction(name, usage string, act func(inventoryCall) error, flags ...cli.Flag) *cli.Command {
	flags = append(flags, repeatedFlag("file", "f", "Read more arguments from `FILE`, one a line; - is stdin"), inventoryFlag(), settingsFlag())
	return &cli.Command{
		Name: name, Usage: usage, ArgsUsage: "[HOST...]",
		Flags: append(append(flags, logFlags()...), betaFlag()),
		Action: withCall(func(c *call) error {
			if c.String("tag-file") == "-" && slices.Contains(c.StringSlice("file"), "-") {
				return usagef("hosts and tags cannot both come from stdin")
			}
			store, err := inventory.Open(c.settings.InventoryDir)
			if err != nil {
				return err
			}
			printer := c.stderrPrinter()
			defer printer.Close()
			return act(inventoryCall{c, store, func(text string) { printer.Log("", report.Warning, text) }})
		}),
	}
}

// namesGiven tells no hosts from an empty list of them, which must not mean all.
func (c inventoryCall) namesGiven() bool { return c.NArg() > 0 || c.IsSet("file") }

// hosts returns the named hosts, or all if none are named.
func (c inventoryCall) hosts() ([]string, error) {
	// cdist 7 demands an argument beside del-host --all, and ignores it.
	if !c.namesGiven() || c.Command.Name == "del-host" && c.Bool("all") {
		all, err := c.store.Hosts()
		return entryNames(all), err
	}
	lines, err := listedNames(c.call, c.Args().Slice())
	if err != nil {
		return nil, err
	}
	return hostNames(lines)
}

func (c inventoryCall) tags() ([]string, error) {
	var tags []string
	for _, list := range c.StringSlice("taglist") {
		for tag := range strings.SplitSeq(list, ",") {
			if tag = strings.TrimSpace(tag); tag != "" {
				tags = append(tags, tag)
			}
		}
	}
	if !c.IsSet("tag-file") {
		if len(tags) == 0 && !c.Bool("all") {
			return nil, usagef("no tags; name them with -t or -T")
		}
		return tags, nil
	}
	lines, err := readList(c.call, c.String("tag-file"))
	return append(tags, texts(lines)...), err
}

func listInventory(c inventoryCall) error {
	lines, err := listedNames(c.call, c.Args().Slice())
	if err != nil {
		return err
	}
	hosts, err := c.store.Hosts()
	if err != nil {
		return err
	}
	if names := texts(lines); c.namesGiven() && c.Bool("tag") {
		hosts = withTags(hosts, names, c.Bool("all"), c.warn)
	} else if c.namesGiven() {
		hosts = slices.DeleteFunc(hosts, func(host inventory.Host) bool { return !slices.Contains(names, host.Name) })
	}
	kept, err := withoutExcluded(c.call, entryNames(hosts), c.warn)
	if err != nil {
		return err
	}
	var out strings.Builder
	for _, host := range hosts {
		if _, found := slices.BinarySearch(kept, host.Name); !found {
			continue
		}
		out.WriteString(host.Name)
		if !c.Bool("host-only") {
			out.WriteString(" " + report.Printable(strings.Join(host.Tags, ",")))
		}
		out.WriteString("\n")
	}
	_, err = fmt.Fprint(c.App.Writer, out.String())
	return err
}

func addHosts(c inventoryCall) error {
	if !c.namesGiven() {
		return usagef("no hosts; name them as arguments or with -f")
	}
	names, err := c.hosts()
	if err != nil {
		return err
	}
	return c.store.AddHosts(names)
}

func deleteHosts(c inventoryCall) error {
	if !c.namesGiven() && !c.Bool("all") {
		return usagef("no hosts; name them as arguments or with -f, or give --all")
	}
	names, err := c.hosts()
	if err != nil {
		return err
	}
	return c.store.DeleteHosts(names)
}

func addTags(c inventoryCall) error { return c.retag(c.store.AddTags) }

func deleteTags(c inventoryCall) error {
	return c.retag(func(hosts, tags []string) ([]string, error) {
		return c.store.DeleteTags(hosts, func(tag string) bool { return c.Bool("all") || slices.Contains(tags, tag) })
	})
}

func (c inventoryCall) retag(change func(hosts, tags []string) (unknown []string, err error)) error {
	tags, err := c.tags()
	if err != nil {
		return err
	}
	hosts, err := c.hosts()
	if err != nil {
		return err
	}
	unknown, err := change(hosts, tags)
	for _, host := range unknown {
		c.warn(host + " is not in the inventory and was skipped; add it with 'cdist inventory add-host'")
	}
	return err
}
