package catalog

import (
	"container/heap"
	"slices"
)

// turn is an object's place in the order: the position of its call in each of the
// manifests that lead to it. An object gets a turn from every declarer that has
// been opened, and takes the first in which it can start.
type turn struct {
	object *Object
	place  []int
	// via is the declarer; nil for the initial manifest.
	via *Object
	// waits is set while the turn is off the heap, waiting.
	waits *wait
}

// wait is what holds a turn back: another object, or a name that is not declared.
type wait struct {
	on   *Object
	name string
	soft bool
}

// waitState is what the schedule keeps about one object.
type waitState struct {
	// turn is the one that it has been handed out in, and turns are all that it has.
	turn    *turn
	turns   []*turn
	waiters []*turn
	// dropped holds the objects that a soft edge no longer makes it wait for.
	dropped map[*Object]bool
	// dependencies is what it came after when its turn was last looked at.
	dependencies []Dependency
	// ignoresMissing ends its wait for names, and stoppedWaiting that for the tree.
	ignoresMissing, stoppedWaiting bool
}

// Schedule hands out the objects in dependency order, with ties in the order of
// declaration: always the first that waits for nothing. An object that declares
// others comes twice, to be opened and, after its children, to be generated.
type Schedule struct {
	catalog *Catalog
	ready   turnHeap
	forName map[string][]*turn
	// forTree and forCode hold the objects that have left their place.
	forTree, forCode []*Object
}

// enter gives a turn to the object of one of the declarer's calls.
func (s *Schedule) enter(declarer *Object, index int) {
	t := &turn{via: declarer, place: []int{index}}
	if declarer == nil {
		t.object = s.catalog.top.calls[index].object
	} else {
		t.object, t.place = declarer.calls[index].object, append(slices.Clip(declarer.schedule.turn.place), index)
	}
	if o := t.object; !o.wasOpened && !slices.ContainsFunc(o.schedule.turns, func(other *turn) bool { return other.via == declarer }) {
		o.schedule.turns = append(o.schedule.turns, t)
		heap.Push(&s.ready, t)
	}
}

func (s *Schedule) moved(o *Object) {
	s.resume(o.schedule.waiters...)
	o.schedule.waiters = nil
	if o.state == Declared && len(s.forName) > 0 {
		for _, name := range append(o.aliases(), o.Name) {
			s.resume(s.forName[name.String()]...)
			delete(s.forName, name.String())
		}
	}
	if o.state == Opened {
		for index := range o.calls {
			s.enter(o, index)
		}
	}
}

// wake has the object look again at what it waits for.
func (s *Schedule) wake(o *Object) { s.resume(o.schedule.turns...) }

func (s *Schedule) resume(turns ...*turn) {
	for _, t := range turns {
		if t.waits != nil {
			t.waits = nil
			heap.Push(&s.ready, t)
		}
	}
}

// Next gives the object whose turn it is, or nil if all are over or waiting. Unless
// the object is over afterwards, pass it to Again or to one of the Postpone methods.
func (s *Schedule) Next() *Object {
	if len(s.forTree) > 0 && len(s.catalog.unsettled) <= 1 {
		s.release(&s.forTree, s.catalog.SettledBut)
	}
	for len(s.ready) > 0 {
		t := heap.Pop(&s.ready).(*turn)
		o := t.object
		if o.Over() || o.wasOpened && t != o.schedule.turn || !o.wasOpened && t.via != nil && !t.via.allows(o) {
			continue
		}
		o.schedule.dependencies = s.catalog.Edges.Dependencies(o)
		switch t.waits = s.obstacle(t); {
		case t.waits == nil:
			o.schedule.turn = t
			return o
		case t.waits.on == nil:
			s.forName[t.waits.name] = append(s.forName[t.waits.name], t)
		case t.waits.on.Broken():
			s.catalog.Move(o, Skipped)
		default:
			t.waits.on.schedule.waiters = append(t.waits.on.schedule.waiters, t)
		}
	}
	return nil
}

// allows reports whether a turn that the declarer has given still counts.
func (o *Object) allows(child *Object) bool {
	return child.declarers[o] > 0 && !o.Broken()
}

// Again puts an object back in its place.
func (s *Schedule) Again(o *Object) { heap.Push(&s.ready, o.schedule.turn) }

// Came gives what the object came after in its turn: its dependencies, and the
// declarer that it was started for, if any.
func (o *Object) Came() (after []Dependency, via *Object) {
	if o.schedule.turn != nil {
		via = o.schedule.turn.via
	}
	return o.schedule.dependencies, via
}

