package native

import (
	"errors"
	"slices"

	"cdist/internal/plan"
	"cdist/internal/targetfs"
)

// locateFile resolves a __file. One that gives no content is met by a symlink
// to a regular file, as in cdist 7; any other symlink is replaced.
func (e *entry) locateFile(fs *targetfs.FS) (targetfs.Place, error) {
	if e.dictates() {
		return fs.Resolve(e.path, targetfs.Digest)
	}
	place, err := fs.Resolve(e.path, 0)
	if e.hasContent() || !e.occupies() || err == nil && place.Node.Kind != targetfs.Symlink {
		return place, err
	}
	target, followErr := fs.Resolve(e.path, targetfs.Follow)
	switch {
	case err != nil || errors.Is(followErr, plan.ErrUnexplored):
		return place, weightier(err, followErr)
	case followErr != nil || target.Node.Kind != targetfs.File:
		return place, nil
	case e.owner+e.group+e.mode != "":
		return target, fs.CheckLinks(target)
	}
	return target, nil
}

func (d *entryDriver) generateFile(e *entry, queue plan.Queue) (plan.Outcome, error) {
	place, err := e.locateFile(d.fs)
	if err != nil {
		_, _ = e.accounts(d.fs)
		return plan.Outcome{}, err
	}
	outcome := plan.Outcome{Explorers: explorers(place)}
	if e.state == preExists {
		return outcome, e.checkPreExists(place, targetfs.File)
	}
	if err := d.checkOccupant(e, place); err != nil {
		return outcome, err
	}
	w := &write{target: d.target, name: e.path, owner: e}
	rewrites, err := d.compareFile(w, place)
	d.noteSecret(w, place)
	isFile := place.Node.Kind == targetfs.File
	if err == nil && rewrites && isFile && e.dictates() && !queue.TreeKnown() {
		var composed bool
		if composed, err = d.late.composed(d.fs, place, *w.source); composed {
			rewrites, outcome.Recheck = false, plan.AfterAllManifests
		}
	}
	if err != nil {
		return outcome, err
	}
	// The manifest that declares a kept edit may not do so again in its turn.
	if len(w.kept) > 0 && queue.AwaitTree() != nil {
		outcome.Recheck = plan.AfterAllManifests
	}
	switch {
	case e.state == absent && isFile:
		outcome.Actions, outcome.Messages = []string{"remove"}, []string{"remove"}
	case e.state == absent:
	case rewrites && isFile:
		outcome.Actions, outcome.Messages = []string{"update"}, []string{"upload"}
	case rewrites:
		outcome.Actions, outcome.Messages = []string{"create"}, []string{"create"}
		if place.Node.Kind != targetfs.Missing {
			outcome.Actions = []string{"replace " + noun(place.Node.Kind)}
		}
		if e.hasContent() {
			outcome.Messages = []string{"upload"}
		}
	}
	if e.state != absent {
		w.adjustment.report(e, &outcome, rewrites, "")
	}
	l := d.editor.history(place.Path)
	if l.owner != e {
		l.editsKnown = len(d.editor.index.all)
	}
	if l.activeOwner() == nil || e.dictates() || !l.owner.dictates() && e.occupies() {
		l.owner, l.kept = e, w.kept
	}
	if len(outcome.Actions) == 0 {
		return outcome, nil
	}
	w.notesSource = l.hasLateEdits
	node := w.adjustment.node
	if rewrites {
		node, w.differs = node.Renewed(), true
	} else {
		w.source, w.composes, w.result = nil, false, nil
	}
	if place.Node.Kind == targetfs.Directory {
		place.After = slices.Concat(place.After, d.fs.PendingBelow(place))
	}
	if d.add(queue, w, place.After); len(w.validators) > 0 {
		d.lastValidated = w.number
	}
	d.fs.Predict(place, node, w)
	return outcome, nil
}

