package main

import (
	"fmt"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/urfave/cli/v2"

	"cdist/cmd/cdist/internal/bucket"
	"cdist/internal/report"
	"cdist/remote"
	"cdist/stages"
)

func bucketCommand() *cli.Command {
	oneVersion := func(more ...cli.Flag) []cli.Flag {
		return append(append(more, textFlag("version", "", "Take version `N` instead of the newest")), hostFlags()...)
	}
	return &cli.Command{
		Name: "bucket", Usage: "List, print and restore backups of replaced and deleted files",
		Subcommands: []*cli.Command{
			{
				Name: "list", Usage: "List the backups of one path, or of all", ArgsUsage: "HOST [PATH]",
				Flags: hostFlags(), Action: withHostArgs(1, 2, listBackups),
			},
			{
				Name: "show", Usage: "Print a backup", ArgsUsage: "HOST PATH",
				Flags: oneVersion(), Action: withHostArgs(2, 2, showBackup),
			},
			{
				Name: "restore", Usage: "Put a backup back, with its owner and mode", ArgsUsage: "HOST PATH",
				Flags: oneVersion(dryRunFlag()), Action: withHostArgs(2, 2, restoreBackup),
			},
		},
	}
}

// withBucket takes the target's lock only for an action that writes.
func withBucket(c *call, writes bool, action func(hostCall, bucket.Bucket) error) error {
	return c.onHost(c.Args().First(), func(c hostCall) error {
		c.options.DryRun = !writes
		return stages.WithTarget(c.ctx, c.options, c.host, func(session *remote.Session, workDir, stateDir string) error {
			return action(c, bucket.Bucket{Session: session, WorkDir: workDir, StateDir: stateDir})
		})
	})
}

func withBackup(c *call, writes bool, action func(hostCall, bucket.Bucket, bucket.Version) error) error {
	number, err := countOf(c.Context, "version", 0)
	if err != nil {
		return err
	}
	return withBucket(c, writes, func(c hostCall, backups bucket.Bucket) error {
		version, err := backups.Find(c.ctx, c.Args().Get(1), number)
		if err != nil {
			return err
		}
		return action(c, backups, version)
	})
}

func listBackups(c *call) error {
	return withBucket(c, false, func(c hostCall, backups bucket.Bucket) error {
		versions, err := backups.List(c.ctx, c.Args().Get(1))
		if err != nil {
			return err
		}
		if len(versions) == 0 {
			c.printer.Log(c.host.Name, report.Warning, "there are no backups to list")
			return nil
		}
		table := tabwriter.NewWriter(c.App.Writer, 0, 0, 2, ' ', 0)
		fmt.Fprintln(table, "VERSION\tREPLACED\tMODE\tOWNER\tBYTES\tPATH")
		for _, v := range versions {
			fmt.Fprintf(table, "%d\t%s\t%04o\t%d:%d\t%d\t%s\n", v.Number, v.Time.Format(time.DateTime), v.Mode, v.UID, v.GID, v.Size, spellPath(v.Path))
		}
		return table.Flush()
	})
}

// spellPath quotes a target's path if it would not stay one plain line.
func spellPath(path string) string {
	if path != report.Printable(path) || strings.ContainsAny(path, "\t\n") {
		return strconv.QuoteToASCII(path)
	}
	return path
}

func showBackup(c *call) error {
	return withBackup(c, false, func(c hostCall, backups bucket.Bucket, version bucket.Version) error {
		return backups.Show(c.ctx, version, terminalSafe(c.App.Writer))
	})
}

func restoreBackup(c *call) error {
	return withBackup(c, !c.Bool("dry-run"), func(c hostCall, backups bucket.Bucket, version bucket.Version) error {
		done := "would restore"
		if !c.Bool("dry-run") {
			if err := backups.Restore(c.ctx, version); err != nil {
				return err
			}
			done = "restored"
		}
		_, err := fmt.Fprintf(c.App.Writer, "%s: %s version %d of %s\n", c.host.Name, done, version.Number, spellPath(version.Path))
		return err
	})
}
