package stages

import (
	"errors"
	"slices"
	"sync"

	"cdist/cconfig"
	"cdist/internal/report"
)

// expansion is what a manifest has declared. Until its object is opened it can
// be taken back.
type expansion struct {
	children []*node
	calls    []*cconfig.Declaration
	// held are the manifest's messages, which count once the object is opened.
	held []string

	expanded bool
	timing   timing
	round    int
	// due asks for the expansion that will stand.
	due bool
	// outdated is set when the findings that it was made from have changed.
	outdated bool

	attempts
}

// attempts outlives the expansion, so that what failed is not tried in a loop.
type attempts struct {
	earlyFailed     bool
	neverEarly      bool
	speculatedRound int
}

// timing says when a manifest runs, relative to its object's requirements.
type timing int

const (
	// inOrder is after them, as in cdist 7.
	inOrder timing = iota
	// early is before them, where that cannot change the result.
	early
	// speculative is before them, from findings that they may change.
	speculative
)

// unexpanded reports whether the object may still declare something new.
func (n *node) unexpanded() bool { return n.expands() && (!n.expanded || n.timing == speculative) }

// expansionJob is one manifest of a wave.
type expansionJob struct {
	n      *node
	timing timing
	// behind is set if the object depends on another that is not yet expanded.
	behind bool
}

// declareParents gives each heir the object of its parent type.
func (r *run) declareParents() error {
	for _, heir := range r.ordered {
		if heir.kind.Parent == nil || heir.Inherited != nil || !heir.admitted || heir.expanded || !heir.expands() {
			continue
		}
		kind, first := heir.kind.Parent, heir.Declarations[0]
		d := &cconfig.Declaration{
			Name: cconfig.Name{Type: kind.Name}, Declarer: heir.Object, Position: cconfig.Position{File: heir.kind.Dir + "/inherits"},
			Manifest: first.Manifest, Given: cconfig.Parameters{}, Stdin: heir.Stdin, Meta: cconfig.Meta{Sensitive: heir.view.Sensitive},
		}
		if !kind.Singleton {
			d.Name.ID = heir.Name.ID
		}
		for name, values := range heir.Parameters {
			if kind.Attribute(name) != nil {
				d.Given[name] = values
			}
		}
		err := r.imply(d, kind)
		if err == nil {
			err = r.add(heir, d, kind)
		}
		if err != nil {
			return &rejection{heir.failure("expand", err)}
		}
		heir.Inherited = r.nodes[d.Name].Object
	}
	return nil
}

// nextWave lists the manifests that can run now, in dependency order.
func (r *run) nextWave() []expansionJob {
	type outlook struct{ localCode, behind bool }
	ahead := make([]outlook, len(r.ordered)*phases)
	var wave []expansionJob
	for _, vertex := range r.sequence {
		o := &ahead[vertex]
		for _, edge := range r.graph.Waits(vertex) {
			o.localCode, o.behind = o.localCode || ahead[edge.On].localCode, o.behind || ahead[edge.On].behind
		}
		switch n, phase := r.vertex(vertex); {
		case phase == finishing && n.generated:
			*o = outlook{localCode: n.effects.latestLocal >= r.round && !r.DryRun}
		case phase == finishing:
			o.localCode = o.localCode || len(n.kind.GencodeLocal) > 0
		case phase == opening:
			if timing, ok := r.expansionTiming(n, o.localCode, o.behind); ok {
				wave = append(wave, expansionJob{n, timing, o.behind})
			}
			o.behind = o.behind || n.unexpanded()
		}
	}
	return deepestFirst(wave)
}

func (r *run) expansionTiming(n *node, afterLocalCode, behind bool) (timing, bool) {
	if !n.expands() || !n.admitted || n.failed || n.expanded && !n.due {
		return 0, false
	}
	parent := r.nodeOf(n.Inherited)
	independent := len(n.kind.Explorers) == 0 && !n.kind.ManifestReadsMessages && !n.kind.ReachesTarget
	switch {
	case n.due:
		return inOrder, true
	case parent != nil && parent.expands() && !parent.expanded:
		return 0, false
	case independent && !afterLocalCode && !n.neverEarly && (!n.earlyFailed || !behind) && (parent == nil || !parent.unexpanded()):
		return early, true
	}
	hasFindings := len(n.kind.Explorers) == 0 || n.exploredRound > 0 && n.exploreErr == nil
	return speculative, r.speculating && hasFindings && n.speculatedRound != r.round
}

