// Package native is the Go side of __file, __directory, __link, __tree, __purge
// and of every type that has a mapper. One driver serves them all, so that each
// sees the files as the pending steps of the others will leave them.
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
	nativePurge     = "purge"
)

// driver hands each object to the part that knows its kind.
type driver struct {
	*target
	paths  *entryDriver
	editor *editDriver
	purges *purgeDriver
}

// target is what the parts share: the picture of the host's files, and the steps
// that are pending on it.
type target struct {
	host plan.Host
	fs   *targetfs.FS
	// declaredPaths counts the objects on each path, as it was spelt.
	declaredPaths map[string]int
	// absentDirs holds the directories that are declared absent, as spelt and as resolved.
	absentDirs map[string]*entry
	// compared holds the objects that have had their turn.
	compared map[*plan.Object]bool
	// secret is Host.SecretFiles.
	secret map[string]bool
	// written holds the last content that this run has given each resolved path.
	written map[string]targetfs.Content

	// queued counts the steps so far, and last is the latest if that is a write.
	queued int
	last   *write
	// lastValidated is the number of the latest write that has a validator.
	lastValidated int
}

// entryDriver compares files, directories, links and trees.
type entryDriver struct {
	*target
	editor  *editDriver
	entries map[*plan.Object]*entry
	// occupants is by resolved path, and lasts for the run.
	occupants map[string]*entry
	// oldContentNoted is set once this round has asked for all that diffs need.
	oldContentNoted bool
	late            lateEdits
}

// editDriver compares the records in mapped files.
type editDriver struct {
	*target
	edits   map[*plan.Object]*edit
	formats map[*types.Type]*format
	index   editIndex
	// histories is by resolved path, and lasts for the run.
	histories map[string]*history
}

// NewDriver returns the driver of files for one host.
func NewDriver(host plan.Host) plan.EarlyDriver {
	t := &target{
		host: host, fs: targetfs.New(host.WorkDir, host.StateDir, host.DryRun),
		absentDirs: map[string]*entry{}, compared: map[*plan.Object]bool{},
		declaredPaths: map[string]int{}, secret: host.SecretFiles, written: map[string]targetfs.Content{}, lastValidated: -1,
	}
	editor := &editDriver{target: t, edits: map[*plan.Object]*edit{}, formats: map[*types.Type]*format{}, histories: map[string]*history{}}
	return &driver{
		target: t, editor: editor, purges: &purgeDriver{host: host, progress: map[*plan.Object]*purgeProgress{}},
		paths: &entryDriver{target: t, editor: editor, entries: map[*plan.Object]*entry{}, occupants: map[string]*entry{}},
	}
}

func (t *target) add(queue plan.Queue, step plan.Step, after []plan.Step) {
	if t.last, _ = step.(*write); t.last != nil {
		t.last.number = t.queued
	}
	t.queued++
	queue.Add(step, after...)
}

func (d *driver) Connect(workDir, stateDir string) { d.fs.SetDirs(workDir, stateDir) }

func (d *driver) Declare(object *plan.Object) (plan.Relations, error) {
	if object.Type.MapperDir != "" {
		return d.editor.declareEdit(object)
	} else if object.Type.Native == nativePurge {
		return d.purges.declare(object)
	}
	e, err := newEntry(object)
	if err != nil {
		return plan.Relations{}, err
	}
	d.paths.entries[object] = e
	d.declaredPaths[e.path]++
	if e.removesDirectory() {
		d.absentDirs[e.path] = e
	}
	if e.sensitive {
		d.secret[e.path] = true
	}
	return e.relations(), nil
}

func (d *driver) Retract(object *plan.Object) {
	if e := d.paths.entries[object]; e != nil {
		e.retracted = true
		d.declaredPaths[e.path]--
	}
	if e := d.editor.edits[object]; e != nil {
		e.retracted = true
		d.declaredPaths[e.spelt]--
	}
	delete(d.paths.entries, object)
	delete(d.editor.edits, object)
}

// Prefetch leaves errors to Generate, which meets them again.
func (d *driver) Prefetch(object *plan.Object) {
	if e := d.editor.edits[object]; e != nil {
		_, _ = d.editor.visit(e)
	} else if e := d.paths.entries[object]; e != nil {
		d.paths.prefetchEntry(e)
	}
}

func (d *entryDriver) prefetchEntry(e *entry) {
	_, _ = e.accounts(d.fs)
	switch e.kind {
	case nativeFile:
		_, _ = e.locateFile(d.fs)
		if e.remoteSource != "" && e.dictates() {
			_, _ = e.locateSource(d.fs, targetfs.Digest)
		}
	case nativeTree:
		d.prefetchTree(e)
	default:
		_, _ = d.fs.Resolve(e.path, 0)
		if e.hard {
			_, _ = d.fs.Resolve(e.source, 0)
		} else if e.recursive && e.state == present {
			d.planRecursion(e)
			_, _ = e.lackingInside(d.fs)
		}
	}
}

func (d *driver) Ask(batch *remote.Batch) func() error { return d.fs.Ask(batch) }

func (d *driver) Generate(object *plan.Object, queue plan.Queue) (plan.Outcome, error) {
	outcome, err := d.generate(object, queue)
	if err != nil {
		return plan.Outcome{}, err
	}
	d.compared[object] = true
	if d.host.Secrets.Covers(object) {
		outcome.Differences = nil
	}
	for _, path := range d.fs.TakeRepaired() {
		outcome.Warnings = append(outcome.Warnings, fmt.Sprintf("an interrupted run had left %s half written; it got its old content back", path))
	}
	return outcome, nil
}

func (d *driver) generate(object *plan.Object, queue plan.Queue) (outcome plan.Outcome, err error) {
	if object.Type.Native == nativePurge {
		return d.purges.generate(object, queue)
	}
	if object.Type.MapperDir != "" {
		e := d.editor.edits[object]
		if e == nil {
			if e, err = d.editor.newEdit(object); err != nil {
				return outcome, err
			}
			e.purged = true
		}
		return d.editor.generateEdit(e, queue)
	}
	if err := queue.Await(plan.UnpredictedCode); err != nil {
		return outcome, err
	}
	return d.paths.generateEntry(d.paths.entries[object], queue)
}

func (d *entryDriver) generateEntry(e *entry, queue plan.Queue) (plan.Outcome, error) {
	switch e.kind {
	case nativeFile:
		return d.generateFile(e, queue)
	case nativeDirectory:
		if e.recursive && e.state == present {
			if err := d.awaitInside(e, queue); err != nil {
				return plan.Outcome{}, err
			}
		}
		return d.generateChange(e, proposeDirectory, queue)
	case nativeLink:
		return d.generateChange(e, proposeLink, queue)
	}
	return d.generateTree(e, queue)
}

func (d *driver) List(kind *types.Type, filter cconfig.Parameters) ([]plan.Listing, error) {
	if kind.MapperDir != "" {
		return d.editor.listRecords(kind, filter)
	}
	return d.paths.listEntry(kind, filter)
}

func (d *driver) Forget() {
	d.fs.Forget()
	d.last, d.paths.oldContentNoted = nil, false
	d.editor.index = editIndex{all: d.editor.index.all}
	for _, h := range d.editor.histories {
		h.round = fileRound{}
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
