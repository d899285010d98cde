// Package refresh knows what changes owe, in this run and from earlier ones. All
// of it follows from comparing times: an action is owed if one of its causes is
// later than the action's last run. Earlier runs' times come from the target.
package refresh

import (
	"fmt"
	"slices"
	"strings"

	"cdist/internal/plan"
	"cdist/stages/internal/catalog"
	"cdist/stages/internal/queue"
)

// Action is something that a change can owe.
type Action string

// The actions.
const (
	// Refresh is an object's gencode-refresh, after a change of a notifier.
	Refresh Action = "refresh"
	// OnChange is the command in an object's attribute of that role, after its own change.
	OnChange Action = "onchange"
	// FollowUp is an object's own gencode, after a change of its children, or of an
	// object that it listens to.
	FollowUp Action = "follow-up"
)

// Ledger is one run's account of the owed actions.
type Ledger struct {
	catalog *catalog.Catalog
	// sent reports whether the named object has left a message in this run.
	sent func(object string) bool
	// times holds the latest time of each note. Those from the target count from 1,
	// and this run's steps go on from there.
	times map[note]int
	past  []note
	// onTarget is set if the target has notes, and written once this run adds some.
	onTarget, written bool
}

// NewLedger knows nothing of earlier runs until Load.
func NewLedger(c *catalog.Catalog, sent func(object string) bool) *Ledger {
	return &Ledger{catalog: c, sent: sent, times: map[note]int{}}
}

// Load takes the target's notes, by file name. It comes before the first step.
func (l *Ledger) Load(files map[string]string) (err error) {
	l.past, err = parseNotes(files)
	l.onTarget = len(files) > 0
	for i, n := range l.past {
		l.times[n] = i + 1
	}
	return err
}

// HasPast reports whether an earlier run has left notes.
func (l *Ledger) HasPast() bool { return len(l.past) > 0 }

func (l *Ledger) timeOf(verb string, o *catalog.Object) int {
	if len(l.times) == 0 {
		return 0
	}
	return l.times[note{verb, o.Name.String()}]
}

func takes(o *catalog.Object, action Action) bool {
	switch action {
	case Refresh:
		return len(o.Type.GencodeRefresh) > 0
	case OnChange:
		return Command(o) != ""
	}
	return (o.Expands() || o.Type.Roles().Listen != "") && len(o.Type.GencodeLocal)+len(o.Type.GencodeRemote) > 0
}

// Command gives what OnChange runs for the object, if anything.
func Command(o *catalog.Object) string { return o.Parameters.Get(o.Type.Roles().OnChange) }

// Owes reports whether the action is due for the object.
func (l *Ledger) Owes(o *catalog.Object, action Action) bool {
	if !takes(o, action) {
		return false
	}
	last := l.timeOf(did+string(action), o)
	noted := func(o *catalog.Object) bool { return l.timeOf(owes+string(action), o) > last }
	changedSince := func(o *catalog.Object) bool {
		return slices.ContainsFunc(o.Closure(l.catalog.Edges.Contents), func(member *catalog.Object) bool {
			return l.timeOf(changed, member) > last || l.stepSince(member, last, queue.Change, queue.Refresh)
		})
	}
	switch action {
	case OnChange:
		return noted(o) || l.stepSince(o, last, queue.Change)
	case FollowUp:
		heard := func(o *catalog.Object) bool {
			return l.timeOf(changed, o) > last || changedSince(o) && l.sent(o.Name.String())
		}
		return noted(o) || slices.ContainsFunc(l.catalog.Edges.Contents(o), changedSince) || slices.ContainsFunc(l.catalog.Edges.ListensTo(o), heard)
	}
	return slices.ContainsFunc(o.Closure(l.catalog.Edges.Containers), noted) || slices.ContainsFunc(l.Notifiers(o), changedSince)
}

func (l *Ledger) stepSince(o *catalog.Object, time int, purposes ...queue.Purpose) bool {
	return slices.ContainsFunc(o.Steps, func(s *queue.Step) bool {
		return len(l.past)+s.Number > time && s.Acts() && s.State != queue.Dropped && slices.Contains(purposes, s.Purpose)
	})
}

