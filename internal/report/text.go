package report

import (
	"cmp"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"
)

// Printer is a Reporter that writes to the user's streams.
type Printer interface {
	Reporter
	// Abort reports an error that ends the run and belongs to no host.
	Abort(err error)
	// Close waits until all is written, and returns the first error from stdout.
	Close() error
}

// Style says what a Printer shows, and how.
type Style struct {
	Level Level
	// ColorStdout and ColorStderr differ when only one stream is a terminal.
	ColorStdout, ColorStderr bool
	Timestamps               bool
	Timings                  bool
	// ShowOutput shows what each object's code printed, as Info does too.
	ShowOutput bool
	// Commands ends with what the hosts' command has printed, in place of the summaries.
	Commands bool
	// NoSummaries is for a caller that prints the results itself.
	NoSummaries bool
}

// text is the Printer for people.
type text struct {
	*tally
	style   Style
	console *console
}

// NewText returns a Printer for people. If stderr is a terminal, it gets a
// status line.
func NewText(stdout, stderr io.Writer, style Style) Printer {
	t := &text{style: style, tally: newTally()}
	var status *statusLine
	if style.Level <= Warning {
		status = newStatusLine(stderr, t.statusText)
	}
	t.console = newConsole(stdout, stderr, status)
	return t
}

const indent = "    "

func (t *text) Close() error { return t.console.close() }

// heading starts a line about a host, which may be empty.
func (t *text) heading(host string) string {
	heading := ""
	if t.style.Timestamps {
		heading = time.Now().Format("[20060102150405.000000] ")
	}
	if host != "" {
		heading += oneLine(host) + ": "
	}
	return heading
}

func (t *text) Log(host string, level Level, message string) {
	if level < t.style.Level {
		return
	}
	b := &block{colored: t.style.ColorStderr}
	tint := faint
	if level >= Error {
		tint = red
	} else if level >= Warning {
		tint = yellow
	}
	b.quote(b.paint(tint, level.Name()+":")+" "+t.heading(host), plain, message)
	t.console.diagnostic(b.String())
}

func (t *text) Output(host, script, stream, output string) {
	if t.style.Level <= Warning {
		b := &block{colored: t.style.ColorStderr}
		b.quote(t.heading(host)+oneLine(script)+": "+stream+"| ", plain, output)
		t.console.diagnostic(b.String())
	}
}

// Stream writes to stdout, where the same lines would stand below their object.
func (t *text) Stream(host, label, stream, output string) {
	b := &block{colored: t.style.ColorStdout}
	for line := range strings.Lines(output) {
		// Of a progress meter, only the last state is of use.
		line = strings.TrimRight(line, "\r\n")
		b.quote(t.heading(host)+oneLine(brief(label))+": "+stream+"| ", plain, line[strings.LastIndexByte(line, '\r')+1:]+"\n")
	}
	t.console.data(b.String())
}

func (t *text) Abort(err error) { t.fail("", AsFailure(err)) }

func (t *text) fail(host string, f *Failure) {
	if t.style.Level <= Error {
		b := &block{colored: t.style.ColorStderr}
		b.failure(t.heading(host), f)
		t.console.diagnostic(b.String())
	}
}

func (t *text) Object(host string, o Object) {
	t.tally.Object(host, o)
	if t.style.Level > Warning || o.Unreached && t.style.Level > Verbose {
		return
	}
	b := &block{colored: t.style.ColorStdout}
	word, tint := t.describe(o.Status)
	line := t.heading(host) + b.paint(tint, word) + " " + b.paint(bold, oneLine(o.Name))
	if notes := objectNotes(o); len(notes) > 0 {
		line += " (" + oneLine(strings.Join(notes, ", ")) + ")"
	}
	if o.Lasting && o.Status != Skipped && t.dryRun.Load() {
		line += b.paint(faint, " [cannot be undone]")
	}
	b.line(line)
	for _, d := range o.Differences {
		b.line(indent + oneLine(d.Property) + ": " + b.paint(red, values(d.Old)) + " -> " + b.paint(green, values(d.New)))
	}
	b.diff(o.Diff)
	// Code is all that a dry run can show of a script type's change.
	onlyCode := t.dryRun.Load() && o.Diff == "" && len(o.Differences) == 0
	if t.style.Level <= Verbose || onlyCode && t.style.Level <= Info {
		b.quote(indent+"code| ", faint, o.Code)
	}
	if (t.style.ShowOutput || t.style.Level <= Info) && !o.Streamed {
		b.quote(indent+"stdout| ", plain, o.Stdout)
		b.quote(indent+"stderr| ", plain, o.Stderr)
	}
	t.console.data(b.String())
}

func (t *text) describe(status Status) (string, color) {
	switch status {
	case Changed:
		return t.outcomeWord(HostChanged), yellow
	case Failed, Unknown:
		return string(status), red
	}
	return string(status), cyan
}

