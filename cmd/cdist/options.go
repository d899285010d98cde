package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"

	"github.com/urfave/cli/v2"

	"cdist/conf"
	"cdist/conf/inventory"
	"cdist/internal/report"
	"cdist/remote"
	"cdist/stages"
)

// call is a command that works on the site, with what its flags and the settings say.
type call struct {
	*cli.Context
	ctx      context.Context
	settings conf.Settings
	options  stages.Options
}

func withCall(action func(*call) error) cli.ActionFunc {
	return func(c *cli.Context) error {
		settings, err := loadSettings(c)
		if err != nil {
			return err
		}
		options, err := optionsFrom(c, settings)
		if err != nil {
			return err
		}
		return action(&call{c, c.Context, settings, options})
	}
}

// loadSettings applies the flags, those that the command has, to all lower layers.
func loadSettings(c *cli.Context) (conf.Settings, error) {
	s, err := conf.LoadSettings(conf.SettingsSources{Getenv: os.Getenv, SystemDir: "/etc", File: c.String("config-file")})
	if err != nil {
		return s, err
	}
	s.ConfDirs = append(s.ConfDirs, c.StringSlice("conf-dir")...)
	s.FallbackDirs = append(s.FallbackDirs, c.StringSlice("fallback-dir")...)
	for name, field := range map[string]*string{
		"initial-manifest": &s.InitialManifest, "out-dir": &s.OutDir, "remote-out-dir": &s.RemoteOutDir,
		"inventory": &s.InventoryDir, "exports-dir": &s.ExportsDir,
		"remote-exec": &s.RemoteExec, "remote-copy": &s.RemoteCopy, "colors": &s.Colors,
	} {
		*field = cmp.Or(c.String(name), *field)
	}
	s.Timestamps = s.Timestamps || c.Bool("timestamp")
	s.ShowOutput = s.ShowOutput || c.Bool("disable-saving-output-streams")
	if c.Bool("quiet") {
		s.Level = report.Off
	} else if level, ok := c.Generic("log-level").(*verbosity); ok && (*level != 0 || c.IsSet("log-level")) {
		s.Level = []report.Level{report.Error, report.Warning, report.Info, report.Verbose, report.Debug, report.Trace}[min(*level, 4)+1]
	}
	if s.Jobs, err = countOf(c, "jobs", s.Jobs); err != nil {
		return s, err
	}
	if s.Parallel, err = countOf(c, "parallel", s.Parallel); err != nil {
		return s, err
	}
	warnOfMissingPaths(c, s)
	adoptWorkingDir(c, &s)
	if !c.IsSet("inventory") {
		adoptSiteInventory(&s)
	}
	if names := conf.IgnoredVariables(os.Environ()); len(names) > 0 && s.Level <= report.Warning {
		fmt.Fprintf(c.App.ErrWriter, "WARNING: cdist ignores $%s\n", strings.Join(names, ", $"))
	}
	return s, nil
}

// warnOfMissingPaths points out what cdist 7 skips in silence, and a typo would
// turn into a run of some other site.
func warnOfMissingPaths(c *cli.Context, s conf.Settings) {
	check := func(kind, path string) {
		if _, err := os.Stat(path); !errors.Is(err, os.ErrNotExist) || s.Level > report.Warning {
			return
		}
		note := ""
		if strings.HasPrefix(path, "~") {
			note = "; \"~\" is not expanded here"
		}
		fmt.Fprintf(c.App.ErrWriter, "WARNING: the %s %q does not exist%s\n", kind, path, note)
	}
	if c.IsSet("config-file") {
		check("settings file", c.String("config-file"))
	}
	for i, dir := range s.ConfDirs {
		if fromFlag := i >= len(s.ConfDirs)-len(c.StringSlice("conf-dir")); fromFlag || strings.HasPrefix(dir, "~") {
			check("conf dir", dir)
		}
	}
	for _, dir := range s.FallbackDirs {
		check("fallback dir", dir)
	}
	// Hosts would lose their tags and variables. A missing file of Ansible's is an error later.
	if c.IsSet("inventory") && !strings.HasPrefix(c.Command.Name, "add-") && !inventory.IsAnsible(s.InventoryDir) {
		check("inventory", s.InventoryDir)
	}
}

