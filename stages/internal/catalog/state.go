package catalog

import (
	"fmt"
	"slices"
)

// State is how far an object has come.
type State int

// The states of an object.
const (
	// Declared objects have values, which may still lack other declarations.
	Declared State = iota
	// Admitted objects have been accepted by their type.
	Admitted
	// Expanded objects have had their manifest run ahead. That can be taken back.
	Expanded
	// Opened objects have had their turn begin. Their values and children are final.
	Opened
	// Generated objects have had all their code queued, after their children's.
	Generated
	// LeftOut objects were not selected when their turn came.
	LeftOut
	// Unjudged objects met an error that may be due to code which this run does
	// not execute, being dry or partial. They get no code, and fail nothing.
	Unjudged
	Failed
	// Skipped objects depend on one that has failed.
	Skipped
	// Withdrawn objects have lost their last declaration.
	Withdrawn
)

// moves lists the states that each state can lead to.
var moves = [...][]State{
	Declared:  {Declared, Admitted, Unjudged, Failed, Skipped, Withdrawn},
	Admitted:  {Declared, Expanded, Opened, Unjudged, Failed, Skipped, Withdrawn},
	Expanded:  {Declared, Admitted, Opened, Failed, Skipped, Withdrawn},
	Opened:    {Generated, LeftOut, Unjudged, Failed, Skipped},
	Generated: {Opened, Unjudged, Failed, Skipped}, // Opened is for a second comparison.
	LeftOut:   {Opened, Failed, Skipped},           // A later manifest may select it after all.
	Unjudged:  {Failed, Withdrawn},
	Failed:    {Withdrawn},
	Skipped:   {Failed, Withdrawn},
	Withdrawn: {},
}

func (s State) String() string {
	return [...]string{"declared", "admitted", "expanded", "opened", "generated", "left out", "unjudged", "failed", "skipped", "withdrawn"}[s]
}

// Move is the only way in which an object's state changes. A move that the table
// does not list is a mistake in the engine.
func (c *Catalog) Move(o *Object, to State) {
	if !slices.Contains(moves[o.state], to) {
		panic(fmt.Sprintf("%s cannot go from %s to %s", o.Name, o.state, to))
	}
	o.state = to
	if to == Opened {
		o.wasOpened, o.Certain = true, true
	}
	c.recount(o)
	c.Schedule.moved(o)
}

// State gives the object's state.
func (o *Object) State() State { return o.state }

// Broken reports whether what depends on the object must be skipped.
func (o *Object) Broken() bool { return o.state == Failed || o.state == Skipped }
