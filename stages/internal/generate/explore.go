package generate

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"cdist/cconfig"
	"cdist/internal/plan"
	"cdist/internal/report"
	"cdist/remote"
	"cdist/stages/internal/catalog"
	"cdist/stages/internal/host"
)

// A script voids all findings, so asking about every later object each time would
// take quadratic time on a host that changes much. A request therefore reaches
// only so far ahead, and further each time that no script has come between.
const (
	everything  = 1 << 30
	firstReach  = 48
	reachGrowth = 8
	// explorerWeight is what an object with explorers counts; a driver's counts 1.
	explorerWeight = 16
)

// Explorer asks the target about objects, in their turn and ahead of it.
type Explorer struct {
	generator *Generator
	// round counts the scripts that have run.
	round int
	reach int
	// cursor is the object that had the last turn, and needed the one that Need has
	// stopped for, which is another if its refresh is late.
	cursor, needed *catalog.Object
	// slow holds the objects whose explorers were cut off, and now wait for their turn;
	// stalled those that were cut off in their turn too, as only a dry run does.
	slow, stalled map[*catalog.Object]bool
	loaded        bool
}

// Need makes sure that the object's findings describe the host as all earlier
// code has left it.
func (e *Explorer) Need(o *catalog.Object) error {
	if len(o.Type.Explorers) == 0 {
		return nil
	}
	g := e.generator
	if err := g.Await(o, plan.AnyCode); err != nil {
		return err
	}
	// What the object waits for may be code that a dry run leaves out.
	inTurn := !g.queue.Holds(plan.AnyCode)
	g.progress[o].stale = g.progress[o].stale || !inTurn
	switch f := o.Findings; {
	case f != nil && f.Round == e.round && (f.Failure == nil || f.InTurn || !inTurn):
		return o.Errored("explorer", f.Failure)
	case e.stalled[o]:
		return o.Errored("explorer", errors.New("it was cut off"))
	}
	e.needed = o
	return plan.ErrUnexplored
}

// WorthAsking reports whether a request could bring findings for one of the objects.
// The first is always needed, since it brings what earlier runs have left owed.
func (e *Explorer) WorthAsking(objects []*catalog.Object) bool {
	return !e.loaded || slices.ContainsFunc(objects, func(o *catalog.Object) bool { return !e.slow[o] })
}

// Forget precedes a script, which may change anything.
func (e *Explorer) Forget() {
	e.round, e.reach = e.round+1, firstReach
	e.generator.host.Drivers.Forget()
}

// Narrow follows a manifest that ran in its turn: only its objects are news.
func (e *Explorer) Narrow() { e.reach = firstReach }

// Explore makes one request: for the object that is due, which may be nil, for the
// others, and for those that come next.
func (e *Explorer) Explore(due *catalog.Object, others []*catalog.Object) error {
	h := e.generator.host
	defer h.Timer.Phase("explore")()
	if e.needed != nil {
		due = e.needed
	}
	objects := e.choose(due, others, false)
	e.needed = nil
	if slices.ContainsFunc(objects, func(o *catalog.Object) bool { return o.Type.RunsGlobalExplorers }) {
		if err := h.Target.Reach(); err != nil {
			return err
		}
	}
	var answered func() error
	err := h.Target.Ask(func(request *host.Request) (err error) {
		answered, err = e.compose(request, objects, due, "")
		return err
	})
	if err == nil && !e.loaded {
		e.loaded, err = true, e.generator.ledger.Load(h.Target.Workspace.Notes)
	}
	if err == nil {
		err = answered()
	}
	if err != nil {
		return host.InStage("explore", err)
	}
	return nil
}

// After adds what Explore would ask to the request of a script. Each explorer
// starts with guard, and the result takes in the answers if the script ran whole.
func (e *Explorer) After(request *host.Request, guard string, due *catalog.Object, others []*catalog.Object) (func() error, error) {
	// The script may have been cut short before, with the reach grown for nothing.
	e.reach = firstReach
	return e.compose(request, e.choose(due, others, e.round > 1), due, guard)
}