// deepestFirst lets a type that declares itself twice reach the nesting limit
// before its objects have doubled a hundred times.
func deepestFirst(wave []expansionJob) []expansionJob {
	const usualDepth = 5
	var deepest *expansionJob
	for i, job := range wave {
		if len(job.n.order) > usualDepth && (deepest == nil || len(job.n.order) > len(deepest.n.order)) && job.n.recurs() {
			deepest = &wave[i]
		}
	}
	if deepest == nil {
		return wave
	}
	return []expansionJob{*deepest}
}

// recurs reports whether an object of the same type is among its declarers.
func (n *node) recurs() bool {
	return slices.ContainsFunc(n.Lineage()[1:], func(declarer *cconfig.Object) bool { return declarer.Name.Type == n.Name.Type })
}

// expand is stage 2. Manifests may start side by side, but their calls take
// effect in the wave's order, so the result is that of running them one by one.
func (r *run) expand(wave []expansionJob) error {
	defer r.timer.phase("expand")()
	var (
		running  sync.WaitGroup
		firstErr error
		slots    = make(chan struct{}, r.jobs())
		previous = make(chan struct{})
	)
	close(previous)
	afterLoner := false
	for _, job := range wave {
		slots <- struct{}{}
		loner := !r.sideBySide(job.n.kind.Manifest)
		if loner || afterLoner || job.behind || job.n.kind.ManifestReadsMessages || job.n.expanded {
			<-previous
		}
		afterLoner = loner
		r.declaring.Lock()
		var manifest *manifestRun
		if firstErr == nil && !r.halted() {
			manifest, firstErr = r.prepareManifest(job, previous)
		}
		r.declaring.Unlock()
		if manifest == nil {
			<-slots
			continue
		}
		ended := make(chan struct{})
		previous = ended
		running.Go(func() {
			defer func() { close(ended); <-slots }()
			messages, err := manifest.execute(job.n.kind.Manifest)
			manifest.awaitTurn()
			r.declaring.Lock()
			defer r.declaring.Unlock()
			if firstErr == nil {
				firstErr = r.concludeManifest(job, manifest, messages, err)
			}
		})
	}
	running.Wait()
	return firstErr
}

// prepareManifest returns nil where the wave's earlier manifests have removed
// or changed the object.
func (r *run) prepareManifest(job expansionJob, turn <-chan struct{}) (*manifestRun, error) {
	n := job.n
	if r.nodes[n.Name] != n || !n.admitted {
		return nil, nil
	}
	if n.expanded {
		// An heir must declare its parent again first, so a later wave runs it.
		return nil, r.revoke(n)
	}
	if n.kind.ManifestReadsMessages {
		if err := r.publishMessages(); err != nil {
			return nil, err
		}
	}
	r.log(report.Debug, "expanding "+n.Name.String())
	return &manifestRun{run: r, declarer: n, view: n.view, turn: turn, speculative: job.timing == speculative || r.isSpeculative(n)}, nil
}

func (r *run) concludeManifest(job expansionJob, manifest *manifestRun, messages []string, err error) error {
	n := job.n
	switch {
	case r.nodes[n.Name] != n:
		return r.withdraw(n)
	case n.view != manifest.view:
		return r.revoke(n)
	case err == nil:
		n.expanded, n.timing, n.round, n.due, n.held = true, job.timing, r.round, false, messages
		r.changed = true
		return n.storeChildren()
	case job.timing == speculative:
		n.speculatedRound = r.round
		return r.revoke(n)
	case job.timing == early && job.behind:
		n.earlyFailed = true
		return r.revoke(n)
	case errors.As(err, new(*rejection)) && !n.uncertain:
		return firstError(r.withdraw(n), err)
	}
	if err := r.withdraw(n); err != nil {
		return err
	}
	if r.trouble(n, "manifest", err) {
		n.expanded = true
	}
	return nil
}

func (n *node) storeChildren() error {
	names := make([]string, len(n.children))
	for i, child := range n.children {
		names[i] = child.Name.String()
	}
	var called, awaited []string
	for _, d := range n.calls {
		if called = append(called, d.Name.String()); !slices.Contains(d.Require, n.Name) {
			awaited = append(awaited, d.Name.String())
		}
	}
	return firstError(n.dir.Append("children", names...), n.dir.Append("autorequire", awaited...), n.dir.Append("typeorder", called...))
}

// expansionStands reports whether the expansion is what running it now would give.
func (n *node) expansionStands() bool {
	switch {
	case !n.expanded:
		return false
	case n.timing == inOrder:
		return true
	}
	afterLocalCode := n.upstream.latestLocal >= n.round && !n.uncertain
	return !afterLocalCode && !n.outdated && !n.kind.ManifestReadsMessages && !n.kind.ReachesTarget
}
