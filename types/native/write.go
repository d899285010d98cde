package native

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"cdist/internal/plan"
	"cdist/internal/targetfs"
	"cdist/remote"
	"cdist/types/filemapper"
)

// write is the step that changes one file, for a __file and any number of edits.
type write struct {
	target *target
	// number counts the steps that were queued before this one.
	number int
	// name is the path as the first object spelt it.
	name string
	// owner is the __file that began the step; if there is none, an edit did,
	// and handling is that edit's.
	owner    *entry
	handling filemapper.Handling

	old targetfs.Old
	// before is the old content, where it is known.
	before     *targetfs.Content
	adjustment adjustment

	// source, if set, takes the place of the old content.
	source *targetfs.Content
	// composes is set where the result is source with composition applied in
	// declaration order. Otherwise it is what draft holds.
	composes    bool
	composition []*edit
	kept        []*edit
	draft       *draft
	// edits are those that changed something, and wishes all that must hold.
	edits, wishes []*edit
	hooks         []targetfs.Hooks
	validators    []string
	unlinkEmpty   bool
	// notesSource is set where the result is to be noted on the target; see lateEdits.
	notesSource bool

	// result caches content until another edit joins, and differs that it is not
	// the old content.
	result  *targetfs.Content
	differs bool
}

func (w *write) Predicted() bool { return len(w.hooks) == 0 }

func (w *write) Paths() []string { return []string{w.old.Path} }

// Failed keeps the step's edits out of later compositions.
func (w *write) Failed() {
	for _, e := range w.edits {
		e.failed = true
	}
}

// aim works out what the step finds at a place, and what it starts from.
func (w *write) aim(fs *targetfs.FS, place targetfs.Place) (err error) {
	w.old = targetfs.Old{Place: place, Read: w.handling.Read, Write: w.handling.Write}
	w.before, w.result, w.differs = nil, nil, false
	if previous := pendingWrite(place); previous != nil {
		content, err := previous.content()
		if err != nil {
			return err
		}
		if w.before = &content; previous.removes(content) {
			w.old.Node, w.before = &targetfs.Node{}, nil
		}
	}
	w.takeBefore(place)
	isFile := w.old.Node.Kind == targetfs.File
	e := w.owner
	switch {
	case e == nil && isFile:
		w.adjustment = adjustment{node: *place.Node}
		return nil
	case e == nil:
		w.adjustment = adjustment{node: fs.NewNode(targetfs.File, place.Parent)}
		w.adjustment.node.Mode = cmp.Or(w.handling.NewMode, 0o644)
		w.adjustment.Mode = octal(w.adjustment.node.Mode)
		return place.CheckParent()
	case e.state == absent:
		return nil
	}
	w.adjustment, err = e.adjust(fs, w.old.Place, targetfs.File)
	if err = weightier(weightier(place.CheckParent(), err), e.checkReplaceable(fs, place)); err != nil {
		return err
	}
	w.addValidator(e.validate)
	if isFile && !e.dictates() {
		w.source = nil
		return nil
	}
	if isFile && w.before == nil {
		if w.old.Digest, err = fs.Digest(place); err != nil {
			return err
		}
	}
	if w.composes = e.dictates(); w.source == nil {
		source, err := w.target.content(fs, e)
		if err != nil {
			return err
		}
		w.source = &source
	}
	return nil
}

func (w *write) takeBefore(place targetfs.Place) {
	if place.HasBytes() {
		data, _ := place.Bytes()
		w.before = new(targetfs.Text(data))
	}
}

func (w *write) addValidator(command string) {
	if command != "" && !slices.Contains(w.validators, command) {
		w.validators = append(w.validators, command)
	}
}

// content gives what the file is to hold, once it has been checked.
func (w *write) content() (targetfs.Content, error) {
	var data []byte
	var err error
	switch {
	case w.result != nil:
		return *w.result, nil
	case w.composes && len(w.composition) > 0:
		if data, err = fileBytes(*w.source); err == nil {
			data, err = compose(data, w.composition)
		}
	case w.draft != nil && !w.composes:
		data, err = w.draft.finish(w.wishes)
	case w.source != nil:
		return *w.source, nil
	}
	if err != nil {
		return targetfs.Content{}, err
	}
	w.result = new(targetfs.Text(data))
	return *w.result, nil
}

// leavesContent reports that the old file has the wanted content already.
func (w *write) leavesContent() (bool, error) {
	switch {
	case w.old.Node.Kind != targetfs.File || w.differs:
		return false, nil
	case w.source == nil && w.draft == nil:
		return true, nil
	}
	content, err := w.content()
	if err != nil {
		return false, err
	}
	if w.before != nil {
		return content.Equal(*w.before)
	}
	return w.target.fs.Holds(w.old.Place, content)
}

