// Package report tells people and programs what a run does. Data goes to
// stdout and diagnostics to stderr, in whole lines that never interleave.
package report

import (
	"time"

	"cdist/internal/record"
)

// Reporter receives a run's events. It is safe for concurrent use, and gets
// text from which sensitive values have been removed already.
type Reporter interface {
	// Begin announces the hosts of the run, as they were typed.
	Begin(hosts []string, dryRun bool)
	HostStarted(host string)
	Log(host string, level Level, text string)
	// Output lets through what a script printed on a stream, "stdout" or "stderr".
	Output(host, script, stream, text string)
	// Doing names what the host is busy with from now on.
	Doing(host, activity string)
	// Stream passes on whole lines that code is printing, while it runs.
	Stream(host, label, stream, text string)
	// Uploading reports the progress of a long upload.
	Uploading(host string, sent, total int64)
	Object(host string, object Object)
	// HostFinished is called once per host, also for one that never started.
	HostFinished(host Host)
	// End prints the summary.
	End()
}

// Level is a log level, numbered as in $__cdist_log_level.
type Level int

// The log levels.
const (
	Trace   Level = 5
	Debug   Level = 10
	Verbose Level = 15
	Info    Level = 20
	Warning Level = 30
	Error   Level = 40
	Off     Level = 60
)

// Status is what became of an object.
type Status string

// The statuses of an object. Unchanged objects are only counted.
const (
	// Changed means "would change" in a dry run.
	Changed Status = "changed"
	// Pending is for dry runs: the object depends on pending changes.
	Pending Status = "pending"
	Failed  Status = "failed"
	// Skipped objects depend on a failure, or were cut off by an interrupt.
	Skipped Status = "skipped"
	// Unknown objects were running when the connection was lost.
	Unknown Status = "unknown"
)

// Object is the result for one object.
type Object struct {
	Name        string              `json:"object"`
	Status      Status              `json:"status"`
	Actions     []string            `json:"actions"`
	Differences []record.Difference `json:"differences"`
	Diff        string              `json:"diff,omitempty"`
	// Reason says why the object is skipped or pending.
	Reason string `json:"reason,omitempty"`
	// Unreached marks one that a failure has kept from having its turn. There may
	// be thousands, so only verbose text lists them.
	Unreached bool `json:"-"`
	// Lasting marks a change that `cdist undo` cannot take back.
	Lasting bool `json:"cannot_be_undone,omitempty"`
	// Code is the type's generated code, and Stdout and Stderr are its output.
	Code   string `json:"code,omitempty"`
	Stdout string `json:"stdout,omitempty"`
	Stderr string `json:"stderr,omitempty"`
	// Streamed is set if all of that output has gone through Stream.
	Streamed bool `json:"-"`
}

// Failure is an error in the form that users see.
type Failure struct {
	// Object, Stage and Position (file:line) are empty where they do not apply.
	Object   string `json:"object,omitempty"`
	Stage    string `json:"stage,omitempty"`
	Position string `json:"position,omitempty"`
	// Message may have several lines.
	Message string `json:"message"`
	Stderr  string `json:"stderr,omitempty"`
	// Hint suggests the next step.
	Hint string `json:"hint,omitempty"`
}

func (f *Failure) Error() string {
	text := f.Message
	for _, context := range []string{f.Position, f.Stage, f.Object} {
		if context != "" {
			text = context + ": " + text
		}
	}
	if f.Stderr != "" {
		text += "\n" + f.Stderr
	}
	return text
}

// Host is the result for one host.
type Host struct {
	Name string
	// Failures is empty if the host succeeded.
	Failures    []*Failure
	Interrupted bool
	// NotStarted is set where too many failures or an interrupt came first.
	NotStarted bool
	// UndoneRun is the number of the run that `cdist undo` is about.
	UndoneRun int
	// Command is set if `cdist run` has sent its command, and Unreachable if it got no
	// shell to send it to.
	Command     *Command
	Unreachable bool
	// Rollback is set if a run with --rollback has changed something.
	Rollback Rollback

	Objects, Changed, Pending, Skipped int

	Elapsed    time.Duration
	RoundTrips int
	Scripts    int
	Timings    []Timing
}

// Command is what came of the command of `cdist run`.
type Command struct {
	// Status is nil unless the command was seen to end.
	Status *int   `json:"exit_status,omitempty"`
	Stdout string `json:"stdout"`
	Stderr string `json:"stderr"`
}

// Rollback is what --rollback has made of a host's run.
type Rollback string

// The results of --rollback. With all but the first, the host has failed.
const (
	Confirmed        Rollback = "confirmed"
	RolledBack       Rollback = "rolled_back"
	RolledBackInPart Rollback = "rolled_back_in_part"
	NotRolledBack    Rollback = "not_rolled_back"
	RollbackUnknown  Rollback = "rollback_unknown"
)

// Timing is the time that a host spent in one phase.
type Timing struct {
	Phase      string
	Elapsed    time.Duration
	RoundTrips int
}
