// Package journal keeps, on the target, the inverse of each change before it is made.
//
// A run that changes something has one directory under "journal" in the state
// directory, which only the login can read. It needs nothing else to be taken back:
//
//	about    the format version, the run's number and time; then who ran it
//	log      a line of sh for each entry, oldest first; see Entry
//	undo     the program that runs those lines; see undo.sh
//	ID...    what an entry has kept, and marks such as ID.done
//	indebted says that its refreshes may answer the changes of the run before
//	undone   is there once the run has been taken back
package journal

import (
	"crypto/rand"
	_ "embed"
	"fmt"
	"strings"
	"sync"
	"time"

	"cdist/internal/shell"
	"cdist/internal/writepath"
)

const formatVersion = "1"

var (
	//go:embed open.sh
	opening string
	//go:embed inverse.sh
	inverses string
	//go:embed undo.sh
	undoing string
)

// program is the file "undo", as a format for cdist_bytes.
var program = sync.OnceValue(func() string {
	const head = "#!/bin/sh\n# Takes back this run of cdist. With -n it only looks; with OBJECT... it takes only those.\n"
	return shell.PrintFormat([]byte(head + shell.PrintFunctions + writepath.ForDrivers() + shell.Compact(inverses+undoing)))
})

// Journal is that of one run. A nil one notes nothing, as in a dry run.
type Journal struct {
	// Dir is made by the run's first entry, or by the shell function cdist_journaling.
	// Scripts have its path in $__cdist_journal.
	Dir string
	// Exists spares further scripts the code that makes Dir. Set it once that is certain.
	Exists bool
	// Indebted says that earlier runs have left refreshes to this one.
	Indebted bool

	started  time.Time
	operator string
}

// New names the journal of a run that the operator starts now.
func New(stateDir, operator string) *Journal {
	now := time.Now()
	name := now.UTC().Format("20060102T150405Z-") + rand.Text()[:8]
	return &Journal{Dir: stateDir + "/journal/" + name, started: now, operator: operator}
}

// Library gives what must stand at the head of a script that notes entries.
func (j *Journal) Library() string {
	if j == nil {
		return ""
	}
	code := "export __cdist_journal=" + shell.Quote(j.Dir) + "\n" + writepath.ForJournal()
	if j.Exists {
		return code
	}
	return code + shell.PrintFunctions + shell.Compact(opening) + fmt.Sprintf("cdist_open_journal() { cdist_make_journal %s %d %s %t %s; }\n",
		formatVersion, j.started.Unix(), shell.Quote(strings.ReplaceAll(j.operator, "\n", " ")), j.Indebted, program())
}

// UndoCode gives the command that takes back the run in a directory, or only the
// changes of the named objects. ParseOutcomes reads what it prints.
func UndoCode(dir string, objects ...string) string {
	return shell.Join(append([]string{"/bin/sh", dir + "/undo"}, objects...)...)
}

// VoidCode gives the command that withdraws an entry whose code has done nothing.
func VoidCode(dir, id string) string { return "true >" + shell.Quote(dir+"/"+id+".done") + "\n" }

// JudgeCode gives the command that only tells what UndoCode would make of each entry,
// if it were the first to be taken back.
func JudgeCode(dir string) string { return UndoCode(dir, "-n") }

// Result is what has become of an entry.
type Result string

// The results. Only JudgeCode reports Needless, and says Done where UndoCode would.
const (
	Done Result = "done"
	// Left is a path that has changed since.
	Left   Result = "left"
	Failed Result = "failed"
	// Deferred is a refresh that has failed, and is left to the undo of the earlier run
	// that had owed it. It does not keep this run from counting as undone.
	Deferred Result = "deferred"
	// Stays is the result of a Lasting entry.
	Stays    Result = "lasting"
	Needless Result = "already"
)

// Outcome is one line of the program "undo".
type Outcome struct {
	Result Result
	// Objects are the names of those that made the change, joined by commas.
	ID, Objects, Text string
	// Output is what code that has failed has printed.
	Output string
}

// ParseOutcomes passes over all else that the output holds.
func ParseOutcomes(output []byte) (outcomes []Outcome) {
	for line := range strings.Lines(string(output)) {
		if rest, indented := strings.CutPrefix(line, "\t"); indented && len(outcomes) > 0 {
			outcomes[len(outcomes)-1].Output += rest
		} else if fields := strings.SplitN(strings.TrimSuffix(line, "\n"), "\t", 4); len(fields) == 4 {
			outcomes = append(outcomes, Outcome{Result: Result(fields[0]), ID: fields[1], Objects: fields[2], Text: fields[3]})
		}
	}
	return outcomes
}