// obstacle gives what the turn must wait for, or a broken object that ends it.
// Of several it picks the one that is declared last, to be woken only once.
func (s *Schedule) obstacle(t *turn) *wait {
	o := t.object
	var waits []wait
	for _, d := range o.schedule.dependencies {
		if d.On.Broken() {
			return &wait{on: d.On}
		} else if !d.On.Over() {
			waits = append(waits, wait{on: d.On, soft: d.Soft})
		}
	}
	for _, l := range s.catalog.Edges.missing(o) {
		if !l.reversed && !o.schedule.ignoresMissing && s.catalog.Edges.binds(o, l.from) {
			return &wait{name: l.key, soft: !o.Selected}
		}
	}
	var broken *Object
	if o.wasOpened {
		for _, child := range s.catalog.Edges.Contents(o) {
			if child.Broken() {
				broken = child
			} else if !child.Over() {
				waits = append(waits, wait{on: child})
			}
		}
	}
	// A child that a late manifest has selected brings in its declarers' requirements.
	for via := t.via; via != nil && !via.Selected && o.Selected; via = via.schedule.turn.via {
		for _, d := range via.schedule.dependencies {
			if !d.On.Over() {
				waits = append(waits, wait{on: d.On, soft: true})
			}
		}
	}
	slices.SortStableFunc(waits, func(a, b wait) int { return byOrder(b.on, a.on) })
	for _, w := range waits {
		if !w.soft || !o.schedule.dropped[w.on] && !s.awaited(w.on, true)[o] {
			return &w
		}
		o.drop(w.on)
	}
	if broken != nil {
		return &wait{on: broken}
	}
	if o.wasOpened {
		return nil
	}
	return s.familyObstacle(t)
}

// familyObstacle orders heirs: the parent's manifest runs first, and what it has
// declared waits until the heirs' manifests have had the chance to override it.
func (s *Schedule) familyObstacle(t *turn) *wait {
	o := t.object
	if parent := s.catalog.Of(o.Inherited); parent != nil && !parent.wasOpened && parent.state != Unjudged {
		o.schedule.turn = t
		s.enter(o, 0)
		return &wait{on: parent}
	}
	if t.via == nil || t.via.Inherited == o.Object {
		return nil
	}
	for _, heir := range t.via.Closure((*Object).heirs)[1:] {
		if !heir.wasOpened && !heir.Over() && !o.schedule.dropped[heir] && !s.awaited(heir, false)[o] {
			return &wait{on: heir, soft: true}
		}
	}
	return nil
}

func (o *Object) heirs() (heirs []*Object) {
	for declarer := range o.declarers {
		if declarer != nil && declarer.Inherited == o.Object {
			heirs = append(heirs, declarer)
		}
	}
	return heirs
}

// awaited gives the objects that must get on before this one can be opened or, if
// whole, be over; it is among them. Soft edges count only while they hold a turn.
func (s *Schedule) awaited(start *Object, whole bool) map[*Object]bool {
	seen, contentsSeen := map[*Object]bool{}, map[*Object]bool{}
	var visit func(o *Object, whole bool)
	visit = func(o *Object, whole bool) {
		if o == nil || o.Over() || !whole && o.wasOpened {
			return
		}
		if whole && !contentsSeen[o] {
			contentsSeen[o] = true
			for _, child := range s.catalog.Edges.Contents(o) {
				visit(child, true)
			}
		}
		if seen[o] {
			return
		}
		seen[o] = true
		for _, d := range s.catalog.Edges.Dependencies(o) {
			if !d.Soft || slices.ContainsFunc(o.schedule.turns, func(t *turn) bool { return t.waits != nil && t.waits.on == d.On }) {
				visit(d.On, true)
			}
		}
		if visit(s.catalog.Of(o.Inherited), false); len(o.schedule.turns) == 0 {
			visit(s.catalog.Of(o.Declarations[0].Declarer), false)
		}
	}
	visit(start, whole)
	return seen
}

func (o *Object) drop(on *Object) {
	if o.schedule.dropped == nil {
		o.schedule.dropped = map[*Object]bool{}
	}
	o.schedule.dropped[on] = true
}

type turnHeap []*turn

func (h turnHeap) Len() int           { return len(h) }
func (h turnHeap) Less(i, j int) bool { return slices.Compare(h[i].place, h[j].place) < 0 }
func (h turnHeap) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *turnHeap) Push(t any)        { *h = append(*h, t.(*turn)) }

func (h *turnHeap) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
