// Package expand is stage 2. It has types accept their objects, merges those that
// name a conflict handler, and decides when an object's manifest runs.
//
// A manifest runs in its object's turn. One that is proved pure also runs ahead,
// as soon as its object is known, so that its objects can be checked, ordered and
// asked about with all the others. In its turn that expansion stands if nothing
// has changed that the manifest could see; otherwise it is taken back.
package expand

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"cdist/cconfig"
	"cdist/conf/facts"
	"cdist/internal/report"
	"cdist/stages/internal/catalog"
	"cdist/stages/internal/host"
)

// Manifests runs manifests; see package declare.
type Manifests interface {
	Run(o *catalog.Object, ahead bool) error
	Record(o *catalog.Object) error
	Apply(o *catalog.Object) error
	HoldsBack(o *catalog.Object) bool
	Publish(o *catalog.Object) error
	Parent(heir *catalog.Object) error
}

// Expander expands one host's objects.
type Expander struct {
	host      *host.Host
	catalog   *catalog.Catalog
	manifests Manifests

	// candidates holds the objects whose manifests may run ahead and have not.
	candidates []*catalog.Object
	// failedAhead holds those whose manifests have failed, and seem bound to.
	failedAhead []*catalog.Object
	// inputs holds what each expansion that was made ahead has seen.
	inputs map[*catalog.Object]input
	// siteMayChange is set once an object has a script that could write to the site.
	siteMayChange bool
	// factsMayChange is set once an object could reboot the host.
	factsMayChange bool
	// unchecked holds the objects that PreRunChecks has yet to see.
	unchecked []*catalog.Object
	// mergedEarly holds the objects whose handlers ran before all manifests had.
	mergedEarly []*catalog.Object
}

type input struct {
	findings   *catalog.Findings
	facts      *facts.Facts
	impureRuns int64
}

// New returns an expander.
func New(h *host.Host, c *catalog.Catalog, manifests Manifests) *Expander {
	return &Expander{host: h, catalog: c, manifests: manifests, inputs: map[*catalog.Object]input{}}
}

// Ahead admits the new objects and runs every manifest that may run ahead. It
// returns the objects whose manifests could too, if they had findings.
func (e *Expander) Ahead() (unexplored []*catalog.Object, err error) {
	for !e.host.Interrupted() && err == nil {
		if err := e.admitAll(); err != nil {
			return nil, err
		}
		ready, unexplored := e.takeCandidates()
		switch {
		case len(ready) > 0:
			err = e.expandAhead(ready)
		case len(unexplored) > 0 || len(e.failedAhead) == 0:
			return unexplored, nil
		default:
			o := e.failedAhead[0]
			e.failedAhead, err = e.failedAhead[1:], e.confirmFailure(o)
		}
	}
	return nil, err
}

func (e *Expander) takeCandidates() (ready, unexplored []*catalog.Object) {
	e.candidates = slices.DeleteFunc(e.candidates, func(o *catalog.Object) bool {
		switch {
		case o.State() != catalog.Admitted || o.Findings != nil && o.Findings.Failure != nil:
		case o.Findings == nil && len(o.Type.Explorers) > 0 && o.Type.Purity(o.Type.Manifest...).ReadsFindings:
			unexplored = append(unexplored, o)
			return false
		case !e.parentExpanded(o):
			return false
		default:
			ready = append(ready, o)
		}
		return true
	})
	return ready, unexplored
}

func (e *Expander) parentExpanded(o *catalog.Object) bool {
	parent := e.catalog.Of(o.Inherited)
	return parent == nil || (!parent.HasManifest() || parent.State() >= catalog.Expanded) && e.parentExpanded(parent)
}

// mayRunAhead keeps a type that declares itself from doubling its objects a hundred
// times before it meets the limit on nesting; in their turns they go deep first.
func (e *Expander) mayRunAhead(o *catalog.Object) bool {
	const usualDepth, usualObjects = 5, 500
	return o.HasManifest() && o.Type.Purity(o.Type.Manifest...).Pure && (len(o.View.Order) <= usualDepth && e.catalog.Len() <= usualObjects ||
		!slices.ContainsFunc(o.Lineage()[1:], func(declarer *cconfig.Object) bool { return declarer.Name.Type == o.Name.Type }))
}

