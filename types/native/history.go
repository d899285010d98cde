package native

import (
	"errors"

	"cdist/internal/plan"
	"cdist/internal/targetfs"
)

// history is what a run has done about one file.
type history struct {
	// owner is the __file that has been generated for it, and kept the edits that
	// it found satisfied.
	owner *entry
	kept  []*edit
	// editsKnown is the count of declared edits when owner was first compared, and
	// hasLateEdits is set once one of the others has been about this file.
	editsKnown   int
	hasLateEdits bool
	// edits have been generated, and claims are theirs.
	edits  []*edit
	claims map[recordKey]*edit
	round  fileRound
}

// fileRound is the part of a history that lasts until a script runs.
type fileRound struct {
	// draft is the content of node.
	node  *targetfs.Node
	draft *draft
	// step is the last write, for a file that programs keep.
	step *write
	// wishes are the edits that have been generated on this content.
	wishes []*edit
}

type recordKey struct {
	format *format
	record string
}

func (d *editDriver) history(path string) *history {
	l := d.histories[path]
	if l == nil {
		l = &history{}
		d.histories[path] = l
	}
	return l
}

func (l *history) activeOwner() *entry {
	if l.owner == nil || l.owner.retracted {
		return nil
	}
	return l.owner
}

// editIndex finds the declared edits of a resolved path. It is filled only when
// it is needed, and anew after each script.
type editIndex struct {
	all []*edit
	// done counts those of all that byPath covers.
	done   int
	byPath map[string][]*edit
}

// editsOn lists the declared edits that concern a file, including retracted ones.
func (d *editDriver) editsOn(path string) ([]*edit, error) {
	x := &d.index
	if x.byPath == nil {
		x.byPath = map[string][]*edit{}
	}
	var unexplored error
	for _, e := range x.all[x.done:] {
		var visits []visit
		if !e.retracted {
			var err error
			// An edit that cannot be placed fails in its own turn.
			if visits, err = d.visit(e); errors.Is(err, plan.ErrUnexplored) {
				unexplored = err
			}
		}
		if unexplored == nil {
			for _, v := range visits {
				x.byPath[v.place.Path] = append(x.byPath[v.place.Path], v.edit)
			}
			x.done++
		}
	}
	return x.byPath[path], unexplored
}
