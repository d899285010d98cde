package host

import (
	"cmp"
	"errors"
	"io"
	"path/filepath"
	"runtime"
	"time"

	"cdist/cconfig"
	"cdist/internal/plan"
	"cdist/internal/report"
	"cdist/remote"
)

// Options is stages.Options, which describes the fields and converts to this.
type Options struct {
	ConfDirs, FallbackDirs           []string
	HomeDir, InitialManifest         string
	Stdin                            io.Reader
	OutDir, ExportsDir, RemoteOutDir string
	LocalShell, RemoteShell          string
	Connection                       remote.Options
	DryRun, Diff, KeepGoing          bool
	Only, Skip                       []string
	Timeout, RollbackAfter           time.Duration
	Trial                            *plan.Trial
	Jobs, Parallel                   int
	Batch, MaxFailures               int
	LogLevel                         report.Level
	Colored, ShowOutput              bool
	Stop                             <-chan struct{}
}

// StateRoots gives the directories for the trees of real and of dry runs. They
// are absolute, since scripts change their directory, and differ unless the user
// has named one, so that a dry run leaves the last real run's tree alone.
func (o *Options) StateRoots() (realRuns, dryRuns string, err error) {
	if o.OutDir == "" && o.HomeDir == "" {
		return "", "", errors.New("HOME is not set, so there is no place for the run's files; give one with -o")
	}
	root, err := filepath.Abs(cmp.Or(o.OutDir, filepath.Join(o.HomeDir, "state")))
	if o.OutDir != "" {
		return root, root, err
	}
	return root, filepath.Join(root, "dry-run"), err
}

// ExportStore is where exported objects are kept.
func (o *Options) ExportStore() cconfig.ExportStore {
	if o.ExportsDir == "" && o.HomeDir == "" {
		return cconfig.ExportStore(filepath.Join(o.OutDir, "exports"))
	}
	return cconfig.ExportStore(cmp.Or(o.ExportsDir, filepath.Join(o.HomeDir, "exports")))
}

// TargetShell runs scripts on the target.
func (o *Options) TargetShell() string { return cmp.Or(o.RemoteShell, "/bin/sh") }

// Workers is how many pure scripts may run side by side.
func (o *Options) Workers() int { return cmp.Or(o.Jobs, runtime.NumCPU()) }

// StopRequested reports whether the user has interrupted the run once.
func (o *Options) StopRequested() bool {
	select {
	case <-o.Stop:
		return true
	default:
		return false
	}
}