func objectNotes(o Object) []string {
	switch {
	case o.Reason != "":
		return []string{o.Reason}
	case o.Status == Pending:
		return []string{"depends on pending changes"}
	case o.Status == Unknown:
		return []string{"its code may or may not have run"}
	}
	return o.Actions
}

// values spells a property so that unset, empty and several values all differ.
func values(list []string) string {
	if len(list) == 0 {
		return "(unset)"
	}
	words := make([]string, len(list))
	for i, value := range list {
		if value == "" || value != strings.TrimSpace(value) || len(list) > 1 && strings.Contains(value, ",") {
			value = strconv.Quote(value)
		}
		words[i] = oneLine(value)
	}
	return strings.Join(words, ", ")
}

func (b *block) diff(diff string) {
	inHunk := false
	for line := range strings.Lines(diff) {
		tint := plain
		switch {
		case strings.HasPrefix(line, "@@"):
			tint, inHunk = cyan, true
		case !inHunk:
			tint = bold
		case line[0] == '-':
			tint = red
		case line[0] == '+':
			tint = green
		}
		b.quote(indent, tint, line)
	}
}

// Name is the level's name, as in $__cdist_log_level_name.
func (l Level) Name() string {
	names := map[Level]string{Trace: "TRACE", Debug: "DEBUG", Verbose: "VERBOSE", Info: "INFO", Warning: "WARNING", Error: "ERROR", Off: "OFF"}
	return cmp.Or(names[l], "LEVEL "+strconv.Itoa(int(l)))
}

func (t *text) HostFinished(h Host) {
	t.tally.HostFinished(h)
	if h.Command != nil && h.Command.Status != nil && t.style.Level <= Warning {
		return // End shows the status with the output.
	}
	for _, f := range h.Failures {
		t.fail(h.Name, f.about(h.Name))
	}
	if t.style.Level > Warning || t.style.Commands || t.style.NoSummaries {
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
	ending := string(outcome)
	if h.Rollback == Confirmed {
		parts = append(parts, "confirmed by a new login")
	} else if h.Rollback != "" {
		ending += ", " + strings.ReplaceAll(string(h.Rollback), "_", " ")
	}
	summary := strings.Join(parts, ", ") + " (" + seconds(h.Elapsed) + ")"
	if h.UndoneRun > 0 {
		summary = fmt.Sprintf("undo of run %d: %s", h.UndoneRun, summary)
	}
	if stopped {
		return ending + ": " + summary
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
	if t.style.Level > Warning || t.style.NoSummaries {
		return
	}
	groups, b := t.groups(), &block{colored: t.style.ColorStdout}
	if totals := t.totals(b, groups); t.style.Commands {
		t.showCommands(b, groups)
		b.WriteString(totals)
	} else if totals != "" {
		b.WriteString("\n" + totals)
		for _, g := range groups {
			b.line("  " + b.paint(outcomeColor(g.outcome), t.groupWord(g)+":") + " " + oneLine(strings.Join(g.hosts, " ")))
			if detail := g.detail(); detail != "" {
				b.line(indent + oneLine(detail))
			}
		}
	}
	t.console.data(b.String())
}

// totals gives the line that counts the hosts by how they fared, if there are several.
func (t *text) totals(b *block, groups []*group) string {
	var words []string
	total, counts := 0, map[string]int{}
	for _, g := range groups {
		word := t.groupWord(g)
		if counts[word] == 0 {
			words = append(words, word)
		}
		total, counts[word] = total+len(g.hosts), counts[word]+len(g.hosts)
	}
	if total < 2 {
		return ""
	}
	for i, word := range words {
		words[i] = fmt.Sprintf("%d %s", counts[word], word)
	}
	return t.heading("") + b.paint(bold, count(total, "host")+": "+strings.Join(words, ", ")) + " (" + seconds(time.Since(t.started)) + ")\n"
}

func (t *text) groupWord(g *group) string {
	switch {
	case g.first.Unreachable:
		return "unreachable"
	case t.style.Commands && g.outcome == HostChanged:
		return "ok"
	}
	return t.outcomeWord(g.outcome)
}

// showCommands prints each distinct result of `cdist run` once, below its hosts.
func (t *text) showCommands(b *block, groups []*group) {
	for _, g := range groups {
		word, tint, command := t.groupWord(g), outcomeColor(g.outcome), cmp.Or(g.first.Command, &Command{})
		if g.outcome == HostChanged {
			tint = green
		} else if command.Status != nil && *command.Status != 0 {
			word += fmt.Sprintf(" (exit status %d)", *command.Status)
		}
		b.line(t.heading("") + b.paint(bold, oneLine(strings.Join(g.hosts, " "))) + ": " + b.paint(tint, word))
		b.quote(indent, plain, command.Stdout)
		b.quote(indent+"stderr| ", plain, command.Stderr)
	}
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
	if outcome == HostChanged && t.dryRun.Load() {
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
