package native

import (
	"cmp"
	"fmt"
	"path"
	"slices"

	"cdist/internal/plan"
	"cdist/internal/targetfs"
	"cdist/types/filemapper"
)

// visit is an edit's business with one file.
type visit struct {
	edit     *edit
	handling filemapper.Handling
	place    targetfs.Place
	history  *history
	change   filemapper.Change
	// step is the write that takes the change; isNew if it is not queued yet.
	step  *write
	isNew bool
}

// locateMapped resolves a mapped file, and has it read.
func locateMapped(fs *targetfs.FS, name string, handling filemapper.Handling) (targetfs.Place, error) {
	if handling.Read != "" {
		_, err := fs.Output(handling.Read)
		return targetfs.Place{Path: name, Node: &targetfs.Node{Kind: targetfs.File}}, err
	}
	place, err := fs.Resolve(name, targetfs.Follow|targetfs.Bytes)
	if err != nil {
		return place, err
	}
	return place, fs.CheckLinks(place)
}

// open resolves the visit's file, and makes sure that its history has a draft.
func (d *editDriver) open(v *visit) (err error) {
	v.handling = v.edit.format.mapper.Handling(v.edit.file)
	if v.place, err = locateMapped(d.fs, v.edit.file, v.handling); err != nil {
		return err
	}
	v.history = d.history(v.place.Path)
	round := &v.history.round
	if v.handling.Read != "" && round.step != nil {
		v.place.Node.By, v.place.After = round.step, []plan.Step{round.step}
	}
	bothMissing := round.node != nil && round.node.Kind == targetfs.Missing && v.place.Node.Kind == targetfs.Missing
	if round.draft != nil && (round.node == v.place.Node || bothMissing || v.handling.Read != "") {
		return nil
	}
	var content []byte
	if v.handling.Read != "" {
		content, err = d.fs.Output(v.handling.Read)
	} else {
		content, err = d.bytesAt(v.place)
	}
	if err == nil {
		*round = fileRound{node: v.place.Node, draft: newDraft(content, v.history.edits)}
	}
	return err
}

// visit opens the files of an edit: first the one that the record belongs in, so
// that a record which moves is never in neither.
func (d *editDriver) visit(e *edit) ([]visit, error) {
	r, err := e.findRoute(targetFiles{d, e.format})
	if err != nil {
		return nil, err
	}
	others, err := d.expand(r.patterns, r.home)
	visits := make([]visit, 0, 1+len(others))
	for i, file := range append([]string{r.home}, others...) {
		v := visit{edit: e.on(file, i == 0)}
		openErr := d.open(&v)
		if openErr == nil && !slices.ContainsFunc(visits, func(other visit) bool { return other.history == v.history }) {
			visits = append(visits, v)
		}
		err = weightier(err, openErr)
	}
	return visits, err
}

func (d *editDriver) generateEdit(e *edit, queue plan.Queue) (outcome plan.Outcome, err error) {
	// A write with hooks is unpredicted code, but further edits of its file may join it.
	pending := queue.Await(plan.UnpredictedCode)
	if pending != nil && (d.last == nil || d.last.Predicted() || !queue.CanJoin(d.last) || !d.last.isOfType(e.format)) {
		return outcome, pending
	}
	visits, err := d.visit(e)
	if err == nil {
		err = d.prepareAll(visits, queue)
	}
	if pending != nil && (err != nil || slices.ContainsFunc(visits, func(v visit) bool { return v.isNew })) {
		return outcome, pending
	} else if err != nil {
		return outcome, err
	}
	if first, err := d.queueGencode(e, queue); err != nil {
		return outcome, err
	} else if first != nil {
		// The edit must not join a write that comes before that code.
		for i := range visits {
			visits[i].place.After = append(slices.Clip(visits[i].place.After), first)
			if err := d.prepare(&visits[i], queue); err != nil {
				return outcome, err
			}
		}
	}
	for i := range visits {
		if err := d.commit(&visits[i], queue); err != nil {
			return outcome, err
		}
		d.hideOldValues(&visits[i])
		visits[i].report(&outcome)
	}
	if pending != nil && len(outcome.Actions) == 0 {
		outcome.Recheck = plan.AfterScript
	}
	return outcome, nil
}

func (w *write) isOfType(f *format) bool {
	return slices.ContainsFunc(w.hooks, func(hooks targetfs.Hooks) bool { return hooks.Type == f.kind.Name })
}

func (d *editDriver) prepareAll(visits []visit, queue plan.Queue) error {
	if err := visits[0].checkClaim(); err != nil {
		return err
	}
	if e := visits[0].edit; !e.wish.Absent && visits[0].handling.Read == "" {
		if err := cmp.Or(d.checkNotRemoved(e.object, path.Dir(visits[0].place.Path)), d.checkNotRemoved(e.object, e.claim.MountPoint)); err != nil {
			return err
		}
	}
	if err := carryOver(visits[0], visits[1:]); err != nil {
		return err
	}
	for i := range visits {
		if err := d.prepare(&visits[i], queue); err != nil {
			return err
		}
	}
	return nil
}

// checkClaim catches two objects whose files turn out to be the same.
func (v *visit) checkClaim() error {
	e := v.edit
	if e.claim.Record == "" || e.purged {
		return nil
	}
	key := recordKey{e.format, e.claim.Record}
	other := v.history.claims[key]
	if other != nil && other.object != e.object && !other.original().retracted && other.claim.Want != e.claim.Want {
		return fmt.Errorf("conflict: %s and %s want different things of the same record in %s; keep one of them", other.object.Name, e.object.Name, v.place.Path)
	}
	if v.history.claims == nil {
		v.history.claims = map[recordKey]*edit{}
	}
	v.history.claims[key] = e
	return nil
}

