// Package native is the Go side of __file, __directory, __link, __tree and of
// every type that has a mapper. One driver serves them all, so that each sees
// the files as the pending steps of the others will leave them.
//
// A file gets one write for all the objects that the engine lets share it, and
// content is only written after it has been parsed again and found as wanted.
package native

import (
	"errors"
	"fmt"

	"cdist/cconfig"
	"cdist/internal/plan"
	"cdist/internal/targetfs"
	"cdist/remote"
	"cdist/types"
)

// The values of a type's file "native".
const (
	nativeFile      = "file"
	nativeDirectory = "directory"
	nativeLink      = "link"
	nativeTree      = "tree"
)

type driver struct {
	host plan.Host
	fs   *targetfs.FS

	// entries and edits are the declared objects; declarations counts them.
	entries      map[*plan.Object]*entry
	edits        map[*plan.Object]*edit
	declarations int
	formats      map[*types.Type]*format
	index        editIndex
	// declaredPaths counts the objects on each path, as it was spelt.
	declaredPaths map[string]int
	// secret holds the paths, as spelt and as resolved, that sensitive objects touch.
	secret map[string]bool

	// ledgers and occupants are by resolved path, and last for the run.
	ledgers   map[string]*ledger
	occupants map[string]*entry
	// oldContentNoted is set once this round has asked for all that diffs need.
	oldContentNoted bool
}

// NewDriver returns the driver of files for one host.
func NewDriver(host plan.Host) plan.EarlyDriver {
	return &driver{
		host: host, fs: targetfs.New(host.WorkDir, host.StateDir, host.DryRun),
		entries: map[*plan.Object]*entry{}, edits: map[*plan.Object]*edit{}, formats: map[*types.Type]*format{},
		declaredPaths: map[string]int{}, secret: map[string]bool{},
		ledgers: map[string]*ledger{}, occupants: map[string]*entry{},
	}
}

func (d *driver) Connect(workDir, stateDir string) { d.fs.SetDirs(workDir, stateDir) }

func (d *driver) Declare(object *plan.Object) (plan.Relations, error) {
	d.declarations++
	if object.Type.MapperDir != "" {
		return d.declareEdit(object)
	}
	e, err := newEntry(object)
	if err != nil {
		return plan.Relations{}, err
	}
	d.entries[object] = e
	d.declaredPaths[e.path]++
	if e.sensitive {
		d.secret[e.path] = true
	}
	return e.relations(), nil
}

func (d *driver) Retract(object *plan.Object) {
	if e := d.entries[object]; e != nil {
		e.retracted = true
		d.declaredPaths[e.path]--
	}
	if e := d.edits[object]; e != nil {
		e.retracted = true
		d.declaredPaths[e.spelt]--
	}
	delete(d.entries, object)
	delete(d.edits, object)
}

// Prefetch leaves errors to Generate, which meets them again.
func (d *driver) Prefetch(object *plan.Object) {
	if e := d.edits[object]; e != nil {
		_, _ = d.visit(e)
	} else if e := d.entries[object]; e != nil {
		d.prefetchEntry(e)
	}
}

func (d *driver) prefetchEntry(e *entry) {
	_, _ = e.accounts(d.fs)
	switch e.kind {
	case nativeFile:
		_, _ = e.locateFile(d.fs)
	case nativeTree:
		d.prefetchTree(e)
	default:
		_, _ = d.fs.Resolve(e.path, 0)
		if e.hard {
			_, _ = d.fs.Resolve(e.source, 0)
		}
	}
}

func (d *driver) Ask(batch *remote.Batch) func() error { return d.fs.Ask(batch) }

func (d *driver) Generate(object *plan.Object, queue plan.Queue) (plan.Outcome, error) {
	outcome, err := d.generate(object, queue)
	if err != nil {
		return plan.Outcome{}, err
	}
	if code := object.Parameters.Get("onchange"); code != "" && len(outcome.Actions) > 0 {
		queue.Add(plan.Foreign(code))
	}
	if object.HoldsSecret() {
		outcome.Differences = nil
	}
	for _, path := range d.fs.TakeRepaired() {
		outcome.Warnings = append(outcome.Warnings, fmt.Sprintf("an interrupted run had left %s half written; it got its old content back", path))
	}
	return outcome, nil
}

func (d *driver) generate(object *plan.Object, queue plan.Queue) (outcome plan.Outcome, err error) {
	if object.Type.MapperDir != "" {
		e := d.edits[object]
		if e == nil {
			if e, err = d.newEdit(object); err != nil {
				return outcome, err
			}
			e.purged = true
		}
		return d.generateEdit(e, queue)
	}
	e := d.entries[object]
	if e == nil {
		if e, err = newEntry(object); err != nil {
			return outcome, err
		}
	}
	return d.generateEntry(e, queue)
}

func (d *driver) generateEntry(e *entry, queue plan.Queue) (plan.Outcome, error) {
	switch e.kind {
	case nativeFile:
		return d.generateFile(e, queue)
	case nativeDirectory:
		return d.generateChange(e, proposeDirectory, queue)
	case nativeLink:
		return d.generateChange(e, proposeLink, queue)
	}
	return d.generateTree(e, queue)
}

func (d *driver) List(kind *types.Type, filter cconfig.Parameters) ([]plan.Listing, error) {
	if kind.MapperDir != "" {
		return d.listRecords(kind, filter)
	}
	return d.listEntry(kind, filter)
}

func (d *driver) Forget() {
	d.fs.Forget()
	d.oldContentNoted = false
	d.index.reset()
	for _, l := range d.ledgers {
		l.round = ledgerRound{}
	}
}

// weightier picks among the errors of questions that were all asked, so that
// they share a request: one that is not yet answered counts least.
func weightier(first, second error) error {
	if first == nil || second != nil && errors.Is(first, plan.ErrUnexplored) {
		return second
	}
	return first
}
