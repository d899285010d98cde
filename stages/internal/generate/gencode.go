package generate

import (
	"bytes"
	"cmp"
	"context"
	"slices"

	"cdist/cconfig"
	"cdist/conf/facts"
	"cdist/internal/localrun"
	"cdist/internal/plan"
	"cdist/stages/internal/catalog"
	"cdist/stages/internal/host"
	"cdist/stages/internal/queue"
	"cdist/stages/internal/refresh"
)

// mostAhead bounds the gencode scripts that run ahead at one time.
const mostAhead = 64

// gencode runs the scripts that print code.
type gencode struct {
	generator *Generator
	// ahead holds what gencode-remote has printed ahead of its turn; nil if it failed.
	ahead map[attempt]*printed
}

// attempt is one of the two ways in which an object's gencode can be asked.
type attempt struct {
	object *catalog.Object
	// followsUp is set if it is told that the object's children have changed.
	followsUp bool
}

func (a attempt) env() []string {
	if a.followsUp {
		return []string{"__contents_changed=yes"}
	}
	return nil
}

// printed is the output of a gencode that ran ahead, with all that it depended on.
type printed struct {
	host.Output
	view       *plan.Object
	findings   *catalog.Findings
	facts      *facts.Facts
	impureRuns int64
}

// dueScripts are the scripts that an object's turn runs.
type dueScripts struct {
	local, remote, refresh, undo []string
	// followsUp is set if they answer a change of the object's children.
	followsUp bool
}

func (d dueScripts) all() []string { return slices.Concat(d.local, d.remote, d.refresh, d.undo) }

func (c *gencode) due(o *catalog.Object) (d dueScripts) {
	ledger := c.generator.ledger
	if !o.RefreshOnly {
		d = dueScripts{local: o.Type.GencodeLocal, remote: o.Type.GencodeRemote, undo: o.Type.GencodeUndo, followsUp: ledger.Owes(o, refresh.FollowUp)}
	}
	if ledger.Owes(o, refresh.Refresh) {
		d.refresh = o.Type.GencodeRefresh
	}
	return d
}

// await has earlier code run before scripts that could notice it. A pure script
// that reads the site may call functions, which could.
func (c *gencode) await(o *catalog.Object, scripts []string) error {
	g := c.generator
	verdict := o.Type.Purity(scripts...)
	if !verdict.Pure && g.host.DryRun {
		g.Steps.renderBatches()
	}
	if !verdict.Pure ||
		!g.host.DryRun && (verdict.ReadsSite || len(scripts) > 0 && g.HasRechecks(plan.AfterScript)) {
		return g.Await(o, plan.AnyCode)
	}
	return nil
}

// queueCode follows the object's driver, before which it had earlier steps.
func (c *gencode) queueCode(o *catalog.Object, d dueScripts, earlier int) error {
	g, q := c.generator, objectQueue{c.generator, o}
	due := attempt{o, d.followsUp}
	env := due.env()
	local, err := c.run(o, "gencode-local", d.local, env)
	if err != nil {
		return err
	} else if local != "" {
		// As in cdist 7, the object's gencode-remote can read it.
		o.Dir.Write("code-local", []byte(local))
	}
	remote, err := c.runRemote(due, d.remote)
	if err != nil {
		return err
	}
	var last *queue.Step
	if local != "" {
		last = q.add(&queue.Step{Planned: plan.Foreign(local), Local: true})
	}
	if remote != "" && o.Type.OnlyChecks {
		if last, err = q.addCheck(remote); err != nil {
			return err
		}
	} else if remote != "" {
		last = q.addRemote(remote, queue.Change)
	}
	if err := c.attachUndo(o, o.Steps[earlier:], d.undo, env); err != nil {
		return err
	}
	if d.followsUp {
		g.Owed.pay(o, refresh.FollowUp, last)
	}
	if g.ledger.Owes(o, refresh.OnChange) {
		g.Owed.pay(o, refresh.OnChange, q.add(&queue.Step{Planned: plan.Foreign(refresh.Command(o)), Purpose: queue.OnChange}))
	}
	if d.refresh == nil {
		return nil
	}
	return g.Owed.generate(o, false)
}

// attachUndo has the code that takes the steps back noted with the first whose effect
// the journal cannot know by itself, or else with the first of all.
func (c *gencode) attachUndo(o *catalog.Object, steps []*queue.Step, scripts, env []string) error {
	if steps = slices.DeleteFunc(slices.Clone(steps), (*queue.Step).Empty); len(steps) == 0 {
		return nil
	}
	code, err := c.run(o, "gencode-undo", scripts, env)
	if code == "" {
		return err
	}
	for _, s := range steps[max(0, slices.IndexFunc(steps, func(s *queue.Step) bool { return !s.Planned.Predicted() })):] {
		if s.Undo == nil {
			s.Undo = map[cconfig.Name]string{}
		}
		s.Undo[o.Name], code = code, ""
	}
	return nil
}

