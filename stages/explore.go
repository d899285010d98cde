package stages

import (
	"bytes"
	"fmt"
	"maps"
	"os"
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
	requests        int
	placedTypes     map[*types.Type]bool
	placedExplorers bool
}

func newExploration() exploration {
	return exploration{lookahead: mostObjects, placedTypes: map[*types.Type]bool{}}
}

// explore asks everything that is known to be of use in one request, and reports
// whether there was anything.
func (r *run) explore() (bool, error) {
	defer r.timer.phase("explore", r.session)()
	r.wanted = false
	nodes := r.chooseExplored()
	var batch remote.Batch
	if err := r.place(&batch, nodes); err != nil {
		return false, err
	}
	var answered []func() error
	for _, n := range nodes {
		answered = append(answered, r.askExplorers(&batch, n))
	}
	asked, err := r.ask(&batch, answered...)
	if asked {
		r.requests++
		r.lookahead = min(r.lookahead*lookaheadGrowth, mostObjects)
	}
	return asked, err
}

// ask adds the drivers' questions to the batch, runs it, and hands out the answers.
func (r *run) ask(batch *remote.Batch, answered ...func() error) (bool, error) {
	for _, driver := range []plan.Driver{r.files, r.providers} {
		if take := driver.Ask(batch); take != nil {
			answered = append(answered, take)
		}
	}
	if len(answered) == 0 {
		return false, nil
	}
	err := r.session.Do(r.ctx, batch)
	for i := 0; err == nil && i < len(answered); i++ {
		err = answered[i]()
	}
	if err != nil {
		failure := asFailure(err)
		failure.Stage = "explore"
		return true, failure
	}
	return true, nil
}

// chooseExplored lists the objects whose explorers should run, and has the
// drivers note their objects.
func (r *run) chooseExplored() []*node {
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
			near := o.distance <= r.lookahead
			if driver != nil && n.selected && !n.compared && near {
				driver.Prefetch(n.view)
			}
			if r.worthExploring(n, o.latest, near) {
				nodes = append(nodes, n)
			}
		}
	}
	return nodes
}

func (r *run) worthExploring(n *node, latest int, near bool) bool {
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
		return latest < r.round || r.DryRun || r.speculating
	}
	return near && !r.DryRun && n.exploredRound <= latest && latest < r.round && (!n.opened || !n.expands())
}

// place puts the objects' parameters and their types' explorers on the target.
func (r *run) place(batch *remote.Batch, nodes []*node) error {
	var dirs, programs []string
	files := map[string][]byte{}
	for _, n := range nodes {
		if !r.placedTypes[n.kind] && len(n.kind.Explorers) > 0 {
			r.placedTypes[n.kind] = true
			dirs = append(dirs, r.targetTypeDir(n.kind)+"/explorer")
			for _, explorer := range n.kind.Explorers {
				code, err := readTargetScript(explorer)
				if err != nil {
					return n.failure("explore", err)
				}
				programs = append(programs, r.targetExplorer(n.kind, explorer))
				files[r.targetExplorer(n.kind, explorer)] = code
			}
			if n.kind.RunsGlobalExplorers && !r.placedExplorers {
				r.placedExplorers = true
				r.facts.Install(batch, r.found)
			}
		}
		if !n.placed {
			n.placed = true
			dir := r.targetObjectDir(n.Name) + "/parameter"
			dirs = append(dirs, dir)
			batch.Setup(fmt.Sprintf("[ ! -e %[1]s ] || rm -rf %[1]s", shell.Quote(dir)))
			for name, values := range n.Parameters {
				files[dir+"/"+name] = cconfig.EncodeParameter(values, n.Schema.Multiple(name))
			}
		}
	}
	const pathsPerCommand = 200
	for group := range slices.Chunk(dirs, pathsPerCommand) {
		batch.Setup("(umask 077 && exec mkdir -p " + shell.Join(group...) + ")")
	}
	for _, path := range slices.Sorted(maps.Keys(files)) {
		batch.Put(shell.Quote(path), files[path])
	}
	if len(programs) > 0 {
		batch.Setup("chmod 700 " + shell.Join(programs...))
	}
	return nil
}

// readTargetScript names the cause of what the target's shell would report as nonsense.
func readTargetScript(path string) ([]byte, error) {
	code, err := os.ReadFile(path)
	if firstLine, _, _ := bytes.Cut(code, []byte("\n")); bytes.HasSuffix(firstLine, []byte("\r")) {
		return nil, &report.Failure{
			Position: path + ":1", Message: "the script has CRLF (Windows) line endings, which a shell cannot run",
			Hint: "save it with LF line endings",
		}
	}
	return bytes.TrimPrefix(code, []byte("\xef\xbb\xbf")), err
}

func (r *run) targetExplorer(kind *types.Type, explorer string) string {
	return r.targetTypeDir(kind) + "/explorer/" + filepath.Base(explorer)
}

func (r *run) askExplorers(batch *remote.Batch, n *node) (answered func() error) {
	env := slices.Concat(r.hostEnv, r.targetObjectEnv(n), []string{
		"__object_name=" + n.Name.String(),
		"__object_fq=" + filepath.Join(n.Name.String(), cconfig.Marker),
		"__explorer=" + r.workspace.WorkDir + "/conf/explorer",
		"__type_explorer=" + r.targetTypeDir(n.kind) + "/explorer",
	})
	replies := make([]*remote.Reply, len(n.kind.Explorers))
	for i, explorer := range n.kind.Explorers {
		replies[i] = batch.Run(remote.Command{
			Code: r.runOnTarget(env, r.targetExplorer(n.kind, explorer)), Limit: largestFinding,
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