// compareFile prepares the write, and reports whether it replaces the content.
func (d *entryDriver) compareFile(w *write, place targetfs.Place) (rewrites bool, err error) {
	e, isFile := w.owner, place.Node.Kind == targetfs.File
	if e.state == absent && !isFile {
		return false, nil
	}
	if copied, err := d.isCopyAlready(e, place); err != nil {
		return false, err
	} else if copied {
		// With a source in place, aim reads none.
		w.source = &targetfs.Content{}
		return false, w.aim(d.fs, place)
	}
	if err := w.aim(d.fs, place); err != nil {
		return false, err
	}
	rewrites = !isFile || e.state == absent
	if e.dictates() {
		w.composition = slices.Clip(d.editor.history(place.Path).edits)
	}
	if e.dictates() && isFile {
		if rewrites, err = d.contentDiffers(w, place); err != nil {
			return false, err
		}
	}
	if !rewrites {
		return false, nil
	}
	if isFile && d.wantsOldContent(e, place) {
		if place, err = d.fs.Resolve(place.Path, targetfs.Bytes); err != nil {
			d.noteOldContent()
			return false, err
		}
		w.takeBefore(place)
	}
	_, err = w.content()
	return true, err
}

// contentDiffers compares a file with its source, composed with the edits that
// are generated or that the file satisfies already.
func (d *entryDriver) contentDiffers(w *write, place targetfs.Place) (bool, error) {
	if same, err := w.leavesContent(); err != nil || same {
		return false, err
	}
	declared, err := d.editor.editsOn(place.Path)
	if err != nil || len(declared) == 0 {
		return true, err
	}
	if place, err = d.fs.Resolve(place.Path, targetfs.Bytes); err != nil {
		return true, err
	}
	found, err := d.bytesAt(place)
	if err != nil {
		return true, err
	}
	w.kept = satisfied(found, declared)
	w.composition = append(w.composition, w.kept...)
	w.result = nil
	same, err := w.leavesContent()
	return !same, err
}

// bytesAt gives a file's content as pending steps will leave it; nil if it is missing.
func (d *target) bytesAt(place targetfs.Place) ([]byte, error) {
	w := pendingWrite(place)
	if w == nil {
		return place.Bytes()
	}
	content, err := w.content()
	if err != nil || w.removes(content) {
		return nil, err
	}
	return fileBytes(content)
}

// fileBytes never gives nil, which tells mappers that a file is missing.
func fileBytes(content targetfs.Content) ([]byte, error) {
	data, err := content.Bytes()
	if data == nil {
		data = []byte{}
	}
	return data, err
}

// pendingWrite gives the step that decides a file's content, if there is one.
func pendingWrite(place targetfs.Place) *write {
	w, _ := place.Node.By.(*write)
	for w != nil && w.source == nil && w.draft == nil {
		w = pendingWrite(w.old.Place)
	}
	if place.Node.Kind != targetfs.File {
		return nil
	}
	return w
}

func (d *entryDriver) wantsOldContent(e *entry, place targetfs.Place) bool {
	return d.host.WantDiffs && !e.sensitive && place.Node.By == nil && place.Node.Size <= maxDiffed
}

// noteOldContent asks for the old content of all files that seem to differ, so
// that a chain of them costs one request. What it reads of the sources is only
// a hint: they are read again when their turn comes.
func (d *entryDriver) noteOldContent() {
	if d.oldContentNoted {
		return
	}
	d.oldContentNoted = true
	for _, e := range d.entries {
		if e.kind == nativeFile && (e.dictates() || e.state == absent) {
			_ = d.noteOldContentOf(e)
		}
	}
}

func (d *entryDriver) noteOldContentOf(e *entry) error {
	place, err := e.locateFile(d.fs)
	if err != nil || place.Node.Kind != targetfs.File || !d.wantsOldContent(e, place) {
		return err
	}
	if source, err := e.sourceContent(); err == nil && e.dictates() {
		if same, _ := d.fs.Holds(place, source); same {
			return nil
		}
	}
	_, err = d.fs.Resolve(place.Path, targetfs.Bytes)
	return err
}