// run gives the code that the scripts print, or "" if that is blank.
func (c *gencode) run(o *catalog.Object, name string, scripts, env []string) (string, error) {
	var code []byte
	for _, path := range scripts {
		output, err := c.start(c.generator.host.Ctx, o, path, env)
		if err := cmp.Or(err, c.accept(o, name, output)); err != nil {
			return "", o.Errored(name, err)
		}
		code = append(code, cconfig.EndLine(output.Stdout)...)
	}
	return codeOf(code), nil
}

func codeOf(output []byte) string {
	if len(bytes.Trim(output, "\n")) == 0 {
		return ""
	}
	return string(cconfig.EndLine(output))
}

func (c *gencode) start(ctx context.Context, o *catalog.Object, path string, env []string) (host.Output, error) {
	h, verdict := c.generator.host, o.Type.Purity(path)
	return h.Scripts.RunWithMessages(ctx, host.Script{
		Script: localrun.Script{Path: path, Env: append(h.ObjectEnv(o.View), env...)}, Object: o.View, PrintsCode: true, Purity: &verdict,
	})
}

func (c *gencode) accept(o *catalog.Object, name string, output host.Output) error {
	c.generator.host.Messages.Add(o.Name.String(), output.Messages)
	return c.generator.host.KeepOutput(o.View, name, host.Output{Stderr: output.Stderr, Warnings: output.Warnings})
}

// runRemote uses what was printed ahead, if nothing that went into it has changed.
func (c *gencode) runRemote(due attempt, scripts []string) (string, error) {
	const name = "gencode-remote"
	o := due.object
	if _, tried := c.ahead[due]; !tried && len(scripts) > 0 && c.mayRunAhead(o) && c.generator.host.Workers() > 1 {
		c.runAhead(due)
	}
	p := c.ahead[due]
	delete(c.ahead, attempt{o, false})
	delete(c.ahead, attempt{o, true})
	if p == nil || len(scripts) == 0 || p.view != o.View || !p.findings.Same(o.Findings) ||
		p.facts != c.generator.host.Target.Facts() || p.impureRuns != c.generator.host.Scripts.ImpureRuns() {
		return c.run(o, name, scripts, due.env())
	}
	return codeOf(p.Stdout), c.accept(o, name, p.Output)
}

// mayRunAhead holds for a pure script that leaves no trace and has its input.
func (c *gencode) mayRunAhead(o *catalog.Object) bool {
	kind, g := o.Type, c.generator
	if len(kind.GencodeRemote) != 1 || len(kind.GencodeLocal) > 0 || !o.Selected || o.RefreshOnly || g.host.Drivers.Of(kind) != nil {
		return false
	}
	verdict := kind.Purity(kind.GencodeRemote...)
	explored := len(kind.Explorers) == 0 || o.Findings != nil && o.Findings.Failure == nil
	prepared := !o.Expands() && o.State() != catalog.Declared || o.State() >= catalog.Expanded
	return verdict.Pure && !verdict.WritesObject && explored && prepared
}

// runAhead runs the script of the object that is due beside those of the next ones.
// Their children are expected to change if its own have. It stops at an impure script,
// which may write to the site or to any object, and so voids all that ran before it.
func (c *gencode) runAhead(due attempt) {
	h, attempts, passed := c.generator.host, []attempt{due}, 0
	for o := range c.generator.catalog.From(due.object) {
		if o != due.object && o.MayWriteLocally() {
			break
		}
		next := attempt{o, due.followsUp && o.Expands()}
		if _, tried := c.ahead[next]; !tried && o != due.object && c.mayRunAhead(o) {
			attempts = append(attempts, next)
		}
		if passed++; len(attempts) == mostAhead || passed == mostAhead*mostAhead {
			break
		}
	}
	results := make([]*printed, len(attempts))
	h.SideBySide(len(attempts), func(i int) {
		o := attempts[i].object
		p := &printed{view: o.View, findings: o.Findings, facts: h.Target.Facts(), impureRuns: h.Scripts.ImpureRuns()}
		if host.OnlyPure(h.Ctx, func(ctx context.Context) (err error) {
			p.Output, err = c.start(ctx, o, o.Type.GencodeRemote[0], attempts[i].env())
			return err
		}) == nil {
			results[i] = p
		}
	})
	for i, a := range attempts {
		c.ahead[a] = results[i]
	}
}
