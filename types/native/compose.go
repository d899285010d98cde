package native

import (
	"fmt"
	"slices"

	"cdist/types/filemapper"
)

// inOrder sorts edits as they were declared, without repeated, failed and retracted ones.
func inOrder(edits []*edit) []*edit {
	met := map[*edit]bool{}
	edits = slices.DeleteFunc(slices.Clone(edits), func(e *edit) bool {
		if e.failed {
			return true
		}
		repeated := met[e.original()]
		met[e.original()] = true
		return repeated || e.original().retracted
	})
	slices.SortStableFunc(edits, func(a, b *edit) int { return slices.Compare(a.object.Order, b.object.Order) })
	return edits
}

// compose applies edits to a source in declaration order. The second pass is
// for an edit that builds on one declared after it.
func compose(source []byte, edits []*edit) ([]byte, error) {
	edits = inOrder(edits)
	d := newDraft(source, nil)
	for _, e := range edits {
		_ = d.apply(e)
	}
	if err := d.flush(); err != nil {
		return nil, err
	}
	for _, e := range edits {
		if err := d.apply(e); err != nil {
			return nil, fmt.Errorf("%s cannot be applied to the source of %s: %w", e.object.Name, e.file, err)
		}
	}
	return d.finish(edits)
}

// satisfied picks the edits that have nothing to change in the content.
func satisfied(content []byte, edits []*edit) []*edit {
	d := newDraft(content, nil)
	unreadable := map[*format]bool{}
	return slices.DeleteFunc(inOrder(edits), func(e *edit) bool {
		if unreadable[e.format] {
			return true
		}
		change, err := d.check(e)
		unreadable[e.format] = d.parsings[e.format] == nil
		return err != nil || change.Action != filemapper.None
	})
}
