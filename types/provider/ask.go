package provider

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	"cdist/internal/record"
	"cdist/internal/report"
	"cdist/internal/shell"
	"cdist/remote"
)

// question is what one request asks about one provider.
type question struct {
	*state
	// variable is set on the target if a choice falls on this provider.
	variable       string
	tests, listing *remote.Reply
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
		for _, s := range c.candidates {
			i := slices.IndexFunc(questions, func(q *question) bool { return q.state == s })
			if i < 0 {
				i, questions = len(questions), append(questions, &question{state: s, variable: "cdist_provider_" + strconv.Itoa(len(questions))})
				questions[i].tests = batch.Setup(questions[i].testCode(d.host.Shell))
			}
			chain = append(chain, fmt.Sprintf(`{ [ -n "$%[1]s" ] && %[1]s=chosen; }`, questions[i].variable))
		}
		batch.Setup(strings.Join(chain, " || ") + " || :")
	}
	d.noted = nil
	for _, q := range questions {
		d.askListing(batch, q)
	}
	return func() error {
		for _, q := range questions {
			q.take()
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
	for _, path := range s.Exists {
		conditions = append(conditions, condition{"[ -e " + shell.Quote(path) + " ]", path + " does not exist"})
	}
	for _, test := range s.Tests {
		conditions = append(conditions, condition{targetShell + " -c " + shell.Quote(test), "the test `" + test + "` fails"})
	}
	return conditions
}

func (d *driver) askListing(batch *remote.Batch, q *question) {
	var code []byte
	if q.Instances != "" {
		code, q.listErr = os.ReadFile(q.Instances)
	}
	if firstLine, _, _ := bytes.Cut(code, []byte("\n")); bytes.HasSuffix(firstLine, []byte("\r")) {
		q.listErr = fmt.Errorf("%s:1: the script has CRLF (Windows) line endings; save it with LF", q.Instances)
	}
	q.selective = bytes.Contains(code, []byte("__wanted"))
	path := d.host.WorkDir + "/conf/" + q.variable
	env := slices.Clone(d.host.Env)
	if q.selective && !q.wanted[""] {
		batch.Put(shell.Quote(path+".wanted"), []byte(strings.Join(slices.Sorted(maps.Keys(q.wanted)), "\n")+"\n"))
		env = append(env, "__wanted="+path+".wanted")
	}
	batch.Put(shell.Quote(path), bytes.TrimPrefix(code, []byte("\xef\xbb\xbf")))
	// The first line tells a listing without records from one that did not run.
	q.listing = batch.Run(remote.Command{
		Code:  fmt.Sprintf("[ \"$%s\" = chosen ] || exit 0\necho\n%sexec %s -e %s", q.variable, shell.Export(env), d.host.Shell, shell.Quote(path)),
		Label: q.Instances,
	})
}

func (q *question) take() {
	conditions := q.conditions("")
	if failed, err := strconv.Atoi(strings.TrimSpace(string(q.tests.Stdout))); err == nil && failed >= 0 && failed < len(conditions) {
		q.unsuitable = conditions[failed].failure
	}
	if len(q.listing.Stdout) == 0 {
		return
	}
	q.asked = maps.Clone(q.wanted)
	if q.listErr != nil {
		return
	}
	if q.listing.Status != 0 {
		q.listErr = &report.Failure{
			Position: q.Instances, Message: fmt.Sprintf("the script exited with status %d", q.listing.Status), Stderr: string(q.listing.Stderr),
		}
		return
	}
	var records []record.Record
	records, q.listErr = record.Parse(q.Instances, q.listing.Stdout[1:])
	q.ids, q.records = nil, make(map[string]record.Record, len(records))
	for _, found := range records {
		if _, repeated := q.records[found.ID]; !repeated {
			q.ids, q.records[found.ID] = append(q.ids, found.ID), found
		}
	}
}
