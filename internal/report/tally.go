package report

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// Outcome is what became of a host, or of a run.
type Outcome string

// The outcomes. In a dry run, HostChanged means that the host has drifted.
const (
	HostUnchanged   Outcome = "unchanged"
	HostChanged     Outcome = "changed"
	HostNotStarted  Outcome = "not_started"
	HostFailed      Outcome = "failed"
	HostInterrupted Outcome = "interrupted"
)

// outcomes lists them from best to worst.
var outcomes = []Outcome{HostUnchanged, HostChanged, HostNotStarted, HostFailed, HostInterrupted}

// Outcome sums up the result in one word.
func (h Host) Outcome() Outcome {
	switch {
	case h.NotStarted:
		return HostNotStarted
	case h.Interrupted:
		return HostInterrupted
	case len(h.Failures) > 0:
		return HostFailed
	case h.Changed+h.Pending > 0 || h.Command != nil:
		return HostChanged
	}
	return HostUnchanged
}

// namesPerGroup is how many changed objects the summary names for a group.
const namesPerGroup = 3

// tally follows a run for the status line and the summary, and is part of each Printer.
// It keeps a fixed amount per host, whatever the number of objects.
type tally struct {
	started time.Time
	dryRun  atomic.Bool

	mutex sync.Mutex
	order []string
	hosts map[string]progress
}

// progress is how far a host has come.
type progress struct {
	running bool
	// activity is what it has been doing since that time.
	activity string
	since    time.Time
	// sent and total are those of an upload.
	sent, total int64
	changes     changeSet
	result      *Host
}

// changeSet identifies a host's changes, in whatever order they came.
type changeSet struct {
	digest [sha256.Size]byte
	first  []string
	count  int
}

// group is a set of hosts that fared alike.
type group struct {
	outcome Outcome
	hosts   []string
	changes changeSet
	// cause sums up the first failure.
	cause string
	// first is the result of the first host.
	first *Host
}

func newTally() *tally { return &tally{started: time.Now(), hosts: map[string]progress{}} }

func (t *tally) Begin(hosts []string, dryRun bool) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.order = slices.Clone(hosts)
	t.dryRun.Store(dryRun)
}

func (t *tally) update(host string, change func(*progress)) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	p := t.hosts[host]
	change(&p)
	t.hosts[host] = p
}

func (t *tally) HostStarted(host string) {
	t.update(host, func(p *progress) { p.running, p.activity, p.since = true, "", time.Now() })
}

func (t *tally) Doing(host, activity string) {
	t.update(host, func(p *progress) {
		if p.activity != activity {
			p.activity, p.since = activity, time.Now()
		}
	})
}

func (t *tally) Uploading(host string, sent, total int64) {
	t.update(host, func(p *progress) { p.sent, p.total = sent, total })
}

func (t *tally) Object(host string, o Object) {
	if o.Status != Changed && o.Status != Pending {
		return
	}
	digest := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q %q", o.Name, o.Status, o.Actions, o.Differences, o.Diff))
	t.update(host, func(p *progress) {
		// Adding commutes, and unlike XOR does not cancel a repeated change.
		for i, b := range digest {
			p.changes.digest[i] += b
		}
		if p.changes.count++; p.changes.count <= namesPerGroup {
			p.changes.first = append(p.changes.first, o.Name)
		}
	})
}

func (t *tally) HostFinished(h Host) {
	t.update(h.Name, func(p *progress) { *p = progress{changes: p.changes, result: &h} })
}

// groups returns the finished hosts, best outcome first and else in the run's order.
func (t *tally) groups() []*group {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	type likeness struct {
		outcome Outcome
		digest  [sha256.Size]byte
		cause   string
		output  [2]string
	}
	var groups []*group
	index := map[likeness]*group{}
	for _, name := range t.order {
		host := t.hosts[name].result
		if host == nil {
			continue
		}
		g := &group{outcome: host.Outcome(), first: host}
		if g.outcome == HostChanged {
			g.changes = t.hosts[name].changes
		}
		if g.outcome == HostFailed {
			g.cause = host.Failures[0].cause(name)
		}
		key := likeness{outcome: g.outcome, digest: g.changes.digest, cause: g.cause}
		if host.Command != nil {
			key.output = [2]string{host.Command.Stdout, host.Command.Stderr}
		}
		if index[key] == nil {
			index[key] = g
			groups = append(groups, g)
		}
		index[key].hosts = append(index[key].hosts, name)
	}
	slices.SortStableFunc(groups, func(a, b *group) int {
		return slices.Index(outcomes, a.outcome) - slices.Index(outcomes, b.outcome)
	})
	return groups
}

// statusText is empty when nothing is going on.
func (t *tally) statusText() string {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	var running, counts []string
	var done, failed int
	var sent, total int64
	for name, p := range t.hosts {
		if p.running {
			running = append(running, name)
		}
		if p.result != nil {
			if done++; p.result.Outcome() == HostFailed {
				failed++
			}
		}
		if p.sent < p.total {
			sent, total = sent+p.sent, total+p.total
		}
	}
	if done >= len(t.order) {
		return ""
	} else if len(t.order) > 1 {
		counts = append(counts, fmt.Sprintf("%d/%d hosts done, %d running, %d failed", done, len(t.order), len(running), failed))
	}
	if total > 0 {
		counts = append(counts, fmt.Sprintf("uploading %.1f of %.1f MB", float64(sent)/1e6, float64(total)/1e6))
	}
	text := strings.Join(counts, "; ")
	if text != "" && len(running) > 0 {
		text += ": "
	}
	return text + oneLine(t.activities(running))
}

// activities starts with the host that has been at one thing the longest, since the
// terminal may have no room for the others.
func (t *tally) activities(hosts []string) string {
	slices.SortFunc(hosts, func(a, b string) int { return cmp.Or(t.hosts[a].since.Compare(t.hosts[b].since), cmp.Compare(a, b)) })
	for i, host := range hosts {
		if p := t.hosts[host]; p.activity != "" {
			hosts[i] = fmt.Sprintf("%s %v %s", host, time.Since(p.since).Truncate(time.Second), brief(p.activity))
		}
	}
	return strings.Join(hosts, " | ")
}
