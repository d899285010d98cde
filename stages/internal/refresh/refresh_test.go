package refresh

import (
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"cdist/cconfig"
	"cdist/internal/lazydir"
	"cdist/internal/plan"
	"cdist/stages/internal/catalog"
	"cdist/stages/internal/queue"
	"cdist/types"
)

// onTarget runs code as a script would, and gives the notes that are there afterwards.
func onTarget(t *testing.T, dir, code string) map[string]string {
	if output, err := exec.Command("/bin/sh", "-ec", "cdist_state=$1\n"+code, "sh", dir).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	files := map[string]string{}
	paths, _ := filepath.Glob(dir + "/refresh.*")
	for _, path := range paths {
		content, _ := os.ReadFile(path)
		files[filepath.Base(path)] = string(content)
	}
	return files
}

func TestNotesSurviveTheShellAndATornWrite(t *testing.T) {
	random, alphabet := rand.New(rand.NewPCG(1, 1)), []string{"a", " ", "\n", "\n\n", "'", `"`, `\`, "%s", "$(x)", "é", "\xff"}
	var want []note
	code := ""
	for step := range 200 {
		n := note{changed, ""}
		for range random.IntN(6) {
			n.object += alphabet[random.IntN(len(alphabet))]
		}
		switch code += appendCode(step%3, []note{n}); random.IntN(4) {
		case 0:
			code += appendCode(step%3, []note{{void, ""}})
			continue
		case 1:
			code += `printf '\n7 changed "tor' >>` + logFile + "\n"
		}
		want = append(want, n)
	}
	if got, err := parseNotes(onTarget(t, t.TempDir(), code)); err != nil || !slices.Equal(got, want) {
		t.Errorf("%v\n got %q\nwant %q", err, got, want)
	}
}

func FuzzParseNotes(f *testing.F) {
	f.Add("\n1 changed \"a\"\n\n1 void \"\"\n\n1 void \"\"\n")
	f.Fuzz(func(t *testing.T, log string) {
		if notes, err := parseNotes(map[string]string{logName: log}); err != nil || len(notes) > strings.Count(log, "\n")+1 {
			t.Errorf("%v: %q", err, notes)
		}
	})
}

func TestNewerFormatIsRefused(t *testing.T) {
	if _, err := parseNotes(map[string]string{"refresh.3": ""}); err == nil || !strings.Contains(err.Error(), "upgrade cdist") {
		t.Error(err)
	}
}

// run has a file that notifies a daemon, and the notes of earlier runs.
func run(t *testing.T, notes map[string]string) (l *Ledger, file, daemon *catalog.Object) {
	c := catalog.New(catalog.Config{Tree: lazydir.New(t.TempDir(), "")})
	name := cconfig.Name{Type: "__daemon", ID: "d"}
	daemon, _ = c.Add(nil, &cconfig.Declaration{Name: name}, &types.Type{GencodeRefresh: []string{"script"}})
	file, _ = c.Add(nil, &cconfig.Declaration{Name: cconfig.Name{Type: "__file", ID: "f"}, Meta: cconfig.Meta{Notify: []cconfig.Name{name}}}, &types.Type{})
	l = NewLedger(c, nil)
	if err := l.Load(notes); err != nil {
		t.Fatal(err)
	}
	return l, file, daemon
}

func TestARefreshIsOwedFromTheChangeUntilItHasRun(t *testing.T) {
	step := func(number int) *queue.Step {
		return &queue.Step{Number: number, Planned: &plan.Fixed{Harmless: true}, Code: &plan.Code{Shell: ":"}}
	}
	l, file, daemon := run(t, nil)
	if l.Owes(daemon, Refresh) {
		t.Error("it is owed without a change")
	}
	change, restart := step(1), step(2)
	file.Steps = []*queue.Step{change}
	if l.Note(change, []*catalog.Object{file}); !l.Owes(daemon, Refresh) {
		t.Error("the change owes nothing")
	}
	if l.Pay(daemon, Refresh, restart); l.Owes(daemon, Refresh) {
		t.Error("it is owed twice")
	}
	closing, _ := l.Close(true)
	for code, owed := range map[string]bool{
		change.Part.Before:                                        true,
		change.Part.Before + change.Part.OnFailure:                false,
		change.Part.Before + restart.Part.OnSuccess:               false,
		change.Part.Before + closing:                              false,
		restart.Part.OnSuccess + change.Part.Before:               true,
		`echo __daemon/d >"$cdist_state/refresh.1.0123456789abc"`: true,
	} {
		if next, _, daemon := run(t, onTarget(t, t.TempDir(), code)); next.Owes(daemon, Refresh) != owed {
			t.Errorf("the next run does not find it owed=%v after\n%s", owed, code)
		}
	}
}
