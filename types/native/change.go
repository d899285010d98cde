package native

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"cdist/internal/plan"
	"cdist/internal/targetfs"
	"cdist/remote"
)

// proposal is the code for a directory or a link, with its predicted effect.
type proposal struct {
	place   targetfs.Place
	script  *targetfs.Script
	outcome plan.Outcome
	after   []plan.Step
	effects []effect
	// unpredictable code changes more than its effects say.
	unpredictable bool
}

type effect struct {
	place targetfs.Place
	node  targetfs.Node
}

// proposer compares an entry with the target, and changes nothing.
type proposer func(fs *targetfs.FS, e *entry, p *proposal) error

func propose(fs *targetfs.FS, e *entry, compare proposer) (*proposal, error) {
	place, err := fs.Resolve(e.path, 0)
	if err != nil {
		_, _ = e.accounts(fs)
		return nil, err
	}
	p := &proposal{place: place, script: fs.NewScript(), after: place.After, outcome: plan.Outcome{Explorers: explorers(place)}}
	return p, compare(fs, e, p)
}

// leave begins the code that leaves a node at the proposal's place.
func (p *proposal) leave(fs *targetfs.FS, node targetfs.Node) targetfs.Old {
	old := targetfs.Old{Place: p.place}
	p.script.Expect(old)
	p.effects = append(p.effects, effect{p.place, node})
	if p.place.Node.Kind == targetfs.Directory && node.Kind != targetfs.Directory {
		p.after = slices.Concat(p.after, fs.PendingBelow(p.place))
	}
	return old
}

func (p *proposal) say(action, message string) {
	p.outcome.Actions = append(p.outcome.Actions, action)
	p.outcome.Messages = append(p.outcome.Messages, message)
}

// change is the step that carries out a proposal.
type change struct {
	fs            *targetfs.FS
	entry         *entry
	compare       proposer
	code          plan.Code
	paths         []string
	unpredictable bool
}

func (c *change) Paths() []string { return c.paths }

func (c *change) Predicted() bool { return !c.unpredictable }

func (c *change) Render() (plan.Code, error) { return c.code, nil }

func (c *change) Reread(ctx context.Context, session *remote.Session) error {
	fs := c.fs.Blank()
	return fs.Explore(ctx, session, func() error {
		p, err := propose(fs, c.entry, c.compare)
		if err == nil {
			c.code = p.script.Code()
		}
		return err
	})
}

func (d *entryDriver) generateChange(e *entry, compare proposer, queue plan.Queue) (plan.Outcome, error) {
	p, err := propose(d.fs, e, compare)
	if p != nil {
		err = cmp.Or(d.checkOccupant(e, p.place), err)
	}
	if err != nil {
		return plan.Outcome{}, err
	}
	if len(p.effects) > 0 {
		step := &change{fs: d.fs, entry: e, compare: compare, code: p.script.Code(), unpredictable: p.unpredictable}
		d.add(queue, step, p.after)
		for _, effect := range p.effects {
			step.paths = append(step.paths, effect.place.Path)
			d.fs.Predict(effect.place, effect.node, step)
		}
	}
	return p.outcome, nil
}

