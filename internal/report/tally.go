package report

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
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

// tally follows a run for the status line and the summary. It keeps a fixed
// amount per host, whatever the number of objects.
type tally struct {
	mutex    sync.Mutex
	started  time.Time
	dryRun   bool
	order    []string
	running  map[string]activity
	uploads  map[string]upload
	changes  map[string]changeSet
	finished map[string]Host
}

// activity is what a host is doing.
type activity struct {
	name  string
	since time.Time
}

type upload struct{ sent, total int64 }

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
	first Host
}

func newTally() *tally {
	return &tally{
		started: time.Now(), running: map[string]activity{}, uploads: map[string]upload{},
		changes: map[string]changeSet{}, finished: map[string]Host{},
	}
}

func (t *tally) begin(hosts []string, dryRun bool) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.order, t.dryRun = slices.Clone(hosts), dryRun
}

func (t *tally) isDryRun() bool {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return t.dryRun
}

func (t *tally) start(host string) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.running[host] = activity{since: time.Now()}
}

func (t *tally) do(host, name string) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if current, running := t.running[host]; running && current.name != name {
		t.running[host] = activity{name, time.Now()}
	}
}

func (t *tally) upload(host string, sent, total int64) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.uploads[host] = upload{sent, total}
	if sent >= total {
		delete(t.uploads, host)
	}
}

func (t *tally) object(host string, o Object) {
	if o.Status != Changed && o.Status != Pending {
		return
	}
	digest := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q %q", o.Name, o.Status, o.Actions, o.Differences, o.Diff))
	t.mutex.Lock()
	defer t.mutex.Unlock()
	set := t.changes[host]
	// Adding commutes, and unlike XOR does not cancel a repeated change.
	for i, b := range digest {
		set.digest[i] += b
	}
	if set.count++; set.count <= namesPerGroup {
		set.first = append(set.first, o.Name)
	}
	t.changes[host] = set
}

func (t *tally) finish(h Host) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	delete(t.running, h.Name)
	delete(t.uploads, h.Name)
	t.finished[h.Name] = h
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
		host, finished := t.finished[name]
		if !finished {
			continue
		}
		g := &group{outcome: host.Outcome(), first: host}
		if g.outcome == HostChanged {
			g.changes = t.changes[name]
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

func countHosts(groups []*group) (total int, byOutcome map[Outcome]int) {
	byOutcome = map[Outcome]int{}
	for _, g := range groups {
		byOutcome[g.outcome] += len(g.hosts)
		total += len(g.hosts)
	}
	return total, byOutcome
}

// progress is the text of the status line, empty when nothing is going on.
func (t *tally) progress() string {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if len(t.finished) >= len(t.order) {
		return ""
	}
	failed := 0
	for _, host := range t.finished {
		if host.Outcome() == HostFailed {
			failed++
		}
	}
	var counts []string
	if len(t.order) > 1 {
		counts = append(counts, fmt.Sprintf("%d/%d hosts done, %d running, %d failed", len(t.finished), len(t.order), len(t.running), failed))
	}
	if len(t.uploads) > 0 {
		var all upload
		for _, u := range t.uploads {
			all.sent, all.total = all.sent+u.sent, all.total+u.total
		}
		counts = append(counts, fmt.Sprintf("uploading %.1f of %.1f MB", float64(all.sent)/1e6, float64(all.total)/1e6))
	}
	text := strings.Join(counts, "; ")
	if text != "" && len(t.running) > 0 {
		text += ": "
	}
	return text + oneLine(t.activities())
}

// activities starts with the host that has been at one thing the longest, since the
// terminal may have no room for the others.
func (t *tally) activities() string {
	hosts := slices.SortedFunc(maps.Keys(t.running), func(a, b string) int {
		return cmp.Or(t.running[a].since.Compare(t.running[b].since), cmp.Compare(a, b))
	})
	for i, host := range hosts {
		if a := t.running[host]; a.name != "" {
			hosts[i] = fmt.Sprintf("%s %v %s", host, time.Since(a.since).Truncate(time.Second), brief(a.name))
		}
	}
	return strings.Join(hosts, " | ")
}
