package stages

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"cdist/cconfig"
	"cdist/internal/plan"
	"cdist/internal/report"
	"cdist/internal/shell"
	"cdist/remote"
	"cdist/types"
)

const (
	largestFinding = 16 << 20
	// After a script, objects are explored this many unpredictable objects
	// ahead, and lookaheadGrowth times further with each request that follows.
	// So a chain in which each changes the next is not explored whole each round.
	firstLookahead, lookaheadGrowth = 4, 8
)

// findings are the results of an object's explorers.
type findings struct {
	// exploredRound is the script before which they were taken, or 0.
	exploredRound int
	answers       map[string][]byte
	exploreErr    error
	// needed is set when the walk has stopped for want of newer ones.
	needed bool
	// placed is set once the object's parameters are on the target.
	placed bool
}

// exploration is the state of the requests to the target.
type exploration struct {
	// wanted says that a request may be of use.
	wanted    bool
	lookahead int
	// requests counts those since the last script.
	requests int
	// ahead takes in the next round's findings, which travelled with the last script.
	ahead           []func() error
	placedTypes     map[*types.Type]bool
	placedNames     map[cconfig.Name]bool
	placedExplorers bool
}

func newExploration() exploration {
	return exploration{lookahead: mostObjects, placedTypes: map[*types.Type]bool{}, placedNames: map[cconfig.Name]bool{}}
}

// explore asks everything that is known to be of use in one request, and reports
// whether there was anything.
func (r *run) explore() (bool, error) {
	defer r.timer.phase("explore")()
	r.wanted = false
	nodes := r.chooseExplored(r.round, r.lookahead)
	if slices.ContainsFunc(nodes, func(n *node) bool { return n.kind.RunsGlobalExplorers }) {
		if err := r.reach(); err != nil {
			return false, err
		}
	}
	asked, err := r.ask(nodes)
	if asked {
		r.requests++
		r.lookahead = min(r.lookahead*lookaheadGrowth, mostObjects)
	}
	return asked, err
}

// ask runs the objects' explorers and the drivers' questions, and hands out the answers.
func (r *run) ask(nodes []*node) (asked bool, err error) {
	var answered []func() error
	compose := func(batch *remote.Batch) error {
		if answered, err = r.askExplorers(batch, nodes); err != nil {
			return err
		}
		for _, driver := range []plan.Driver{r.files, r.providers} {
			if take := driver.Ask(batch); take != nil {
				answered = append(answered, take)
			}
		}
		return nil
	}
	var batch remote.Batch
	if asked, err = r.firstRequest(compose); asked && err == nil {
		r.askOwedRefreshes()
	} else if err == nil {
		if err = compose(&batch); err == nil && len(answered) > 0 {
			asked, err = true, r.session.Do(r.ctx, &batch)
		}
	}
	for i := 0; err == nil && i < len(answered); i++ {
		err = answered[i]()
	}
	if err != nil {
		failure := asFailure(err)
		failure.Stage = cmp.Or(failure.Stage, "explore")
		return asked, failure
	}
	return asked, nil
}

func (r *run) askExplorers(batch *remote.Batch, nodes []*node) (answered []func() error, err error) {
	if err := r.place(batch, nodes); err != nil {
		return nil, err
	}
	for _, n := range nodes {
		answered = append(answered, r.askExplorersOf(batch, n))
	}
	return answered, nil
}

// chooseExplored lists the objects whose explorers should run in a round. If that
// is the present one, it also has the drivers note their objects.
func (r *run) chooseExplored(round, lookahead int) []*node {
	type outlook struct{ latest, distance int }
	ahead := make([]outlook, len(r.ordered)*phases)
	var nodes []*node
	for _, vertex := range r.sequence {
		o := &ahead[vertex]
		for _, edge := range r.graph.Waits(vertex) {
			o.latest, o.distance = max(o.latest, ahead[edge.On].latest), max(o.distance, ahead[edge.On].distance)
		}
		n, phase := r.vertex(vertex)
		driver := r.driverOf(n.kind)
		switch {
		case n.generated:
			*o = outlook{latest: n.effects.latest}
		case phase == finishing && driver != r.files:
			o.distance++
		case phase == releasing && n.admitted && !n.failed:
			near := o.distance <= lookahead
			if driver != nil && n.selected && !n.compared && near && round == r.round {
				driver.Prefetch(n.view)
			}
			if r.worthExploring(n, round, o.latest, near) {
				nodes = append(nodes, n)
			}
		}
	}
	return nodes
}

func (r *run) worthExploring(n *node, round, latest int, near bool) bool {
	if len(n.kind.Explorers) == 0 || !n.selected && !n.expands() {
		return false
	}
	if n.kind.Nonparallel {
		latest = max(latest, r.typeLatest[n.kind])
	}
	switch {
	case n.needed:
		return true
	case n.exploredRound == 0:
		return latest < round || r.DryRun || r.speculating
	}
	return near && !r.DryRun && n.exploredRound <= latest && latest < round && (!n.opened || !n.expands())
}

func (r *run) askExplorersOf(batch *remote.Batch, n *node) (answered func() error) {
	exports := shell.Export(slices.Concat(r.hostEnv, []string{
		"__object_name=" + n.Name.String(),
		"__object_fq=" + filepath.Join(n.Name.String(), cconfig.Marker),
	})) + fmt.Sprintf("export __explorer=%s __type_explorer=%s\n", workPath("conf/explorer").word(), targetTypeDir(n.kind).join("explorer").word())
	replies := make([]*remote.Reply, len(n.kind.Explorers))
	for i, explorer := range n.kind.Explorers {
		replies[i] = batch.Run(remote.Command{
			Code: exports + r.runOnTarget(n, targetExplorer(n.kind, explorer)), Limit: largestFinding,
			Label: fmt.Sprintf("explorer %s of %s", filepath.Base(explorer), n.Name),
		})
	}
	return func() error {
		previous := n.answers
		n.findings = findings{exploredRound: r.round, answers: map[string][]byte{}, placed: true}
		for i, reply := range replies {
			explorer := n.kind.Explorers[i]
			n.answers[filepath.Base(explorer)] = cconfig.EndLine(reply.Stdout)
			if reply.Status != 0 && n.exploreErr == nil {
				n.exploreErr = &report.Failure{
					Position: explorer, Message: fmt.Sprintf("the explorer exited with status %d", reply.Status), Stderr: string(reply.Stderr),
					Hint: "if it needs something that another object brings, name that object in require=",
				}
			}
		}
		n.outdated = n.outdated || n.expanded && !maps.EqualFunc(previous, n.answers, bytes.Equal)
		return n.storeFindings()
	}
}

func (n *node) storeFindings() error {
	for name, answer := range n.answers {
		if err := n.dir.Write("explorer/"+name, answer); err != nil {
			return err
		}
	}
	return nil
}
