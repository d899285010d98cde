package journal

import "strings"

// Summarise gives what the program "undo" has printed as lines for people. whole is
// false if any change is still there.
func Summarise(output []byte) (text string, whole bool) {
	// What stays comes first, since a tree may restore thousands of files.
	const mostDone = 20
	var stays, done []string
	for _, o := range ParseOutcomes(output) {
		switch line := o.Objects + ": " + o.Text + "\n" + o.Output; o.Result {
		case Done:
			done = append(done, line)
		case Stays:
			stays = append(stays, "not undone: "+line)
		case Left, Failed, Deferred:
			stays = append(stays, string(o.Result)+": "+line)
		}
	}
	if len(done) > mostDone {
		done = append(done[:mostDone], "and more\n")
	}
	return strings.Join(append(stays, done...), ""), len(stays) == 0
}
