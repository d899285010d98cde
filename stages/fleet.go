package stages

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"cdist/cconfig"
	"cdist/internal/report"
	"cdist/stages/internal/catalog"
	"cdist/stages/internal/declare"
	"cdist/stages/internal/host"
)

// Configure brings the hosts to the state that the site declares, and returns a
// result for each. Its error is about the site; a host's is in its result.
func Configure(ctx context.Context, options Options, hosts []Host, reporter report.Reporter) ([]report.Host, error) {
	site, err := host.OpenSite(host.Options(options), reporter)
	if err != nil && host.HintFor(err) != "" {
		return nil, host.AsFailure(err)
	} else if err != nil {
		return nil, err
	}
	defer site.Close()
	f := &fleet{Site: site, exports: declare.NewExportCache(site.ExportStore())}
	if f.manifest, err = findInitialManifest(site); err != nil {
		return nil, err
	}
	f.roll(ctx, hosts, f.configure)
	f.each(f.members, func(m *member) { f.recollect(ctx, m) })
	return f.end(), nil
}

// roll starts work on each host, in batches, until too many have failed.
func (f *fleet) roll(ctx context.Context, hosts []Host, work func(context.Context, *member)) {
	names := make([]string, len(hosts))
	for i, h := range hosts {
		names[i] = h.Name
		f.members = append(f.members, &member{Host: h})
	}
	f.Reporter.Begin(names, f.DryRun)
	batch := f.Batch
	if batch <= 0 {
		batch = max(len(hosts), 1)
	}
	f.fitOpenFiles(min(batch, len(hosts)))
	for group := range slices.Chunk(f.members, batch) {
		f.each(group, func(m *member) {
			interrupted := ctx.Err() != nil || f.StopRequested()
			if interrupted || f.MaxFailures > 0 && f.failures.Load() >= int64(f.MaxFailures) {
				m.result = report.Host{Name: m.Name, NotStarted: true, Interrupted: interrupted}
				f.Reporter.HostFinished(m.result)
				return
			}
			f.Reporter.HostStarted(m.Name)
			if work(ctx, m); len(m.result.Failures) > 0 {
				f.failures.Add(1)
			}
		})
	}
}

func (f *fleet) end() []report.Host {
	f.Reporter.End()
	results := make([]report.Host, len(f.members))
	for i, m := range f.members {
		results[i] = m.result
	}
	return results
}

// in gives the host as the stages see it.
func (h Host) in(ctx context.Context, site *host.Site) *host.Host {
	made := host.New(ctx, site, h.Name, h.Tags)
	made.Variables = h.Variables
	return made
}

type fleet struct {
	*host.Site
	exports  *declare.ExportCache
	manifest initialManifest
	members  []*member
	failures atomic.Int64
}

// member is a host with what outlives its run.
type member struct {
	Host
	result report.Host
	// collections is set for a host whose result waits for the others' exports.
	collections []declare.Collected
	names       map[cconfig.Name]bool
	// visited tells, of each object that the first visit selected, whether it changed.
	visited  map[cconfig.Name]bool
	shown    onlyNews
	rebooted bool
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
	r := f.visit(ctx, m, nil)
	if len(m.result.Failures) == 0 && !m.result.Interrupted && len(f.members) > 1 {
		m.collections = r.declarer.Exports.Collected()
	}
	if len(m.collections) == 0 {
		m.shown = onlyNews{}
		f.Reporter.HostFinished(m.result)
		return
	}
	m.names, m.visited = r.catalog.Selector.CollectedNames(), map[cconfig.Name]bool{}
	m.tally(r)
}

// visit runs one host, and leaves the result in m. With collected, it is the second
// time. A dry run then goes over all objects again, since nothing else would tell it
// what is pending there, and shows only what it has not shown.
func (f *fleet) visit(ctx context.Context, m *member, collected map[cconfig.Name]bool) *run {
	start := time.Now()
	h := m.in(ctx, f.Site)
	defer h.Close()
	h.Target.Rebooted = m.rebooted
	selection := catalog.Selection{Only: f.Only, Skip: f.Skip, Collected: collected}
	if f.DryRun {
		m.shown = onlyNews{Reporter: f.Reporter, before: m.shown.now, now: map[string]bool{}}
		h.Reporter, selection.Collected = m.shown, nil
	}
	err := h.Open(false)
	r := newRun(h, f.exports, selection)
	r.configure(f.manifest, err)
	m.result, m.rebooted = r.result(time.Since(start)), h.Target.Rebooted
	return r
}

// onlyNews leaves out the objects that an earlier visit has shown just so.
type onlyNews struct {
	report.Reporter
	before, now map[string]bool
}

func (n onlyNews) Object(host string, object report.Object) {
	key := fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, object)))
	if n.now[key] = true; !n.before[key] {
		n.Reporter.Object(host, object)
	}
}

// tally counts each object once, whichever of the visits have dealt with it.
func (m *member) tally(r *run) {
	for _, o := range r.catalog.Objects() {
		if o.Selected {
			m.visited[o.Name] = m.visited[o.Name] || o.Status() == report.Changed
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
	outdated := slices.ContainsFunc(m.collections, func(c declare.Collected) bool { return c.Outdated(f.exports, m.Name) })
	switch {
	case outdated && (ctx.Err() != nil || f.StopRequested()):
		m.result.Interrupted = true
	case outdated:
		first := m.result
		r := f.visit(ctx, m, m.names)
		m.result.Elapsed += first.Elapsed
		m.result.RoundTrips += first.RoundTrips
		m.result.Scripts += first.Scripts
		m.result.Timings = append(first.Timings, m.result.Timings...)
		m.tally(r)
	}
	f.Reporter.HostFinished(m.result)
}