// choose has the drivers note their questions, and lists the objects whose
// explorers are to run. If changes are expected, it stops where the next script
// would then have to run.
func (e *Explorer) choose(due *catalog.Object, others []*catalog.Object, expectChanges bool) (objects []*catalog.Object) {
	seen, weight := map[*catalog.Object]bool{}, 0
	consider := func(o *catalog.Object) {
		if o == nil || seen[o] || o.State() == catalog.Declared || o.Over() && o != e.needed || o.Type.Install {
			return
		}
		seen[o] = true
		if driver := e.generator.host.Drivers.Of(o.Type); driver != nil && o.Selected {
			driver.Prefetch(o.View)
		}
		weight++
		waiting := len(o.Type.Explorers) > 0 && (o.Expands() && !o.Begun() || !o.Expands() && o.Selected)
		if waiting {
			weight += explorerWeight
		}
		if o == e.needed || waiting && (o.Findings == nil || o.Findings.Round != e.round) && (o == due || !e.slow[o]) {
			objects = append(objects, o)
		}
	}
	for _, o := range append([]*catalog.Object{due}, others...) {
		consider(o)
	}
	weight = 0
	for o := range e.generator.catalog.From(e.cursor) {
		if expectChanges && due != nil && o != due && endsScript(due, o) {
			break
		} else if consider(o); weight >= e.reach {
			break
		}
	}
	e.reach = min(e.reach*reachGrowth, everything)
	return objects
}

// endsScript reports whether the next object would need a script of its own if all
// from the due one on had code.
func endsScript(due, next *catalog.Object) bool {
	hasGencode := len(due.Type.GencodeLocal)+len(due.Type.GencodeRemote) > 0
	return len(next.Type.Explorers) > 0 || hasGencode && !slices.Contains(next.Lineage(), due.Object)
}

func (e *Explorer) compose(request *host.Request, objects []*catalog.Object, due *catalog.Object, guard string) (func() error, error) {
	views := make([]*plan.Object, len(objects))
	for i, o := range objects {
		views[i] = o.View
	}
	if view, err := request.Place(views); err != nil {
		return nil, objects[slices.Index(views, view)].Blame(host.InStage("explore", err))
	}
	answered := e.generator.host.Drivers.Ask(request)
	for _, o := range objects {
		answered = append(answered, e.ask(request, o, o == due, guard))
	}
	return func() error {
		for _, take := range answered {
			if err := take(); err != nil {
				return err
			}
		}
		return nil
	}, nil
}

func (e *Explorer) ask(request *host.Request, o *catalog.Object, due bool, guard string) (answered func() error) {
	inTurn := due && !e.generator.queue.Holds(plan.AnyCode)
	lastChance := due && e.generator.host.DryRun
	commands := make([]*host.AheadCommand, len(o.Type.Explorers))
	for i, explorer := range o.Type.Explorers {
		command := e.generator.host.Target.ExplorerCommand(o.View, explorer)
		if command.Code = guard + command.Code; inTurn {
			commands[i] = &host.AheadCommand{Reply: request.Run(command)}
		} else {
			commands[i] = request.RunAhead(command, lastChance)
		}
	}
	return func() error {
		findings := &catalog.Findings{Answers: map[string][]byte{}, Round: e.round, InTurn: inTurn}
		for i, command := range commands {
			if command.Reply == nil {
				e.slow[o], e.stalled[o] = command.CutOff, command.CutOff && lastChance
				return nil
			}
			explorer := o.Type.Explorers[i]
			findings.Answers[filepath.Base(explorer)] = cconfig.EndLine(command.Reply.Stdout)
			e.generator.host.Secrets.LearnFinding(o.View, command.Reply.Stdout)
			findings.Failure = cmp.Or(findings.Failure, explorerFailure(explorer, command.Reply))
		}
		news := !o.Findings.Same(findings)
		if o.Findings = findings; news {
			o.StoreFindings()
		}
		return nil
	}
}

func explorerFailure(explorer string, reply *remote.Reply) error {
	if reply.Status == 0 {
		return nil
	}
	return &report.Failure{
		Position: explorer, Message: fmt.Sprintf("the explorer exited with status %d", reply.Status), Stderr: string(reply.Stderr),
		Hint: "if it needs something that another object brings, declare that object first, or name it in require=",
	}
}
