package main

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"text/tabwriter"

	"github.com/urfave/cli/v2"

	"cdist/cmd/cdist/internal/scaffold"
	"cdist/cmd/cdist/internal/typedoc"
	"cdist/internal/shell"
	"cdist/types"
)

func typeCommand() *cli.Command {
	return &cli.Command{
		Name:  "type",
		Usage: "List types, read their manuals, start a new one, or test them",
		Subcommands: []*cli.Command{
			{Name: "list", Usage: "List all types, each with its summary", Flags: siteFlags(), Action: withArgs(0, 0, withCall(listTypes))},
			{Name: "show", Usage: "Print a type's manual and parameters", ArgsUsage: "TYPE", Flags: siteFlags(), Action: withArgs(1, 1, withCall(showType))},
			{
				Name: "new", Usage: "Write a working skeleton of a type", ArgsUsage: "NAME",
				Flags: append(siteFlags(),
					switchFlag("provider", "", "Get the target's records from commands, and let cdist compare them"),
					switchFlag("mapper", "", "Get the target's records from a file, and let cdist compare them")),
				Action: withArgs(1, 1, withCall(newType)),
			},
			typeTestCommand(),
		},
	}
}

func listTypes(c *call) error {
	site, err := siteOf(c.settings)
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

func showType(c *call) error {
	site, err := siteOf(c.settings)
	if err != nil {
		return err
	}
	t, err := types.NewLibrary(site).Load("__" + strings.TrimPrefix(c.Args().First(), "__"))
	if err != nil {
		return err
	}
	page, err := typedoc.Text(t)
	if err == nil {
		_, err = fmt.Fprint(c.App.Writer, page)
	}
	return err
}

func newType(c *call) error {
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
	confDir := c.settings.Home
	if !c.IsSet("conf-dir") && inSite() {
		confDir = "."
	} else if count := len(c.settings.ConfDirs); count > 0 {
		confDir = c.settings.ConfDirs[count-1]
	}
	if confDir == "" {
		return usagef("name the conf dir for the type with -c DIR")
	}
	site, err := siteOf(c.settings)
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
	fmt.Fprintf(c.App.Writer, "Wrote %s; begin with its README.md.\nNext, run its first test, and see what it would change on this machine:\n\n"+
		"  cdist type test -c %[3]s %[2]s\n  echo '%[2]s example' | cdist config -c %[3]s -i - -n @local\n", dir, name, shell.Quote(filepath.Clean(confDir)))
	return nil
}