// Notifiers lists the objects whose change refreshes this one or its containers.
func (l *Ledger) Notifiers(o *catalog.Object) (notifiers []*catalog.Object) {
	for _, member := range o.Closure(l.catalog.Edges.Containers) {
		for _, d := range l.catalog.Edges.Dependencies(member) {
			if d.Relation == catalog.NotifiedBy {
				notifiers = append(notifiers, d.On)
			}
		}
	}
	return notifiers
}

// Pay records that the action is done once the step has succeeded.
func (l *Ledger) Pay(o *catalog.Object, action Action, s *queue.Step) {
	done := note{did + string(action), o.Name.String()}
	l.times[done], l.written = len(l.past)+s.Number, true
	s.Part.OnSuccess += appendCode(s.Number, []note{done})
}

// Note has a rendered step write down what its change will owe, before it makes it.
func (l *Ledger) Note(s *queue.Step, owners []*catalog.Object) {
	if !s.Acts() || s.Purpose == queue.OnChange {
		return
	}
	var notes []note
	seen := map[note]bool{}
	add := func(verb, object string) {
		if n := (note{verb, object}); !seen[n] {
			seen[n], notes = true, append(notes, n)
		}
	}
	for _, owner := range owners {
		if s.Purpose == queue.Change && takes(owner, OnChange) {
			add(owes+string(OnChange), owner.Name.String())
		}
		for _, source := range owner.Closure(l.catalog.Edges.Containers) {
			l.noteSource(source, source != owner, add)
		}
	}
	if len(notes) == 0 {
		return
	}
	l.written, s.Part.Before = true, appendCode(s.Number, notes)
	s.Owes = slices.ContainsFunc(notes, func(n note) bool { return n.verb == owes+string(Refresh) || n.verb == owes+string(OnChange) })
	// A predicted step that fails has changed nothing. Other code may have done
	// half of its work, so its notes stay.
	takeBack := appendCode(s.Number, []note{{void, ""}})
	if s.Planned.Predicted() {
		s.Part.OnFailure = takeBack
	} else if !s.Code.Foreign {
		s.Part.OnFailure = fmt.Sprintf("[ $part_status -ne %d ] || %s", plan.StaleStatus, takeBack)
	}
}

func (l *Ledger) noteSource(source *catalog.Object, isContainer bool, add func(verb, object string)) {
	if isContainer && takes(source, FollowUp) {
		add(owes+string(FollowUp), source.Name.String())
	}
	for _, listener := range l.catalog.Edges.Listeners(source) {
		if l.sent(source.Name.String()) {
			add(owes+string(FollowUp), listener.Name.String())
		}
	}
	for _, target := range l.catalog.Edges.Notified(source) {
		if target.MayRefresh() {
			add(owes+string(Refresh), target.Name.String())
		}
	}
	for _, name := range l.catalog.Edges.UndeclaredTargets(source) {
		add(owes+string(Refresh), name)
	}
	// A manifest that has yet to run may subscribe to it.
	if !l.catalog.Settled() {
		add(changed, source.Name.String())
	}
}

// Close gives the code that ends a successful run, or "" if there is nothing to
// do. It leaves only what is owed to objects that got no code in this run. Debts
// to names that are not declared are forgiven and listed, unless the run has
// applied something other than the whole site.
func (l *Ledger) Close(wholeSite bool) (code string, forgiven []string) {
	if !l.onTarget && !l.written || !l.catalog.Settled() {
		return "", nil
	}
	var kept []note
	declared := map[string]bool{}
	for _, o := range l.catalog.Objects() {
		declared[o.Name.String()] = true
		for _, action := range []Action{Refresh, OnChange, FollowUp} {
			if (o.State() != catalog.Generated || o.RefreshOnly && action == FollowUp) && l.Owes(o, action) {
				kept = append(kept, note{owes + string(action), o.Name.String()})
			}
		}
	}
	for i, n := range l.past {
		action, isDebt := strings.CutPrefix(n.verb, owes)
		switch {
		case declared[n.object] || l.times[n] != i+1 || strings.HasPrefix(n.verb, did) || isDebt && l.times[note{did + action, n.object}] > i:
		case !wholeSite:
			kept = append(kept, n)
		case isDebt:
			forgiven = append(forgiven, n.object)
		}
	}
	if !l.written && len(kept) > 0 && slices.Equal(kept, l.past) {
		return "", nil
	}
	return replaceCode(kept), forgiven
}
