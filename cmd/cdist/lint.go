package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"cdist/cmd/cdist/internal/lint"
	"cdist/conf"
	"cdist/internal/stat"
)

func lintCommand() *cli.Command {
	return &cli.Command{
		Name:      "lint",
		Usage:     "Check a site without a host",
		ArgsUsage: "[DIR]...",
		Flags:     append(siteFlags(), textFlag("initial-manifest", "i", "Also check the manifest `FILE`")),
		Action:    withCall(runLint),
	}
}

func runLint(c *call) error {
	settings := c.settings
	named := slices.Concat(c.StringSlice("conf-dir"), c.Args().Slice())
	for _, dir := range named {
		if !stat.IsDir(dir) {
			return fmt.Errorf("the conf dir %q is not a directory; a single manifest goes after -i", dir)
		}
	}
	settings.ConfDirs = append(settings.ConfDirs, c.Args().Slice()...)
	if len(named) == 0 && inSite() {
		settings.ConfDirs = append(settings.ConfDirs, ".")
	}
	site, err := siteOf(settings)
	if err != nil {
		return err
	}
	options := lint.Options{Dirs: site.OwnDirs(), LocalShell: settings.LocalShell, RemoteShell: settings.RemoteShell}
	if options.Manifests, err = initialManifests(settings.InitialManifest); err != nil {
		return err
	}
	if len(options.Manifests) == 0 && !slices.ContainsFunc(options.Dirs, holdsConfiguration) {
		return errors.New("found no site to check; name its directory, or start one with 'cdist init DIR'")
	}
	findings := lint.Check(site, options)
	if len(findings) == 0 {
		fmt.Fprintln(c.App.ErrWriter, "No mistakes found.")
		return nil
	}
	here, _ := os.Getwd() // Without it, paths stay absolute.
	for _, finding := range findings {
		text := finding.String()
		if len(here) > 1 {
			text = strings.TrimPrefix(text, here+"/")
		}
		fmt.Fprintln(c.App.Writer, text)
	}
	return exitFailure
}

func initialManifests(path string) ([]string, error) {
	switch path {
	case "":
		return nil, nil
	case "-":
		return []string{"/dev/stdin"}, nil
	}
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	if _, err := os.Stat(path); err != nil {
		return nil, err
	}
	return conf.Scripts(path)
}

// inSite is strict, since any project may have a directory "types".
func inSite() bool {
	for _, pattern := range []string{"manifest/init", "type/__*", "types/__*"} {
		if matches, _ := fs.Glob(os.DirFS("."), pattern); len(matches) > 0 {
			return true
		}
	}
	return false
}

func holdsConfiguration(dir string) bool {
	return slices.ContainsFunc([]string{"manifest", "type", "types", "explorer", "hiera.yaml", "facts", "facts.d", "functions"}, func(entry string) bool {
		_, err := os.Stat(filepath.Join(dir, entry))
		return err == nil
	})
}
