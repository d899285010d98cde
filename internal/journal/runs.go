package journal

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"time"

	"cdist/internal/shell"
	"cdist/remote"
)

// Run is one that has changed something.
type Run struct {
	Dir string
	// Number counts a host's runs from 1.
	Number int
	// Time is when it began, by its controller's clock.
	Time     time.Time
	Operator string
	Undone   bool
	// Entries are in the order of their changes.
	Entries []Entry
}

const listing = `for run in "$1"/[0-9]*; do
	[ -s "$run/about" ] || continue
	if [ -e "$run/undone" ]; then undone=yes; else undone=no; fi
	printf '%s%s %s\n' "$2" "${run##*/}" "$undone"
	cat "$run/about" "$run/log" || exit
done
`

// Runs reads a target's journal, oldest run first.
func Runs(ctx context.Context, session *remote.Session, stateDir string) ([]Run, error) {
	var batch remote.Batch
	var output bytes.Buffer
	top, mark := stateDir+"/journal", rand.Text()
	reply := batch.Run(remote.Command{Code: "set -- " + shell.Join(top, mark) + "\n" + listing, Label: "reading the journal", Stdout: &output})
	if err := session.Do(ctx, &batch); err != nil {
		return nil, err
	} else if reply.Status != 0 {
		return nil, fmt.Errorf("cannot read the journal in %s: %s", top, bytes.TrimSpace(reply.Stderr))
	}
	var runs []Run
	for _, record := range bytes.Split(output.Bytes(), []byte(mark))[1:] {
		run, err := parseRun(top, record)
		if err != nil {
			return nil, err
		}
		runs = append(runs, run)
	}
	slices.SortFunc(runs, func(a, b Run) int { return cmp.Compare(a.Number, b.Number) })
	return runs, nil
}

func parseRun(top string, record []byte) (run Run, err error) {
	var lines [3]string
	for i := range lines {
		line, rest, _ := bytes.Cut(record, []byte("\n"))
		lines[i], record = string(line), rest
	}
	name, undone, _ := strings.Cut(lines[0], " ")
	run = Run{Dir: top + "/" + name, Undone: undone == "yes", Operator: lines[2], Entries: ParseLog(record)}
	format, rest, _ := strings.Cut(lines[1], " ")
	if format != formatVersion {
		return run, fmt.Errorf("%s has format %.20q, which is newer than this cdist knows; upgrade cdist", run.Dir, format)
	}
	var seconds int64
	if _, err := fmt.Sscanf(rest, "%d %d", &run.Number, &seconds); err != nil {
		return run, fmt.Errorf("%s/about is damaged; move that directory away to reach the other runs", run.Dir)
	}
	run.Time = time.Unix(seconds, 0)
	return run, nil
}

// Objects lists those that have entries, in the order of their first.
func (r Run) Objects() (names []string) {
	seen := map[string]bool{}
	for _, entry := range r.Entries {
		for _, name := range entry.Objects {
			if !seen[name] {
				seen[name], names = true, append(names, name)
			}
		}
	}
	return names
}