// expandAhead runs manifests side by side, and then applies their calls one by one.
func (e *Expander) expandAhead(objects []*catalog.Object) error {
	defer e.host.Timer.Phase("expand")()
	errs := make([]error, len(objects))
	e.host.SideBySide(len(objects), func(i int) { errs[i] = e.manifests.Record(objects[i]) })
	for i, o := range objects {
		// An earlier one of them may have overridden or withdrawn it.
		if e.host.Interrupted() || o.State() != catalog.Admitted {
			continue
		}
		if o.Certain = e.isCertain(o); errs[i] == nil {
			errs[i] = e.manifests.Apply(o)
		}
		if errs[i] != nil && o.Certain && !errors.Is(errs[i], host.ErrTooEarly) {
			e.failedAhead = append(e.failedAhead, o)
		}
		if err := e.conclude(o, errs[i]); err != nil {
			return err
		}
	}
	return nil
}

// confirmFailure follows once all other manifests that can run ahead have, since
// only then is it known whether one of their objects may write to the site. It runs
// the manifest again with its calls answered, for it may go on after a refusal.
func (e *Expander) confirmFailure(o *catalog.Object) error {
	if o.State() != catalog.Admitted || !e.isCertain(o) {
		return nil
	}
	o.Certain = true
	err := e.manifests.Run(o, true)
	if err != nil && !errors.Is(err, host.ErrTooEarly) {
		return o.Errored("manifest", err)
	}
	return e.conclude(o, err)
}

// conclude keeps the expansion that was made ahead, or after a failure takes it back.
func (e *Expander) conclude(o *catalog.Object, failure error) error {
	switch {
	case o.State() == catalog.Withdrawn:
		return nil
	case failure != nil || o.State() != catalog.Admitted:
		return e.catalog.Withdraw(o)
	}
	o.Certain = o.Certain && !e.manifests.HoldsBack(o)
	e.inputs[o] = input{o.Findings, e.host.Target.Facts(), e.host.Scripts.ImpureRuns()}
	e.catalog.Move(o, catalog.Expanded)
	o.StoreChildren()
	return nil
}

// isCertain reports whether the manifest would do in its turn what it does now. After
// an explorer, which may fail, it might not run at all.
func (e *Expander) isCertain(o *catalog.Object) bool {
	for member := o; member != nil; member = e.catalog.Of(member.Inherited) {
		if member != o && member.HasManifest() && !member.Certain {
			return false
		}
	}
	verdict := o.Type.Purity(o.Type.Manifest...)
	return len(o.Type.Explorers) == 0 && !e.catalog.Provisional(o) && (!e.siteMayChange || !verdict.ReadsSite) && (!e.factsMayChange || !verdict.ReadsFacts)
}

// Stands reports whether the object can be opened without running its manifest.
func (e *Expander) Stands(o *catalog.Object) bool {
	if !o.HasManifest() {
		return true
	}
	seen, verdict := e.inputs[o], o.Type.Purity(o.Type.Manifest...)
	return o.State() == catalog.Expanded && (seen.findings.Same(o.Findings) || !verdict.ReadsFindings) &&
		(seen.impureRuns == e.host.Scripts.ImpureRuns() || !verdict.ReadsSite) && (seen.facts == e.host.Target.Facts() || !verdict.ReadsFacts)
}

// Open begins an admitted object's turn, and makes its expansion final. Unless that
// Stands, all earlier code must have run.
func (e *Expander) Open(o *catalog.Object) error {
	if !e.Stands(o) {
		if err := e.expandInTurn(o); err != nil {
			return o.Errored("manifest", err)
		}
	}
	delete(e.inputs, o)
	if e.catalog.Move(o, catalog.Opened); o.Selected {
		e.warnOfDeprecation(o)
	}
	if o.HasManifest() {
		if err := e.manifests.Publish(o); err != nil {
			return err
		}
	} else if !o.Expands() {
		return nil
	} else {
		o.StoreChildren()
	}
	o.StoreState("prepared")
	return nil
}

func (e *Expander) expandInTurn(o *catalog.Object) error {
	defer e.host.Timer.Phase("expand")()
	if o.State() == catalog.Expanded {
		if err := e.catalog.Withdraw(o); err != nil {
			return err
		}
		o.StoreContext()
	}
	o.Certain = true
	if err := e.manifests.Run(o, false); err != nil {
		return err
	}
	o.StoreChildren()
	return nil
}

func (e *Expander) warnOfDeprecation(o *catalog.Object) {
	warn := func(subject, advice string) {
		e.host.Log(report.Warning, strings.TrimSuffix(fmt.Sprintf("%s: %s is deprecated: %s", o.Name, subject, advice), ": "))
	}
	if o.Type.Deprecated != nil {
		warn("type "+o.Type.Name, o.Type.Deprecated.Advice)
	}
	for _, attribute := range o.Type.Attributes {
		given := func(d *cconfig.Declaration) bool { return d.Given.Has(attribute.Name) }
		if attribute.Deprecated != nil && slices.ContainsFunc(o.Declarations, given) {
			warn("parameter --"+attribute.Name, attribute.Deprecated.Advice)
		}
	}
}
