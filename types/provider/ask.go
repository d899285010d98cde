package provider

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"cdist/internal/script"
	"cdist/internal/shell"
	"cdist/remote"
)

// question is what one request asks about one provider.
type question struct {
	*state
	// variable is set on the target if a choice falls on this provider.
	variable string
	// script is where the provider's instances leads.
	script string
	tests  *remote.Reply
	// some answers for the wanted identities, and whole for everything. Either may be nil.
	some, whole *remote.Reply
}

// Ask has the target test the candidates, and run the listing of only the first
// suitable one of each choice, all in one request.
func (d *driver) Ask(batch *remote.Batch) func() error {
	if len(d.noted) == 0 {
		return nil
	}
	var questions []*question
	for _, c := range d.noted {
		var chain []string
		for _, s := range c.worthAsking() {
			i := slices.IndexFunc(questions, func(q *question) bool { return q.state == s })
			if i < 0 {
				i, questions = len(questions), append(questions, &question{state: s, variable: "cdist_provider_" + strconv.Itoa(len(questions))})
				questions[i].tests = batch.Setup(questions[i].testCode(d.host.Shell))
			}
			chain = append(chain, fmt.Sprintf(`{ [ -n "$%[1]s" ] && %[1]s=chosen; }`, questions[i].variable))
		}
		batch.Setup(strings.Join(append(chain, ":"), " || "))
	}
	d.noted = nil
	for _, q := range questions {
		d.askListing(batch, q)
	}
	return func() error {
		for _, q := range questions {
			q.take()
			if len(cmp.Or(q.whole, q.some).Stdout) > 0 {
				d.host.Keep(q.transcript())
			}
		}
		return nil
	}
}

// testCode prints the number of the first test that fails, and else sets the variable.
func (q *question) testCode(targetShell string) string {
	code := q.variable + "=\nif false; then :\n"
	for i, test := range q.conditions(targetShell) {
		code += fmt.Sprintf("elif ! { %s; } </dev/null >/dev/null 2>&1; then echo %d\n", test.code, i)
	}
	return code + "else " + q.variable + "=suitable\nfi"
}

type condition struct{ code, failure string }

func (s *state) conditions(targetShell string) []condition {
	var conditions []condition
	for _, command := range s.Commands {
		conditions = append(conditions, condition{"command -v " + shell.Quote(command), "the command " + command + " is missing"})
	}
	if s.unconfined {
		return conditions
	}
	for _, path := range s.Exists {
		conditions = append(conditions, condition{"[ -e " + shell.Quote(path) + " ]", path + " does not exist"})
	}
	for _, test := range s.Tests {
		conditions = append(conditions, condition{targetShell + " -c " + shell.Quote(test), "the test `" + test + "` fails"})
	}
	return conditions
}

// readInstances follows a file that holds only the path of another provider's script.
func readInstances(path string) (found string, code []byte, err error) {
	code, err = script.Read(path)
	if words := strings.Fields(string(code)); len(words) == 1 && strings.HasPrefix(words[0], "../") {
		path = filepath.Join(filepath.Dir(path), words[0])
		code, err = script.Read(path)
	}
	return path, code, err
}

func (d *driver) askListing(batch *remote.Batch, q *question) {
	var code []byte
	if q.Instances != "" {
		q.script, code, q.listErr = readInstances(q.Instances)
	}
	q.selective = bytes.Contains(code, []byte("__wanted"))
	path := `"$cdist_work"/conf/` + q.variable
	batch.Put(path, code)
	run := func(setup string) *remote.Reply {
		// The first line tells a listing without records from one that did not run.
		return batch.Run(remote.Command{Label: q.script, Code: fmt.Sprintf("[ \"$%s\" = chosen ] || exit 0\necho\n%sexec %s -e %s",
			q.variable, shell.Export(d.host.Env)+shell.Export([]string{"__provider_name=" + q.Name})+setup, d.host.Shell, path)})
	}
	if !q.selective || q.wanted[everything] {
		q.whole = run("")
	}
	if !q.selective {
		return
	}
	setup, lists := "", q.wantedLists()
	for _, name := range slices.Sorted(maps.Keys(lists)) {
		batch.Put(path+"."+name, lists[name])
		setup += fmt.Sprintf("__%[1]s=%[2]s.%[1]s; export __%[1]s\n", name, path)
	}
	if setup != "" {
		q.some = run(setup)
	}
}

// wantedLists gives the files for $__wanted and each $__wanted_STATE, by those names.
func (s *state) wantedLists() map[string][]byte {
	lists := map[string][]byte{}
	for _, question := range slices.Sorted(maps.Keys(s.wanted)) {
		name := "wanted"
		identity, state, tested := strings.Cut(question, stateMark)
		if tested {
			name += "_" + state
		}
		if identity != everything {
			lists[name] = append(lists[name], identity+"\n"...)
		}
	}
	return lists
}