func proposeDirectory(fs *targetfs.FS, e *entry, p *proposal) error {
	isThere := p.place.Node.Kind == targetfs.Directory
	switch {
	case e.state == preExists:
		return e.checkPreExists(p.place, targetfs.Directory)
	case e.state == absent && isThere && p.place.Path == "/":
		return fmt.Errorf("refusing to remove %s, which is the root directory", e.path)
	case e.state == absent && isThere:
		p.script.Remove(p.leave(fs, targetfs.Node{}), true)
		p.say("remove", "remove")
		return nil
	case e.state == absent || e.state == exists && isThere:
		return nil
	}
	if !e.parents || p.place.Parent.Kind != targetfs.Directory {
		if err := p.place.CheckParent(); err != nil {
			return err
		}
	}
	var parents []string
	for dir := path.Dir(p.place.Path); p.place.Unreachable && dir != p.place.ParentPath; dir = path.Dir(dir) {
		parents = append(parents, dir)
	}
	a, err := e.adjust(fs, p.place, targetfs.Directory)
	var lacking []recursion
	if err == nil && isThere {
		lacking, err = e.lackingInside(fs)
	}
	if err != nil || isThere && a.Attributes == (targetfs.Attributes{}) && len(lacking) == 0 {
		return err
	}
	for _, dir := range slices.Backward(parents) {
		p.effects = append(p.effects, effect{targetfs.Place{Path: dir, Node: &targetfs.Node{}}, fs.NewNode(targetfs.Directory, p.place.Parent)})
	}
	old := p.leave(fs, a.node)
	flag := " "
	if e.recursive {
		flag = "-R "
	}
	if !isThere {
		p.makeDirectory(old, &a)
	} else if e.recursive {
		p.adjustInside(fs, e, &a, lacking)
	}
	p.script.Set(a.Attributes)
	a.report(e, &p.outcome, !isThere, flag)
	return nil
}

func (p *proposal) makeDirectory(old targetfs.Old, a *adjustment) {
	if old.Node.Kind != targetfs.Missing {
		p.script.Remove(old, false)
		p.say("remove "+noun(old.Node.Kind), "remove non directory")
	}
	p.say("create", "create")
	mode := ""
	if a.Mode != "" {
		mode = octal(a.node.Mode & 0o777)
	}
	p.script.MakeDirectory(old, mode)
	if a.Mode == mode {
		a.Mode = ""
	}
}

func proposeLink(fs *targetfs.FS, e *entry, p *proposal) error {
	have := p.place.Node
	want, source := fs.NewNode(targetfs.Symlink, p.place.Parent), e.source
	want.Target = e.source
	isThere := have.Kind == targetfs.Symlink && (have.Target == e.source || e.state == absent)
	if e.hard {
		original, err := fs.Resolve(e.source, 0)
		if err != nil {
			return err
		}
		if err := checkHardSource(e, original, p.place); err != nil {
			return err
		}
		want, source = original.Node.Renewed(), original.Path
		want.Links++
		p.place = p.place.Via(original)
		isThere = have.Kind != targetfs.Missing && have.Kind == want.Kind && have.Inode == want.Inode
		p.after = slices.Concat(p.after, original.After)
	}
	if isThere == (e.state != absent) {
		return nil
	}
	if e.state == absent {
		p.script.Remove(p.leave(fs, targetfs.Node{}), false)
		p.say("remove", fmt.Sprintf("removed '%s'", e.path))
		return nil
	}
	if err := weightier(p.place.CheckParent(), e.checkReplaceable(fs, p.place)); err != nil {
		return err
	}
	p.script.Link(p.leave(fs, want), source, !e.hard, e.force)
	action := "create"
	switch have.Kind {
	case targetfs.Directory:
		p.say("remove directory", fmt.Sprintf("removed '%s' (directory)", e.path))
	case targetfs.Symlink:
		action = "retarget"
		p.outcome.Messages = append(p.outcome.Messages, fmt.Sprintf("removed '%s' (wrongsource)", e.path))
		p.outcome.Differences = append(p.outcome.Differences, difference("source", have.Target, e.source))
	case targetfs.File, targetfs.Special:
		action = "replace " + noun(have.Kind)
	}
	p.say(action, fmt.Sprintf("created '%s'", e.path))
	return nil
}

func checkHardSource(e *entry, original, link targetfs.Place) error {
	switch {
	case original.Path == link.Path || strings.HasPrefix(original.Path, link.Path+"/"):
		return fmt.Errorf("the source %s would be lost, because it is at or below the link %s", e.source, e.path)
	case e.state == absent:
		return nil
	case original.Node.Kind == targetfs.Missing:
		return &plan.MissingError{Err: fmt.Errorf("the source %s does not exist on the target, and a hard link needs it", e.source)}
	case original.Node.Kind == targetfs.Directory:
		return fmt.Errorf("the source %s is a directory, which can only have a symbolic link", e.source)
	}
	return nil
}
