package catalog

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"cdist/cconfig"
	"cdist/internal/lazydir"
	"cdist/internal/plan"
	"cdist/internal/report"
	"cdist/stages/internal/queue"
	"cdist/types"
)

// Object is one of the host's objects.
type Object struct {
	*cconfig.Object
	Type *types.Type
	Dir  *lazydir.Dir
	// View is replaced, never changed, when the values change.
	View *plan.Object

	// Relations is what its type has said when it was admitted.
	Relations plan.Relations
	// Merged holds the declarations that its conflict handler has combined.
	Merged []cconfig.Declaration
	// Findings is nil until its explorers have run.
	Findings *Findings
	// Certain is set if its expansion cannot come out differently in its turn.
	Certain bool
	Steps   []*queue.Step

	// Selected objects get code. With RefreshOnly, their gencode is not asked.
	Selected, RefreshOnly bool
	// Pending marks, in a dry run, an object that depends on code that did not run.
	Pending bool

	state     State
	wasOpened bool
	// lostDeclarations is set once a withdrawn expansion has taken some with it.
	lostDeclarations bool
	// commonHandler, if set, is the conflict handler that every declaration names.
	commonHandler string
	// order is the place of its first declaration.
	order []int
	// declarers counts its declarations by who made them.
	declarers map[*Object]int
	calls     []call
	children  []*Object
	links     []*link
	schedule  waitState
	// context is what meta/path and meta/tags hold.
	context string
}

// call is one declaration in the order of a manifest.
type call struct {
	declaration *cconfig.Declaration
	object      *Object
}

// Findings are the results of an object's explorers.
type Findings struct {
	Answers map[string][]byte
	// Failure is that of the first explorer that failed.
	Failure error
	// Round counts the scripts that had run when they were taken.
	Round int
	// InTurn is set if they were not taken ahead.
	InTurn bool
}

// Same reports whether scripts would see no difference. Either may be nil.
func (f *Findings) Same(other *Findings) bool {
	return f == other || f != nil && other != nil && maps.EqualFunc(f.Answers, other.Answers, bytes.Equal)
}

// Expands reports whether the object declares others.
func (o *Object) Expands() bool { return o.HasManifest() || o.Type.Parent != nil && !o.Type.Install }

// HasManifest reports whether a manifest is to run for the object.
func (o *Object) HasManifest() bool {
	return len(o.Type.Manifest) > 0 && !o.Relations.SkipManifest && !o.Type.Install
}

// MayWriteLocally reports whether its scripts or code could change files on the controller.
func (o *Object) MayWriteLocally() bool { return len(o.Type.GencodeLocal) > 0 || o.Type.ReachesTarget }

// Begun reports whether the object's turn has come, so that its values must stay.
func (o *Object) Begun() bool { return o.wasOpened }

// Over reports whether nothing needs to wait for the object any longer.
func (o *Object) Over() bool { return o.state >= Generated }

// Children lists the objects that it has declared.
func (o *Object) Children() []*Object { return o.children }

// HasCode reports whether any of its steps acts on the host.
func (o *Object) HasCode() bool { return slices.ContainsFunc(o.Steps, (*queue.Step).Acts) }

// Status is empty for an object that is as wanted, or not selected.
func (o *Object) Status() report.Status {
	has := func(state queue.State) bool {
		return slices.ContainsFunc(o.Steps, func(s *queue.Step) bool { return s.State == state && s.Acts() })
	}
	unchecked := func(s *queue.Step) bool { return s.Purpose == queue.Check && s.State != queue.Succeeded }
	switch {
	case o.state == Failed:
		return report.Failed
	case has(queue.Unknown):
		return report.Unknown
	case !o.Selected:
		return ""
	case o.Pending && o.Over() && !o.Broken():
		return report.Pending
	case has(queue.Succeeded):
		return report.Changed
	case !o.Over() || o.Broken() || o.HasCode() || slices.ContainsFunc(o.Steps, unchecked):
		return report.Skipped
	}
	return ""
}

// Blame names the object in a failure, and where it was declared unless the
// failure knows better.
func (o *Object) Blame(failure *report.Failure) *report.Failure {
	failure.Object = cmp.Or(failure.Object, o.Name.String())
	if len(o.Declarations) == 0 {
		return failure
	}
	d := o.Declarations[max(0, slices.IndexFunc(o.Declarations, func(d *cconfig.Declaration) bool { return d.Position.String() == failure.Position }))]
	if failure.Position != "" && failure.Position != d.Position.String() || d.Declarer != nil {
		failure.Message += "\ndeclared as " + d.Path().String()
	}
	failure.Position = cmp.Or(failure.Position, d.Position.String())
	return failure
}

// Error is the failure of one object.
type Error struct {
	Object *Object
	Stage  string
	Err    error
}

func (e *Error) Error() string { return e.Err.Error() }
func (e *Error) Unwrap() error { return e.Err }

// Errored gives an *Error, or nil for no error.
func (o *Object) Errored(stage string, err error) error {
	if err == nil {
		return nil
	}
	return &Error{o, stage, err}
}

// Rejection is a mistake in the declarations. It ends the run even under
// --keep-going, since the rest of the tree may mean something else without them.
type Rejection struct{ *report.Failure }

func (r *Rejection) Unwrap() error { return r.Failure }

// Names lists some of the objects for a message.
func Names(objects []*Object) string {
	const mostNames = 5
	var names []string
	for _, o := range objects[:min(len(objects), mostNames)] {
		names = append(names, o.Name.String())
	}
	if len(objects) > mostNames {
		return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), len(objects)-mostNames)
	}
	return strings.Join(names, ", ")
}

// Closure gives the object and all that next leads to.
func (o *Object) Closure(next func(*Object) []*Object) []*Object {
	objects := []*Object{o}
	var seen map[*Object]bool
	for i := 0; i < len(objects); i++ {
		for _, other := range next(objects[i]) {
			if seen == nil {
				seen = map[*Object]bool{o: true}
			}
			if !seen[other] {
				seen[other], objects = true, append(objects, other)
			}
		}
	}
	return objects
}
