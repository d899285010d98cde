package lastrun

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"cdist/cconfig"
	"cdist/internal/report"
	"cdist/internal/shell"
	"cdist/internal/stat"
	"cdist/internal/statedir"
	"cdist/internal/suggest"
	"cdist/remote"
	"cdist/stages/internal/catalog"
	"cdist/stages/internal/host"
)

// lastRun is what a host's latest run, dry or real, has left.
type lastRun struct {
	statedir.Paths
	entries []indexEntry
}

func readLastRun(options host.Options, name string) (*lastRun, error) {
	if _, err := remote.ParseTarget(name); err != nil {
		return nil, err
	}
	outDir, dryRunDir, err := options.StateRoots()
	if err != nil {
		return nil, err
	}
	var last lastRun
	var newest time.Time
	for _, root := range []string{outDir, dryRunDir} {
		paths := statedir.PathsOf(root, name)
		if info, err := os.Stat(filepath.Join(paths.Global, indexFile)); err == nil && info.ModTime().After(newest) {
			last.Paths, newest = paths, info.ModTime()
		}
	}
	if newest.IsZero() {
		return nil, &report.Failure{
			Message: fmt.Sprintf("%s holds no run of %s", outDir, name),
			Hint:    fmt.Sprintf("run `cdist config -n %s` first; if the run had -o, give it here too", name),
		}
	}
	if err := statedir.Prepare(outDir); err != nil {
		return nil, err
	}
	file, err := os.Open(filepath.Join(last.Global, indexFile))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	for decoder := json.NewDecoder(file); decoder.More(); {
		var entry indexEntry
		if err := decoder.Decode(&entry); err != nil {
			return nil, fmt.Errorf("%s is damaged (%w); the next run writes it anew", file.Name(), err)
		}
		last.entries = append(last.entries, entry)
	}
	return &last, nil
}

// Explain shows who declared an object in the host's last run, where each of its
// values came from, its edges and its code.
func Explain(options host.Options, name, object string, w io.Writer) error {
	wanted, err := cconfig.ParseName(object)
	if err != nil {
		return err
	}
	last, err := readLastRun(options, name)
	if err != nil {
		return err
	}
	var names []string
	for _, entry := range last.entries {
		if string(entry.Name) == wanted.String() {
			_, err := io.WriteString(w, last.explain(entry, cconfig.DirOf(last.Tree, wanted)))
			return err
		}
		names = append(names, string(entry.Name))
	}
	failure := &report.Failure{Message: fmt.Sprintf("the last run of %s had no object %s", name, wanted), Hint: "`cdist graph " + name + "` lists its objects"}
	if closest, ok := suggest.Closest(wanted.String(), names); ok {
		failure.Hint = "did you mean " + closest + "?"
	}
	return failure
}

func (l *lastRun) explain(entry indexEntry, dir cconfig.Dir) string {
	status := cmp.Or(string(entry.Status), "unchanged")
	if entry.Left {
		status = "not selected"
	}
	var declared, values, after, before []string
	for _, d := range entry.Declarations {
		if line := d.Path.String(); d.Exporter != "" {
			declared = append(declared, line+", exported by "+d.Exporter)
		} else {
			declared = append(declared, line)
		}
	}
	for _, value := range entry.Values {
		values = append(values, fmt.Sprintf("%s  (%s)", strings.TrimSpace("--"+value.Name+" "+shell.Join(value.Values...)), value.Origin))
	}
	for _, edge := range entry.Edges {
		after = append(after, fmt.Sprintf("%s  (%s)", edge.Object, edge.Relation))
	}
	for _, other := range l.entries {
		for _, edge := range other.Edges {
			if edge.Object == entry.Name {
				before = append(before, fmt.Sprintf("%s  (%s)", other.Name, edge.Relation))
			}
		}
	}
	text := fmt.Sprintf("%s: %s\n", entry.Name, status) + section("declared by", declared) + section("values", values) +
		section("tags", []string{strings.Join(entry.Tags, " ")}) + section("comes after", after) + section("comes before", before)
	if entry.Providers != nil && entry.Found == nil {
		entry.Found = []string{"no record"}
	}
	text += section("provider", entry.Providers) + section("found", entry.Found)
	for _, file := range []string{"code-local", "code-remote"} {
		if code, err := os.ReadFile(dir.Path(file)); err == nil {
			text += section(file, strings.Split(strings.TrimSuffix(string(code), "\n"), "\n"))
		}
	}
	if entry.Sensitive {
		text += section("code", []string{"not kept, since the object is sensitive"})
	}
	kind, _, _ := strings.Cut(string(entry.Name), "/")
	files := []string{string(dir)}
	for _, other := range []string{filepath.Join(l.Global, "script"), filepath.Join(l.Global, host.TranscriptDir, kind)} {
		if stat.IsDir(other) {
			files = append(files, other)
		}
	}
	return text + section("files", files)
}

func section(heading string, lines []string) string {
	if len(lines) == 0 {
		return ""
	}
	return "\n" + heading + ":\n  " + strings.Join(slices.Compact(lines), "\n  ") + "\n"
}

// Graph writes the dependency graph of the host's last run as DOT. Each arrow
// points to the object that comes later.
func Graph(options host.Options, name string, w io.Writer) error {
	last, err := readLastRun(options, name)
	if err != nil {
		return err
	}
	quote := func(name cconfig.Text) string { return strconv.Quote(string(name)) }
	colors := map[report.Status]string{report.Changed: "gold", report.Pending: "lightblue", report.Failed: "salmon", report.Skipped: "lightgrey"}
	styles := map[catalog.Relation]string{
		catalog.Automatically: " [style=dashed]", catalog.NotifiedBy: ` [label="notify"]`, declares: " [style=dotted, arrowhead=odiamond]",
	}
	var dot strings.Builder
	fmt.Fprintf(&dot, "digraph %q {\n\trankdir=LR\n\tnode [shape=box]\n", name)
	for _, entry := range last.entries {
		fill := ""
		if color := colors[entry.Status]; color != "" {
			fill = " [style=filled, fillcolor=" + color + "]"
		}
		fmt.Fprintf(&dot, "\t%s%s\n", quote(entry.Name), fill)
		for _, edge := range entry.Edges {
			fmt.Fprintf(&dot, "\t%s -> %s%s\n", quote(edge.Object), quote(entry.Name), styles[edge.Relation])
		}
	}
	_, err = io.WriteString(w, dot.String()+"}\n")
	return err
}
