package generate

import (
	"slices"

	"cdist/internal/plan"
	"cdist/stages/internal/catalog"
	"cdist/stages/internal/queue"
	"cdist/stages/internal/refresh"
)

// Owed queues refreshes. One runs in its object's place, unless a notifier may
// still follow; then it is held back, so that it runs once. It is not held beyond
// an object that requires it or a check, and a reboot is not held at all.
type Owed struct {
	generator *Generator
	// held is the code of the refreshes that wait, and waiting their order.
	held    map[*catalog.Object]string
	waiting []*catalog.Object
	// seen holds the objects that each occasion has dealt with, for it may be
	// tried several times.
	seen map[occasion]map[*catalog.Object]bool
}

// occasion is the start or the end of an object's turn; without one, the end of the run.
type occasion struct {
	object *catalog.Object
	start  bool
}

// pay ties an action to the step that does it. Where that takes no code, a step
// of its own tells the target so.
func (w *Owed) pay(o *catalog.Object, action refresh.Action, s *queue.Step) {
	if s == nil {
		s = objectQueue{w.generator, o}.add(bookkeeping(":"))
	}
	w.generator.ledger.Pay(o, action, s)
}

func bookkeeping(code string) *queue.Step {
	return &queue.Step{Planned: &plan.Fixed{Code: plan.Code{Shell: code}, Harmless: true}, Purpose: queue.Bookkeeping}
}

// generate runs gencode-refresh unless its code is held already, and queues that
// code now or holds it.
func (w *Owed) generate(o *catalog.Object, now bool) (err error) {
	code, isHeld := w.held[o]
	if !isHeld {
		var env []string
		if o.State() == catalog.Generated {
			env = []string{"__notified_late=yes"}
		}
		if code, err = w.generator.gencode.run(o, "gencode-refresh", o.Type.GencodeRefresh, env); err != nil {
			return err
		}
	}
	switch {
	case code == "":
		w.pay(o, refresh.Refresh, nil)
	case now || o.Type.Roles().Reboot != "" || !w.mayBeNotifiedAgain(o):
		delete(w.held, o)
		w.pay(o, refresh.Refresh, objectQueue{w.generator, o}.addRemote(code, queue.Refresh))
	case !isHeld:
		w.held[o], w.waiting = code, append(w.waiting, o)
	}
	return nil
}

func (w *Owed) mayBeNotifiedAgain(o *catalog.Object) bool {
	return !w.generator.catalog.Known() || slices.ContainsFunc(w.generator.ledger.Notifiers(o), func(notifier *catalog.Object) bool {
		_, isHeld := w.held[notifier]
		return notifier != o && (isHeld || !notifier.Over())
	})
}

// payLate refreshes the generated ones among an object and its contents, each after
// its notifiers. It passes over those in seen, so objects that notify each other
// come to an end.
func (w *Owed) payLate(container *catalog.Object, now bool, seen map[*catalog.Object]bool) error {
	g := w.generator
	if g.queue.Count() == 0 && !g.ledger.HasPast() {
		return nil
	}
	for _, o := range container.Closure(g.catalog.Edges.Contents) {
		if seen[o] || o.State() != catalog.Generated || len(o.Type.GencodeRefresh) == 0 {
			continue
		}
		seen[o] = true
		if err := w.payOne(o, now, seen); err != nil {
			delete(seen, o)
			return err
		}
	}
	return nil
}

func (w *Owed) payOne(o *catalog.Object, now bool, seen map[*catalog.Object]bool) error {
	g := w.generator
	for _, notifier := range g.ledger.Notifiers(o) {
		if notifier.Broken() {
			return nil // The notes keep it for the next run.
		} else if err := w.payLate(notifier, now, seen); err != nil {
			return err
		}
	}
	if !g.ledger.Owes(o, refresh.Refresh) {
		return nil
	}
	if _, isHeld := w.held[o]; !isHeld {
		// The findings of its turn are from before the change that it now answers.
		if err := g.Explorer.Need(o); err != nil {
			return err
		} else if err := g.gencode.await(o, o.Type.GencodeRefresh); err != nil {
			return err
		}
	}
	return w.generate(o, now)
}

func (w *Owed) payRequirements(o *catalog.Object) error {
	if o.Type.OnlyChecks && o.Selected {
		return w.payAll(w.seenBy(o, true))
	}
	dependencies, _ := o.Came()
	for _, d := range dependencies {
		if d.Relation == catalog.Requires {
			if err := w.payLate(d.On, true, w.seenBy(o, true)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *Owed) seenBy(o *catalog.Object, start bool) map[*catalog.Object]bool {
	key := occasion{o, start}
	if w.seen[key] == nil {
		w.seen[key] = map[*catalog.Object]bool{}
	}
	return w.seen[key]
}

// payContents serves a child that had its turn before this container's notifiers.
// The container's own code comes after its children's, refreshes included.
func (w *Owed) payContents(o *catalog.Object) error {
	if len(o.Children()) == 0 {
		return nil
	}
	return w.payLate(o, len(o.Type.GencodeLocal)+len(o.Type.GencodeRemote) > 0, w.seenBy(o, false))
}

// payHeld queues the held refreshes for which no notifier is left.
func (w *Owed) payHeld() (err error) {
	if !w.generator.catalog.Known() {
		return nil
	}
	w.waiting = slices.DeleteFunc(w.waiting, func(o *catalog.Object) bool {
		if _, isHeld := w.held[o]; isHeld && err == nil && o.State() == catalog.Generated &&
			!slices.ContainsFunc(w.generator.ledger.Notifiers(o), (*catalog.Object).Broken) {
			err = w.generate(o, false)
		}
		_, isHeld := w.held[o]
		return !isHeld
	})
	return err
}

// PayAll queues the refreshes that are still owed when all objects are over.
func (w *Owed) PayAll() error { return w.payAll(w.seenBy(nil, false)) }

func (w *Owed) payAll(seen map[*catalog.Object]bool) error {
	for _, o := range w.generator.catalog.Objects() {
		if len(o.Type.GencodeRefresh) > 0 {
			if err := w.payLate(o, true, seen); err != nil {
				return err
			}
		}
	}
	return nil
}
