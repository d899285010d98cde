package refresh

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"cdist/internal/shell"
)

// The target keeps what is owed in one log in its state directory. Scripts append
// to it with the shell's own printf, so a note costs no process and is in place
// before its change, whatever becomes of the connection. Each line is
//
//	STEP VERB "OBJECT"
//
// and each write starts with an empty line. The verb "void" takes back the last
// write, if that was the same step's. A line that is cut short is ignored. The
// names of the files carry the format version.
const (
	logName = "refresh.2"
	logFile = `"$cdist_state"/` + logName
	// Format 1 had a file for each owed refresh, which held the object's name.
	formerPrefix = "refresh.1."
)

// note is one line of the log.
type note struct{ verb, object string }

const (
	changed = "changed"
	void    = "void"
	owes    = "owes-"
	did     = "did-"
)

// parseNotes gives the notes that stand, oldest first.
func parseNotes(files map[string]string) (notes []note, err error) {
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if strings.HasPrefix(name, formerPrefix) {
			notes = append(notes, note{owes + string(Refresh), strings.TrimSuffix(files[name], "\n")})
		} else if name != logName {
			return nil, fmt.Errorf("%s notes a pending refresh in a newer format; upgrade cdist", name)
		}
	}
	lastStep, lastStart := "", 0
	for write := range strings.SplitSeq(files[logName], "\n\n") {
		start := len(notes)
		for line := range strings.Lines(write) {
			step, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
			verb, quoted, _ := strings.Cut(rest, " ")
			if verb == void && step == lastStep {
				notes, start = notes[:lastStart], lastStart
			} else if object, err := strconv.Unquote(quoted); err == nil && verb != void {
				notes, lastStep, lastStart = append(notes, note{verb, object}), step, start
			}
		}
	}
	return notes, nil
}

// printCode gives the command that prints the lines.
func printCode(step int, notes []note) string {
	lines := []string{""}
	for _, n := range notes {
		lines = append(lines, fmt.Sprintf("%d %s %+q", step, n.verb, n.object))
	}
	return `printf '%s\n' ` + shell.Join(lines...)
}

func appendCode(step int, notes []note) string {
	if len(notes) == 0 {
		return ""
	}
	return printCode(step, notes) + " >>" + logFile + "\n"
}

func replaceCode(notes []note) string {
	code := `rm -f "$cdist_state"/` + formerPrefix + "*"
	if len(notes) == 0 {
		return code + " " + logFile + "\n"
	}
	const staged = `"$cdist_state"/new-refresh`
	return printCode(0, notes) + " >" + staged + "\nmv -f " + staged + " " + logFile + "\n" + code + "\n"
}