func (w *write) removes(content targetfs.Content) bool {
	if w.owner != nil {
		return w.owner.state == absent
	}
	return w.unlinkEmpty && content.Size() == 0 && w.old.Read == "" && !w.old.EndsInLink()
}

func (w *write) Render() (plan.Code, error) {
	d, old := w.target, w.old
	content, err := w.content()
	if err != nil {
		return plan.Code{}, err
	}
	same, err := w.leavesContent()
	if err != nil {
		return plan.Code{}, err
	}
	if w.before != nil {
		if old.Digest, err = d.fs.Sum(*w.before); err != nil {
			return plan.Code{}, err
		}
	} else if old.Node.Size > targetfs.MaxBytes {
		// Nothing of it is kept, the bucket gets whatever is there, and hashing takes long.
		old.Digest = ""
	}
	secret := d.secret[w.name] || d.secret[old.Path] || w.owner != nil && w.owner.sensitive || d.holdsSecret(content) ||
		w.before != nil && d.holdsSecret(*w.before)
	script := d.fs.NewScript()
	// An edit keeps the secret that an earlier run, or another manifest, has put there.
	hidden := secret || d.host.WasSecret(old.Path)
	if hidden {
		script.HideContent()
	}
	switch removes := w.removes(content); {
	case removes && old.Node.Kind != targetfs.File:
		return plan.Code{}, nil
	case removes:
		err = script.Around(old, w.hooks, func() error { script.Remove(old, false); return nil })
	case same && w.adjustment.Attributes == (targetfs.Attributes{}):
		return plan.Code{}, nil
	case same:
		script.Expect(targetfs.Old{Place: old.Place})
		script.Set(w.adjustment.Attributes)
		return script.Code(), nil
	default:
		var interim *targetfs.Content
		if last, ok := d.written[old.Path]; ok && w.before != nil {
			// If that cannot be told, it is backed up.
			if same, _ := last.Equal(*w.before); same {
				interim = w.before
			}
		}
		d.written[old.Path] = content
		err = script.Around(old, w.hooks, func() error {
			return script.Write(old, targetfs.Write{
				Content: content, Attributes: w.adjustment.Attributes, Validators: w.validators,
				Sensitive: hidden, Force: w.owner != nil && w.owner.force, Interim: interim,
			})
		})
	}
	if err == nil && w.notesSource && w.composes {
		err = noteComposition(d.fs, script, old.Path, *w.source, content)
	}
	code := script.Code()
	if d.host.WantDiffs && !secret {
		code.Diff, code.DiffOf = diff(old, w.before, content, w.removes(content)), []string{old.Path, w.name}
	}
	return code, err
}

// Reread starts the step over from what the file holds now.
func (w *write) Reread(ctx context.Context, session *remote.Session) error {
	fs := w.target.fs.Blank()
	return fs.Explore(ctx, session, func() error {
		place, found, err := w.locateAgain(fs)
		if err != nil {
			return err
		}
		if err := w.aim(fs, place); err != nil {
			return err
		}
		if w.old.Read != "" {
			w.before = new(targetfs.Text(found))
		}
		if w.composes || len(w.edits) == 0 {
			return nil
		}
		if w.source != nil {
			if found, err = fileBytes(*w.source); err != nil {
				return err
			}
		}
		// Earlier steps' edits are not redone: they may have been held back by a failure.
		w.draft, w.wishes = newDraft(found, nil), w.edits
		for _, e := range w.wishes {
			if err := w.draft.apply(e); err != nil {
				return fmt.Errorf("%s: %w", e.object.Name, err)
			}
		}
		return nil
	})
}

func (w *write) locateAgain(fs *targetfs.FS) (place targetfs.Place, found []byte, err error) {
	if w.owner == nil {
		if place, err = locateMapped(fs, w.name, w.handling); err == nil && w.handling.Read != "" {
			found, err = fs.Output(w.handling.Read)
		} else if err == nil {
			found, err = place.Bytes()
		}
		return place, found, err
	}
	place, err = w.owner.locateFile(fs)
	if err != nil || place.Node.Kind != targetfs.File || len(w.edits) == 0 || w.composes {
		return place, nil, err
	}
	read, err := fs.Resolve(place.Path, targetfs.Bytes)
	if err == nil {
		found, err = read.Bytes()
	}
	return read.Via(place), found, err
}
