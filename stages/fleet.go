package stages

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"cdist/cconfig"
	"cdist/internal/report"
)

// Configure brings the hosts to the state that the site declares, and returns a
// result for each. Its error is about the site; a host's is in its result.
func Configure(ctx context.Context, options Options, hosts []Host, reporter report.Reporter) ([]report.Host, error) {
	s, err := openSite(options, reporter)
	if err != nil && hintFor(err) != "" {
		return nil, asFailure(err)
	} else if err != nil {
		return nil, err
	}
	defer s.close()
	f := &fleet{site: s}
	if f.manifest, err = s.findInitialManifest(); err != nil {
		return nil, err
	}
	names := make([]string, len(hosts))
	for i, host := range hosts {
		names[i] = host.Name
		f.members = append(f.members, &member{Host: host})
	}

	reporter.Begin(names, options.DryRun)
	batch := options.Batch
	if batch <= 0 {
		batch = max(len(hosts), 1)
	}
	for group := range slices.Chunk(f.members, batch) {
		f.each(group, func(m *member) { f.configure(ctx, m) })
	}
	f.each(f.members, func(m *member) { f.recollect(ctx, m) })
	reporter.End()

	results := make([]report.Host, len(hosts))
	for i, m := range f.members {
		results[i] = m.result
	}
	return results, nil
}

type fleet struct {
	*site
	manifest []string
	members  []*member
	failures atomic.Int64
}

// member is a host with what outlives its run.
type member struct {
	Host
	result report.Host
	// collections is set for a host whose result waits for the others' exports.
	collections []collected
	names       map[cconfig.Name]bool
	// visited tells, of each object that the first visit selected, whether it changed.
	visited map[cconfig.Name]bool
}

func (f *fleet) each(members []*member, work func(*member)) {
	slots := make(chan struct{}, max(f.Parallel, 1))
	var running sync.WaitGroup
	for _, m := range members {
		slots <- struct{}{}
		running.Go(func() {
			defer func() { <-slots }()
			work(m)
		})
	}
	running.Wait()
}

func (f *fleet) configure(ctx context.Context, m *member) {
	interrupted := ctx.Err() != nil || f.stopRequested()
	if interrupted || f.MaxFailures > 0 && f.failures.Load() >= int64(f.MaxFailures) {
		m.result = report.Host{Name: m.Name, NotStarted: true, Interrupted: interrupted}
		f.reporter.HostFinished(m.result)
		return
	}
	f.reporter.HostStarted(m.Name)
	r := newRun(ctx, f.site, m.Host)
	m.result = r.configure(f.manifest)
	if len(m.result.Failures) > 0 {
		f.failures.Add(1)
	} else if !m.result.Interrupted && len(f.members) > 1 {
		m.collections = r.collected()
	}
	if len(m.collections) == 0 {
		f.reporter.HostFinished(m.result)
		return
	}
	m.names, m.visited = r.collectedNames(), map[cconfig.Name]bool{}
	m.tally(r)
}

// tally counts each object once, whichever of the visits have dealt with it.
func (m *member) tally(r *run) {
	for _, n := range r.ordered {
		if n.selected {
			m.visited[n.Name] = m.visited[n.Name] || n.status() == report.Changed
		}
	}
	m.result.Objects, m.result.Changed = len(m.visited), 0
	for _, changed := range m.visited {
		if changed {
			m.result.Changed++
		}
	}
}

// recollect applies what other hosts of this run have exported since the host
// collected, and nothing else but what that requires or notifies.
func (f *fleet) recollect(ctx context.Context, m *member) {
	if len(m.collections) == 0 {
		return
	}
	outdated := slices.ContainsFunc(m.collections, func(c collected) bool { return c.outdated(f.exports, m.Name) })
	switch {
	case outdated && (ctx.Err() != nil || f.stopRequested()):
		m.result.Interrupted = true
	case outdated:
		r := newRun(ctx, f.site, m.Host)
		r.collectedOnly, r.formerlyCollected = true, m.names
		first, second := m.result, r.configure(f.manifest)
		second.Elapsed += first.Elapsed
		second.RoundTrips += first.RoundTrips
		second.Scripts += first.Scripts
		second.Timings = append(first.Timings, second.Timings...)
		m.result = second
		m.tally(r)
	}
	f.reporter.HostFinished(m.result)
}
