package main

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/urfave/cli/v2"

	"cdist/cmd/cdist/internal/scaffold"
	"cdist/cmd/cdist/internal/typedoc"
	"cdist/conf"
	"cdist/conf/facts"
	"cdist/internal/glob"
	"cdist/internal/shell"
	"cdist/types"
)

func typeCommand() *cli.Command {
	return &cli.Command{
		Name:  "type",
		Usage: "List types, read their manuals, or start a new one",
		Subcommands: []*cli.Command{
			{Name: "list", Usage: "List all types, each with its summary", Flags: siteFlags(), Action: withArgs(0, 0, listTypes)},
			{Name: "show", Usage: "Print a type's manual and parameters", ArgsUsage: "TYPE", Flags: siteFlags(), Action: withArgs(1, 1, showType)},
			{
				Name: "new", Usage: "Write a working skeleton of a type", ArgsUsage: "NAME",
				Flags: append(siteFlags(),
					switchFlag("provider", "", "Get the target's records from commands, and let cdist compare them"),
					switchFlag("mapper", "", "Get the target's records from a file, and let cdist compare them")),
				Action: withArgs(1, 1, newType),
			},
		},
	}
}

func listTypes(c *cli.Context) error {
	site, err := openSite(c)
	if err != nil {
		return err
	}
	library := types.NewLibrary(site)
	table := tabwriter.NewWriter(c.App.Writer, 0, 0, 2, ' ', 0)
	var failures error
	for _, name := range library.Names() {
		summary := "(broken)"
		t, err := library.Load(name)
		if err == nil {
			summary, err = typedoc.Summary(t)
		}
		failures = errors.Join(failures, err)
		fmt.Fprintf(table, "%s\t%s\n", name, summary)
	}
	return errors.Join(table.Flush(), failures)
}

func showType(c *cli.Context) error {
	site, err := openSite(c)
	if err != nil {
		return err
	}
	name := c.Args().First()
	if !strings.HasPrefix(name, "__") {
		name = "__" + name
	}
	t, err := types.NewLibrary(site).Load(name)
	if err != nil {
		return err
	}
	page, err := typedoc.Text(t)
	if err == nil {
		_, err = fmt.Fprint(c.App.Writer, page)
	}
	return err
}

func newType(c *cli.Context) error {
	name, err := scaffold.TypeName(c.Args().First())
	if err != nil {
		return usagef("%v", err)
	}
	style := scaffold.Script
	switch {
	case c.Bool("provider") && c.Bool("mapper"):
		return usagef("--provider and --mapper exclude each other")
	case c.Bool("provider"):
		style = scaffold.Provider
	case c.Bool("mapper"):
		style = scaffold.Mapper
	}
	settings, err := loadSettings(c)
	if err != nil {
		return err
	}
	confDir := settings.Home
	if !c.IsSet("conf-dir") && looksLikeSite(".") {
		confDir = "."
	} else if count := len(settings.ConfDirs); count > 0 {
		confDir = settings.ConfDirs[count-1]
	}
	if confDir == "" {
		return usagef("name the conf dir for the type with -c DIR")
	}
	site, err := siteOf(settings)
	if err != nil {
		return err
	}
	dir, err := scaffold.Type(confDir, name, style)
	if err != nil {
		return err
	}
	if hidden, ok := site.TypeDir(name); ok {
		fmt.Fprintf(c.App.ErrWriter, "WARNING: the new type takes the place of %s\n", hidden)
	}
	fmt.Fprintf(c.App.Writer, "Wrote %s; begin with its README.md.\nNext, see what it would change on this machine:\n\n"+
		"  echo '%s example' | cdist config -c %s -i - -n @local\n", dir, name, shell.Quote(filepath.Clean(confDir)))
	return nil
}