// prepare finds the change and its step, and does all that can fail.
func (d *editDriver) prepare(v *visit, queue plan.Queue) (err error) {
	l := v.history
	if v.change, err = l.round.draft.check(v.edit); err != nil || v.change.Action == filemapper.None {
		return err
	}
	owner := l.activeOwner()
	if owner != nil && owner.state == absent && v.place.Node.Kind == targetfs.Missing && v.edit.file == owner.path {
		return fmt.Errorf("conflict: %s removes the file that %s writes to; keep one of them", owner.object.Name, v.edit.object.Name)
	}
	v.step, _ = v.place.Node.By.(*write)
	if v.isNew = v.step == nil || v.place.Node.Kind != targetfs.File || !d.mayOvertake(v) || !queue.CanJoin(v.step, v.after()...); v.isNew {
		v.step = &write{target: d.target, name: v.edit.file, handling: v.handling}
		if err := v.step.aim(d.fs, v.place); err != nil {
			return err
		}
		if v.handling.Read != "" && v.step.before == nil {
			v.step.before = new(targetfs.Text(l.round.draft.content))
		}
	}
	if owner != nil && owner.dictates() && !v.step.composes {
		source, err := d.content(d.fs, owner)
		if err != nil {
			return err
		}
		v.step.source, v.step.composes = &source, true
	}
	return nil
}

// mayOvertake reports whether the edit can go before the steps that follow its
// file's write. Validators and hooks are commands, which might tell.
func (d *editDriver) mayOvertake(v *visit) bool {
	runsCommands := cmp.Or(v.handling.Validate, v.handling.PreFlush, v.handling.PostFlush, v.edit.object.Parameters.Get("validate")) != ""
	return v.step.number == d.queued-1 || !runsCommands && len(v.step.validators) == 0 && d.lastValidated < v.step.number
}

// after lists the steps that the visit relies on, other than its own.
func (v *visit) after() []plan.Step {
	return slices.DeleteFunc(slices.Clone(v.place.After), func(step plan.Step) bool { return step == plan.Step(v.step) })
}

func (d *editDriver) commit(v *visit, queue plan.Queue) error {
	e, l, w := v.edit, v.history, v.step
	if (e.hidesFile() || d.host.Secrets.Covers(e.object)) && !e.evicts {
		d.secret[v.place.Path] = true
	}
	l.hasLateEdits = l.hasLateEdits || l.activeOwner() != nil && e.declaredAt >= l.editsKnown && !e.purged
	if w == nil && e.evicts && (l.activeOwner() == nil || !l.owner.dictates()) {
		return nil
	}
	if w != nil {
		if err := l.round.draft.apply(e); err != nil {
			return err
		}
	} else {
		l.round.draft.seen = append(l.round.draft.seen, e)
	}
	l.edits, l.round.wishes = append(l.edits, e), append(l.round.wishes, e)
	if w == nil {
		return nil
	}
	if w.composes && len(l.kept) > 0 {
		l.edits, l.kept = slices.Concat(l.kept, l.edits), nil
	}
	w.take(e, v.handling, l)
	w.old.Place = w.old.Via(v.place)
	if v.isNew {
		d.add(queue, w, v.after())
	} else {
		queue.Join(w, v.after()...)
	}
	if len(w.validators) > 0 {
		d.lastValidated = max(d.lastValidated, w.number)
	}
	if l.round.step = w; v.handling.Read == "" {
		l.round.node = d.fs.Predict(v.place, w.adjustment.node.Renewed(), w)
	}
	return nil
}

// take makes an edit part of the write.
func (w *write) take(e *edit, handling filemapper.Handling, l *history) {
	w.result, w.differs, w.notesSource = nil, false, l.hasLateEdits
	w.draft, w.wishes, w.composition = l.round.draft, l.round.wishes, l.edits
	w.edits = append(w.edits, e)
	w.takeBefore(w.old.Place)
	w.addValidator(handling.Validate)
	w.addValidator(e.object.Parameters.Get("validate"))
	owner := l.activeOwner()
	if owner != nil {
		w.addValidator(owner.validate)
	}
	w.unlinkEmpty = (w.unlinkEmpty || handling.UnlinkEmpty) && (owner == nil || !owner.occupies())
	hooks := targetfs.Hooks{Type: e.object.Type.Name, Before: handling.PreFlush, After: handling.PostFlush}
	if cmp.Or(hooks.Before, hooks.After) != "" && !slices.Contains(w.hooks, hooks) {
		w.hooks = append(w.hooks, hooks)
	}
	if e.hidesFile() {
		w.target.secret[w.old.Path] = true
	}
}

func (v *visit) report(outcome *plan.Outcome) {
	if v.step == nil {
		return
	}
	action := map[filemapper.Action]string{filemapper.Add: "add", filemapper.Update: "update", filemapper.Remove: "remove"}[v.change.Action]
	if v.edit.evicts {
		action += " from " + v.edit.file
	}
	outcome.Actions = append(outcome.Actions, action)
	if !v.edit.evicts || len(outcome.Actions) == 1 {
		outcome.Differences = append(outcome.Differences, v.change.Differences...)
		outcome.Messages = append(outcome.Messages, v.change.Messages...)
	}
}
