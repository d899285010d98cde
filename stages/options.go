// Package stages is the engine: it declares, expands, generates and executes the
// configuration of a host, and runs that over many hosts. Each stage is a package
// under internal/, and rounds.go holds the loop that calls them. None of them
// names a type or a parameter.
package stages

import (
	"io"
	"time"

	"cdist/internal/plan"
	"cdist/internal/report"
	"cdist/internal/value"
	"cdist/remote"
)

// Options are the settings of a run, after all layers have been applied.
type Options struct {
	// ConfDirs and FallbackDirs are ranked lowest first. HomeDir is ~/.cdist.
	ConfDirs     []string
	FallbackDirs []string
	HomeDir      string
	// InitialManifest is empty for the site's own, and "-" for Stdin.
	InitialManifest string
	// Stdin is what the initial manifest inherits.
	Stdin io.Reader
	// OutDir holds the trees; empty means "state" under HomeDir.
	OutDir string
	// ExportsDir holds exported objects; empty means "exports" under HomeDir.
	ExportsDir string
	// RemoteOutDir is the work directory on the target; empty means the default.
	RemoteOutDir            string
	LocalShell, RemoteShell string
	// Connection holds what the command line says; a host's data fills the rest.
	Connection remote.Options

	DryRun     bool
	Diff       bool
	KeepGoing  bool
	Only, Skip []string
	// Timeout limits each manifest, explorer and piece of code; 0 is no limit.
	Timeout time.Duration
	// RollbackAfter, unless it is 0, has a host undone if its run fails, or if no new
	// login succeeds within that time.
	RollbackAfter time.Duration
	// Trial is set only by `cdist type test`.
	Trial *plan.Trial

	// Jobs bounds a host's pure scripts that run side by side; 0 means one for
	// each processor.
	Jobs int
	// Parallel bounds the hosts that run side by side; 0 means one.
	Parallel int
	// Batch is the size of a rolling run's groups; 0 means one group.
	Batch int
	// MaxFailures stops new hosts once so many have failed; 0 is no limit.
	MaxFailures int

	LogLevel report.Level
	Colored  bool
	// ShowOutput lets the output of scripts through.
	ShowOutput bool
	// Stop, once closed, ends the run at the next object boundary. Cancelling
	// the run's context ends it at once.
	Stop <-chan struct{}
}

// Host is one host of a run.
type Host struct {
	// Name is [user@]name[:port] or @local, as it was typed.
	Name string
	Tags []string
	// Variables are those of an Ansible inventory.
	Variables value.Value
}
