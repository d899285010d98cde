// Package generate is stage 3. It asks the target what is there, and has drivers
// and gencode scripts turn the differences into a queue of steps. Where an object
// cannot go on, the result is one of package plan's errors, which says what it needs.
package generate

import (
	"cmp"
	"context"
	"errors"

	"cdist/cconfig"
	"cdist/internal/plan"
	"cdist/internal/report"
	"cdist/stages/internal/catalog"
	"cdist/stages/internal/host"
	"cdist/stages/internal/queue"
	"cdist/stages/internal/refresh"
)

// Generator generates one host's objects, one at a time.
type Generator struct {
	Explorer Explorer
	Owed     Owed
	Steps    Steps

	host     *host.Host
	catalog  *catalog.Catalog
	ledger   *refresh.Ledger
	queue    queue.Queue
	gencode  gencode
	progress map[*catalog.Object]*progress
	// rechecks holds the objects that only seemed to be as wanted.
	rechecks map[plan.Recheck][]*catalog.Object
}

// progress is what is known of an object whose turn has come.
type progress struct {
	// before is the code of what it requires, and after that together with its
	// children's and its own.
	before, after queue.Latest
	// afterLeftOut is set if something that it requires is not selected.
	afterLeftOut bool
	// stale is set if a dry run went on where a real one would have run code first.
	stale   bool
	outcome plan.Outcome
	// reported counts its steps that the user has been told of.
	reported int
}

// New returns a generator with an empty queue.
func New(h *host.Host, c *catalog.Catalog) *Generator {
	g := &Generator{
		host: h, catalog: c, ledger: refresh.NewLedger(c, h.Messages.Sent),
		progress: map[*catalog.Object]*progress{}, rechecks: map[plan.Recheck][]*catalog.Object{},
	}
	g.Explorer = Explorer{generator: g, reach: everything, slow: map[*catalog.Object]bool{}, stalled: map[*catalog.Object]bool{}}
	g.Owed = Owed{generator: g, held: map[*catalog.Object]string{}, seen: map[occasion]map[*catalog.Object]bool{}}
	g.Steps = Steps{generator: g, owners: map[*queue.Step][]*catalog.Object{}}
	g.gencode = gencode{generator: g, ahead: map[attempt]*printed{}}
	return g
}

// Begin precedes each attempt at an object: it brings up what the object requires.
func (g *Generator) Begin(o *catalog.Object) error {
	g.Explorer.cursor = o
	if err := cmp.Or(g.Owed.payRequirements(o), g.catalog.FlushNamed(o)); err != nil {
		return err
	}
	g.noteRequirements(o)
	return g.Await(o, plan.LocalCode)
}

func (g *Generator) noteRequirements(o *catalog.Object) *progress {
	r := cmp.Or(g.progress[o], &progress{})
	g.progress[o] = r
	dependencies, via := o.Came()
	for _, d := range dependencies {
		if on := g.progress[d.On]; on != nil && d.On.Over() {
			r.before = r.before.Union(on.after)
			r.afterLeftOut = r.afterLeftOut || on.afterLeftOut || d.On.State() == catalog.LeftOut
		}
	}
	if via != nil {
		declarer := g.progress[via]
		if declarer == nil {
			declarer = g.noteRequirements(via) // An heir starts its parent first.
		}
		r.before, r.afterLeftOut = r.before.Union(declarer.before), r.afterLeftOut || declarer.afterLeftOut
	}
	r.after = r.after.Union(r.before)
	return r
}

// Await returns plan.ErrNeedsScript while code of that kind is pending. In a dry
// run none will ever run, so the object goes on; if it requires such code, it is
// marked as pending.
func (g *Generator) Await(o *catalog.Object, kind plan.Pending) error {
	switch r := g.progress[o]; {
	case !g.queue.Holds(kind):
	case !g.host.DryRun:
		return plan.ErrNeedsScript
	default:
		o.Pending = o.Pending || r.before[kind] > 0
		r.stale = r.stale || kind == plan.LocalCode
	}
	return nil
}