func infoCommand() *cli.Command {
	return &cli.Command{
		Name:      "info",
		Usage:     "List the paths of global explorers and types",
		ArgsUsage: "[PATTERN]",
		Flags: append(siteFlags(),
			switchFlag("all", "a", "List both explorers and types, which is the default"),
			switchFlag("global-explorers", "e", "List global explorers"),
			switchFlag("types", "t", "List types"),
			switchFlag("full", "f", "Add each type's flags and parameters"),
			switchFlag("fixed-string", "F", "Take PATTERN as a whole name")),
		Action: withArgs(0, 1, runInfo),
	}
}

func runInfo(c *cli.Context) error {
	matches, err := nameMatcher(c.Args().First(), c.Bool("fixed-string"))
	if err != nil {
		return err
	}
	site, err := openSite(c)
	if err != nil {
		return err
	}
	all := c.Bool("all") || c.Bool("global-explorers") == c.Bool("types")
	details := map[string]string{} // by path
	if all || c.Bool("global-explorers") {
		for _, name := range facts.BuiltinExplorers() {
			if matches(name) {
				details["built-in:explorer/"+name] = ""
			}
		}
		for _, dir := range site.Dirs() {
			for _, explorer := range matchingEntries(dir, matches, "explorer") {
				details[explorer] = ""
			}
		}
	}
	if all || c.Bool("types") {
		err = addTypeDetails(details, site.Dirs(), matches, c.Bool("full"))
	}
	for _, entry := range slices.Sorted(maps.Keys(details)) {
		fmt.Fprintf(c.App.Writer, "%s\n%s", entry, details[entry])
	}
	return err
}

func addTypeDetails(details map[string]string, confDirs []string, matches func(string) bool, full bool) (failures error) {
	for rank, confDir := range confDirs {
		// Without the higher conf dirs, the types that they hide can be loaded.
		lower, err := conf.Open(conf.Search{Dirs: confDirs[:rank+1]})
		if err != nil {
			return err
		}
		library := types.NewLibrary(lower)
		for _, dir := range matchingEntries(confDir, matches, "type", "types") {
			name := filepath.Base(dir)
			if !strings.HasPrefix(name, "__") || !isDirectory(dir) {
				continue
			}
			if details[dir] = ""; !full {
				continue
			}
			t, err := library.Load(name)
			if err == nil {
				details[dir] = typedoc.Outline(t)
			}
			failures = errors.Join(failures, err)
		}
	}
	return failures
}

func matchingEntries(confDir string, matches func(string) bool, subs ...string) (paths []string) {
	for _, sub := range subs {
		entries, _ := os.ReadDir(filepath.Join(confDir, sub)) // Opening the site has refused what cannot be read.
		for _, entry := range entries {
			if !strings.HasPrefix(entry.Name(), ".") && matches(entry.Name()) {
				paths = append(paths, filepath.Join(confDir, sub, entry.Name()))
			}
		}
	}
	return paths
}

func nameMatcher(pattern string, fixed bool) (func(name string) bool, error) {
	switch {
	case fixed && pattern != "":
		return func(name string) bool { return name == pattern }, nil
	case !strings.ContainsAny(pattern, "*?["):
		return func(name string) bool { return strings.Contains(name, pattern) }, nil
	case !glob.Valid(pattern):
		return nil, usagef("%q is not a valid glob; -F takes a name as it is", pattern)
	}
	return func(name string) bool { return glob.Match(pattern, name) }, nil
}

func initCommand() *cli.Command {
	return &cli.Command{
		Name:      "init",
		Usage:     "Write a starter site",
		ArgsUsage: "DIR",
		Action: withArgs(1, 1, func(c *cli.Context) error {
			dir := c.Args().First()
			if dir == "" {
				return usagef("the directory's name is empty; is a variable unset?")
			}
			if err := scaffold.Site(dir); err != nil {
				return err
			}
			fmt.Fprintf(c.App.Writer, "Wrote a starter site to %s; begin with its manifest/init.\n"+
				"Next, see what it would change on this machine:\n\n  cdist config -c %s -n @local\n", dir, shell.Quote(dir))
			return nil
		}),
	}
}
