package main

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"cdist/cmd/cdist/internal/typedoc"
	"cdist/conf"
	"cdist/conf/facts"
	"cdist/internal/glob"
	"cdist/internal/stat"
	"cdist/types"
)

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
		Action: withArgs(0, 1, withCall(runInfo)),
	}
}

func runInfo(c *call) error {
	matches, err := nameMatcher(c.Args().First(), c.Bool("fixed-string"))
	if err != nil {
		return err
	}
	site, err := siteOf(c.settings)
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
			if !strings.HasPrefix(name, "__") || !stat.IsDir(dir) {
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