// optionsFrom takes a flag that the command lacks for one that is not given.
func optionsFrom(c *cli.Context, s conf.Settings) (stages.Options, error) {
	timeout, timeoutErr := durationOf(c, "timeout")
	family, familyErr := familyOf(c)
	rollback, rollbackErr := rollbackAfter(c)
	batch, batchErr := countOf(c, "batch", 0)
	maxFailures, failuresErr := countOf(c, "max-failures", 0)
	dryRun := c.Bool("dry-run") || c.Bool("check")
	return stages.Options{
		ConfDirs: s.ConfDirs, FallbackDirs: s.FallbackDirs, HomeDir: s.Home,
		InitialManifest: s.InitialManifest, Stdin: c.App.Reader,
		OutDir: s.OutDir, ExportsDir: s.ExportsDir, RemoteOutDir: s.RemoteOutDir,
		LocalShell: s.LocalShell, RemoteShell: s.RemoteShell,
		Connection: remote.Options{
			User: c.String("user"), Become: c.String("become"), AcceptNew: c.Bool("accept-new"), AskPass: c.Bool("ask-pass"),
			Family: family, Timeout: timeout, RemoteExec: s.RemoteExec, RemoteCopy: s.RemoteCopy,
		},
		DryRun: dryRun, Diff: dryRun || c.Bool("diff"),
		KeepGoing: c.Bool("keep-going"), RollbackAfter: rollback, Only: c.StringSlice("only"), Skip: c.StringSlice("skip"),
		Timeout: timeout, Jobs: jobsOf(s), Parallel: parallelOf(c, s.Parallel, batch), Batch: batch, MaxFailures: maxFailures,
		LogLevel: s.Level, Colored: wantsColor(s, c.App.Writer), ShowOutput: s.ShowOutput,
	}, cmp.Or(timeoutErr, familyErr, rollbackErr, batchErr, failuresErr)
}

func familyOf(c *cli.Context) (int, error) {
	switch {
	case c.Bool("force-ipv4") && c.Bool("force-ipv6"):
		return 0, usagef("-4 and -6 exclude each other")
	case c.Bool("force-ipv4"):
		return 4, nil
	case c.Bool("force-ipv6"):
		return 6, nil
	}
	return 0, nil
}

func parallelOf(c *cli.Context, wanted, batch int) int {
	switch {
	case c.Bool("sequential"):
		return 1
	case wanted == automatic:
		return max(automaticHosts, runtime.NumCPU())
	}
	return cmp.Or(wanted, batch, 1)
}

func jobsOf(s conf.Settings) int {
	if s.Jobs == automatic {
		return runtime.NumCPU()
	}
	return s.Jobs
}

func wantsColor(s conf.Settings, w io.Writer) bool {
	return s.Colors == "always" || s.Colors == "auto" && os.Getenv("NO_COLOR") == "" && report.IsTerminal(w)
}

func (c *call) style() report.Style {
	s := c.settings
	return report.Style{
		Level: s.Level, ColorStdout: wantsColor(s, c.App.Writer), ColorStderr: wantsColor(s, c.App.ErrWriter),
		Timestamps: s.Timestamps, Timings: c.Bool("timings"), ShowOutput: s.ShowOutput, Commands: c.Command.Name == "run",
	}
}

// stderrPrinter is for a command that prints its answer itself, and keeps stdout for that.
func (c *call) stderrPrinter() report.Printer {
	style := c.style()
	style.ColorStdout, style.NoSummaries = style.ColorStderr, true
	return report.NewText(c.App.ErrWriter, c.App.ErrWriter, style)
}
