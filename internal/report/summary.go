package report

import (
	"fmt"
	"strings"
	"time"
)

func (t *text) HostFinished(h Host) {
	t.tally.finish(h)
	for _, f := range h.Failures {
		t.fail(h.Name, f.about(h.Name))
	}
	if t.style.Level > Warning {
		return
	}
	b := &block{colored: t.style.ColorStdout}
	b.line(t.heading(h.Name) + b.paint(outcomeColor(h.Outcome()), t.hostSummary(h)))
	if t.style.Timings && !h.NotStarted {
		b.timings(h)
	}
	t.console.data(b.String())
}

func (t *text) hostSummary(h Host) string {
	outcome := h.Outcome()
	if outcome == HostNotStarted {
		return t.outcomeWord(outcome)
	}
	stopped := outcome == HostFailed || outcome == HostInterrupted
	if stopped && h.Objects == 0 {
		return string(outcome) + " (" + seconds(h.Elapsed) + ")"
	}
	parts := []string{count(h.Objects, "object"), fmt.Sprintf("%d %s", h.Changed, t.outcomeWord(HostChanged))}
	if h.Pending > 0 {
		parts = append(parts, fmt.Sprintf("%d pending", h.Pending))
	}
	if h.Skipped > 0 {
		parts = append(parts, fmt.Sprintf("%d skipped", h.Skipped))
	}
	summary := strings.Join(parts, ", ") + " (" + seconds(h.Elapsed) + ")"
	if stopped {
		return string(outcome) + ": " + summary
	}
	return summary
}

func (b *block) timings(h Host) {
	row := func(phase string, elapsed time.Duration, roundTrips int) string {
		return fmt.Sprintf("%s%-20s %9.1f ms  %s", indent, oneLine(phase), milliseconds(elapsed), count(roundTrips, "round trip"))
	}
	for _, timing := range h.Timings {
		b.line(row(timing.Phase, timing.Elapsed, timing.RoundTrips))
	}
	b.line(row("total", h.Elapsed, h.RoundTrips) + ", " + count(h.Scripts, "script"))
}

// End groups the hosts. A single host has had its summary already.
func (t *text) End() {
	groups := t.tally.groups()
	total, byOutcome := countHosts(groups)
	if total < 2 || t.style.Level > Warning {
		return
	}
	var counts []string
	for _, outcome := range outcomes {
		if n := byOutcome[outcome]; n > 0 {
			counts = append(counts, fmt.Sprintf("%d %s", n, t.outcomeWord(outcome)))
		}
	}
	b := &block{colored: t.style.ColorStdout}
	b.line("")
	b.line(t.heading("") + b.paint(bold, count(total, "host")+": "+strings.Join(counts, ", ")) + " (" + seconds(time.Since(t.tally.started)) + ")")
	for _, g := range groups {
		b.line("  " + b.paint(outcomeColor(g.outcome), t.outcomeWord(g.outcome)+":") + " " + oneLine(strings.Join(g.hosts, " ")))
		if detail := g.detail(); detail != "" {
			b.line(indent + oneLine(detail))
		}
	}
	t.console.data(b.String())
}

func (g *group) detail() string {
	if g.outcome != HostChanged {
		return g.cause
	}
	names := strings.Join(g.changes.first, ", ")
	if more := g.changes.count - len(g.changes.first); more > 0 {
		names += fmt.Sprintf(" and %d more", more)
	}
	return names
}

func (t *text) outcomeWord(outcome Outcome) string {
	if outcome == HostChanged && t.tally.isDryRun() {
		return "would change"
	}
	return strings.ReplaceAll(string(outcome), "_", " ")
}

func outcomeColor(outcome Outcome) color {
	switch outcome {
	case HostUnchanged:
		return green
	case HostChanged:
		return yellow
	case HostNotStarted:
		return cyan
	}
	return red
}

func seconds(d time.Duration) string { return fmt.Sprintf("%.2fs", d.Seconds()) }

func milliseconds(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }
