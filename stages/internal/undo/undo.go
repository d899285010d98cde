// Package undo has a target take back a run from its journal, and reports that.
package undo

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"

	"cdist/internal/journal"
	"cdist/internal/report"
	"cdist/internal/shell"
	"cdist/remote"
	"cdist/stages/internal/host"
)

const stage = "undo"

// Last opens the host and takes back its last run that is not undone yet. A dry run
// shows what that would do.
func Last(h *host.Host) report.Host {
	result := report.Host{Name: h.Name}
	ending := h.Result(last(h, &result))
	result.Interrupted, result.Failures = ending.Interrupted, append(result.Failures, ending.Failures...)
	return result
}

func last(h *host.Host, result *report.Host) error {
	if err := h.Open(true); err != nil {
		return err
	} else if err := h.Target.OpenWorkspace(); err != nil {
		return err
	}
	runs, err := journal.Runs(h.Ctx, h.Target.Session, h.Target.Workspace.StateDir)
	if err != nil {
		return host.InStage(stage, err)
	}
	for _, run := range slices.Backward(runs) {
		if h.Interrupted() {
			return context.Canceled
		} else if !run.Undone {
			result.UndoneRun = run.Number
			return takeBack(h, run, runs, result)
		}
	}
	h.Log(report.Warning, "the journal has no run that is left to take back")
	return nil
}

func takeBack(h *host.Host, run journal.Run, all []journal.Run, result *report.Host) error {
	code := journal.UndoCode(run.Dir)
	if h.DryRun {
		code = journal.JudgeCode(run.Dir)
	}
	var batch remote.Batch
	var output bytes.Buffer
	reply := batch.Run(remote.Command{Code: "exec " + code, Label: "the undo", Stdout: &output, Unlimited: true})
	err := h.Target.Session.Do(h.Ctx, &batch)
	changes := changesOf(run, journal.ParseOutcomes(output.Bytes()))
	if h.DryRun && err == nil {
		predict(changes)
		err = addDiffs(h, run, secretPaths(all), changes)
	}
	tell(h, run, changes, result)
	switch {
	case err != nil && !h.DryRun:
		return &report.Failure{Stage: stage, Message: "the undo may be incomplete: " + err.Error(), Hint: "once the host answers, `cdist history` shows whether the run is undone; if not, undo again"}
	case err == nil && reply.Status != 0 && len(result.Failures) == 0 && (!h.DryRun || len(reply.Stderr) > 0):
		return &report.Failure{Stage: stage, Message: fmt.Sprintf("the undo ended with status %d", reply.Status), Stderr: string(reply.Stderr), Hint: "mend that, and undo again"}
	}
	return err
}

// change is an entry with what has become of it.
type change struct {
	journal.Outcome
	entry journal.Entry
	diff  string
}

func changesOf(run journal.Run, outcomes []journal.Outcome) (changes []*change) {
	entries := map[string]journal.Entry{}
	for _, entry := range run.Entries {
		entries[entry.ID] = entry
	}
	for _, outcome := range outcomes {
		if entry, found := entries[outcome.ID]; found {
			changes = append(changes, &change{Outcome: outcome, entry: entry})
		}
	}
	return changes
}

// mostActions is how many of an object's changes are named, as for a tree.
const mostActions = 10

// tell reports each object once for what is taken back, and once for what stays.
func tell(h *host.Host, run journal.Run, changes []*change, result *report.Host) {
	type key struct {
		name   string
		status report.Status
	}
	var objects []*report.Object
	known, named := map[key]*report.Object{}, map[string]bool{}
	object := func(name string, status report.Status) *report.Object {
		if known[key{name, status}] == nil {
			objects = append(objects, &report.Object{Name: name, Status: status})
			known[key{name, status}] = objects[len(objects)-1]
		}
		return known[key{name, status}]
	}
	for _, c := range changes {
		switch c.Result {
		case journal.Done:
			var last *report.Object
			for _, name := range c.entry.Objects {
				last = object(name, report.Changed)
				last.Actions = append(last.Actions, c.Text)
			}
			last.Diff += c.diff
		case journal.Stays:
			o := object(c.Objects, report.Skipped)
			o.Lasting, o.Actions = true, append(o.Actions, "cannot be undone: "+c.Text)
		case journal.Left, journal.Failed, journal.Deferred:
			// Several entries of one path are left for the same reason.
			if !named[c.entry.Path+c.Text] || c.entry.Path == "" {
				named[c.entry.Path+c.Text] = true
				result.Failures = append(result.Failures, failure(run, c))
			}
		}
	}
	for _, o := range objects {
		if o.Actions = slices.Compact(o.Actions); len(o.Actions) > mostActions+1 {
			o.Actions = append(o.Actions[:mostActions], fmt.Sprintf("%d more", len(o.Actions)-mostActions))
		}
		if o.Status == report.Changed {
			result.Changed++
		} else {
			result.Skipped++
		}
		h.Reporter.Object(h.Name, *o)
	}
	result.Objects = len(run.Objects())
}

func failure(run journal.Run, c *change) *report.Failure {
	f := &report.Failure{Object: c.entry.Objects[0], Stage: stage, Message: c.Text, Stderr: strings.TrimSpace(c.Output)}
	switch c.Result {
	case journal.Failed:
		f.Hint = "mend that, and undo again; to give this run up, run `touch " + shell.Quote(run.Dir+"/undone") + "` on the host"
		return f
	case journal.Deferred:
		f.Hint = "an earlier run had left a refresh to this one, and may be the cause; this run counts as undone, and the next undo takes back that one"
		return f
	}
	f.Message += ", so it is left as it is"
	if c.entry.Replacement().Before.Kind == journal.Kept && c.entry.Secrecy != journal.SecretPath {
		f.Hint = "`cdist bucket list` shows its earlier versions"
	}
	return f
}