// Generate queues the code of an opened object whose children are over.
func (g *Generator) Generate(o *catalog.Object) error {
	defer g.host.Timer.Phase("generate")()
	if err := g.Owed.payContents(o); err != nil {
		return err
	}
	r := g.progress[o]
	for _, child := range g.catalog.Edges.Contents(o) {
		if inner := g.progress[child]; inner != nil {
			r.after = r.after.Union(inner.after)
		}
	}
	if !o.Selected {
		g.catalog.Move(o, catalog.LeftOut)
		return nil
	}
	// An object that declares others is not explored again after them.
	if !o.Expands() {
		if err := g.Explorer.Need(o); err != nil {
			return err
		}
	}
	scripts := g.gencode.due(o)
	if err := g.gencode.await(o, scripts.all()); err != nil {
		return err
	}
	earlier := len(o.Steps)
	if err := g.compare(o); err != nil {
		return err
	}
	if err := g.gencode.queueCode(o, scripts, earlier); err != nil {
		return err
	}
	g.catalog.Move(o, catalog.Generated)
	g.Steps.storeCode(o)
	return g.Owed.payHeld()
}

// compare has the object's driver, if it has one, queue its steps.
func (g *Generator) compare(o *catalog.Object) error {
	drivers := &g.host.Drivers
	driver := drivers.Of(o.Type)
	if driver == nil {
		return nil
	}
	var outcome plan.Outcome
	generate := func(ctx context.Context) (err error) {
		drivers.Ctx = ctx
		defer func() { drivers.Ctx = g.host.Ctx }()
		outcome, err = driver.Generate(o.View, objectQueue{g, o})
		return err
	}
	var err error
	// A template's functions may look at the target.
	if o.Relations.Template == "" || !g.queue.Holds(plan.AnyCode) || g.host.DryRun {
		err = generate(g.host.Ctx)
	} else if err = host.OnlyPure(g.host.Ctx, generate); errors.Is(err, host.ErrTooEarly) {
		err = plan.ErrNeedsScript
	}
	if err != nil {
		return o.Errored("generate", err)
	}
	g.takeOutcome(o, outcome)
	return nil
}

func (g *Generator) takeOutcome(o *catalog.Object, outcome plan.Outcome) {
	kept := &g.progress[o].outcome
	kept.Actions, kept.Differences = append(kept.Actions, outcome.Actions...), append(kept.Differences, outcome.Differences...)
	if outcome.Recheck != plan.Never {
		g.rechecks[outcome.Recheck] = append(g.rechecks[outcome.Recheck], o)
	}
	g.host.Messages.Add(o.Name.String(), outcome.Messages)
	if outcome.Alias != "" && outcome.Alias != o.Name.Type {
		g.host.Messages.Add(outcome.Alias+"/"+o.Name.ID, outcome.Messages)
	}
	for _, warning := range outcome.Warnings {
		g.host.Log(report.Warning, o.Name.String()+": "+warning)
	}
	for name, finding := range outcome.Explorers {
		o.Dir.Write("explorer/"+name, cconfig.EndLine([]byte(finding)))
	}
}

// HasRechecks reports whether objects wait for a second comparison at that time.
func (g *Generator) HasRechecks(when plan.Recheck) bool { return len(g.rechecks[when]) > 0 }

// Recheck gives those objects their turn again, and lists them.
func (g *Generator) Recheck(when plan.Recheck) []*catalog.Object {
	objects := g.rechecks[when]
	delete(g.rechecks, when)
	for _, o := range objects {
		if o.State() == catalog.Generated {
			g.catalog.Move(o, catalog.Opened)
			g.catalog.Schedule.Again(o)
		}
	}
	return objects
}

// Excuse gives the reason why an object's error proves nothing, or "" if it does:
// this run leaves out code that might have prevented it.
func (g *Generator) Excuse(o *catalog.Object, err error) string {
	r := g.progress[o]
	switch {
	case r == nil || g.host.Ctx.Err() != nil:
		return ""
	case !o.Selected && !o.Begun() && o.State() != catalog.Declared && r.afterLeftOut:
		return "with its requirements left out, so what it declares is left out too"
	case !g.host.DryRun:
		return ""
	case o.Pending, r.stale && !errors.As(err, new(*catalog.Rejection)),
		errors.As(err, new(*plan.MissingError)) && g.queue.Holds(plan.UnpredictedCode):
		return "for now, so this object can be judged only after the pending changes"
	}
	return ""
}

// Progress changes whenever a step is queued.
func (g *Generator) Progress() int { return g.queue.Count() }
