package report

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"sync/atomic"
	"time"

	"cdist/internal/record"
)

// jsonLines is the Printer for programs.
type jsonLines struct {
	*tally
	level   Level
	console *console
	aborted atomic.Pointer[Failure]
}

// NewJSON returns a Printer that writes one JSON object a line. The level
// selects only among log events.
func NewJSON(stdout io.Writer, level Level) Printer {
	return &jsonLines{level: level, tally: newTally(), console: newConsole(stdout, io.Discard, nil)}
}

func header(event, host string) jsonHeader {
	return jsonHeader{schemaVersion, event, time.Now().UTC().Format("2006-01-02T15:04:05.000Z"), host}
}

func (j *jsonLines) emit(event any) {
	var encoded, line strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	// Events hold only strings, integers and finite durations, which always encode.
	_ = encoder.Encode(event)
	// The encoder lets DEL and the C1 controls through, and terminals obey those.
	for _, r := range encoded.String() {
		if r != '\n' && steers(r) {
			fmt.Fprintf(&line, `\u%04x`, r)
		} else {
			line.WriteRune(r)
		}
	}
	j.console.data(line.String())
}

func (j *jsonLines) Begin(hosts []string, dryRun bool) {
	j.tally.Begin(hosts, dryRun)
	j.emit(jsonBegin{header("begin", ""), append([]string{}, hosts...), dryRun})
}

func (j *jsonLines) HostStarted(host string) { j.emit(header("start", host)) }

func (j *jsonLines) Log(host string, level Level, message string) {
	if level >= j.level {
		j.emit(jsonLog{header("log", host), strings.ToLower(level.Name()), message})
	}
}

func (j *jsonLines) Output(host, script, stream, output string) {
	if j.level <= Warning {
		j.emit(jsonLog{header("log", host), "info", script + ": " + stream + "| " + strings.TrimRight(output, "\n")})
	}
}

func (j *jsonLines) Stream(host, label, stream, output string) { j.Output(host, label, stream, output) }

func (j *jsonLines) Object(host string, o Object) {
	j.tally.Object(host, o)
	// An empty list is not null.
	o.Actions, o.Differences = append([]string{}, o.Actions...), append([]record.Difference{}, o.Differences...)
	j.emit(jsonObject{header("object", host), o})
}

func (j *jsonLines) HostFinished(h Host) {
	j.tally.HostFinished(h)
	event := jsonHost{
		jsonHeader: header("host", h.Name), Status: h.Outcome(),
		Objects: h.Objects, Changed: h.Changed, Pending: h.Pending, Skipped: h.Skipped, UndoneRun: h.UndoneRun,
		Elapsed: milliseconds(h.Elapsed), RoundTrips: h.RoundTrips, Scripts: h.Scripts,
		Failures: append([]*Failure{}, h.Failures...), Timings: []jsonTiming{}, Rollback: h.Rollback,
		Command: h.Command, Unreachable: h.Unreachable,
	}
	for _, timing := range h.Timings {
		event.Timings = append(event.Timings, jsonTiming{timing.Phase, milliseconds(timing.Elapsed), timing.RoundTrips})
	}
	j.emit(event)
}

func (j *jsonLines) Abort(err error) { j.aborted.Store(AsFailure(err)) }

// End leaves the summary to Close, so that it is the last line whatever happens.
func (j *jsonLines) End() {}

func (j *jsonLines) Close() error {
	summary := jsonSummary{
		jsonHeader: header("summary", ""), Status: HostUnchanged, DryRun: j.dryRun.Load(),
		Counts: map[Outcome]int{}, Groups: []jsonGroup{}, Elapsed: milliseconds(time.Since(j.started)),
	}
	for _, outcome := range outcomes {
		summary.Counts[outcome] = 0
	}
	for _, g := range j.groups() {
		summary.Counts[g.outcome] += len(g.hosts)
		summary.Groups = append(summary.Groups, jsonGroup{g.outcome, g.hosts})
		summary.Status = g.outcome
	}
	if f := j.aborted.Load(); f != nil {
		summary.Status, summary.Error = HostFailed, f
	}
	j.emit(summary)
	return j.console.close()
}
