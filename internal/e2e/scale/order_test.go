package scale

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"

	"cdist/internal/e2e"
	"cdist/internal/testhost"
)

func TestChainOfBuiltInObjectsIsOneScript(t *testing.T) {
	testhost.OnlyInCI(t)
	t.Parallel()
	s := newSite(t, testhost.ServerOptions{})
	s.Manifest(`
export CDIST_ORDER_DEPENDENCY=on
n=0
while [ $((n += 1)) -le 250 ]; do
	__directory "$T/$n"
	__file "$T/$n/file" --state exists
	__line "$n" --file "$T/$n/file" --line "line $n"
	__link "$T/$n/link" --type symbolic --source file
done`)
	if run := s.apply(); run.Changed != 1000 || run.Scripts != 1 {
		t.Errorf("%d objects changed in %d scripts, want 1000 in 1", run.Changed, run.Scripts)
	}
	for n := 1; n <= 250; n++ {
		if got, want := e2e.ReadFile(t, fmt.Sprintf("%s/%d/link", s.target, n)), fmt.Sprintf("line %d\n", n); got != want {
			t.Fatalf("got %q, want %q", got, want)
		}
	}
	if run := s.applyConverged(); run.Requests > fewRequests {
		t.Errorf("the converged chain took %d round trips", run.Requests)
	}
}

func TestConvergedChainOfCompositeTypesTakesFewRoundTrips(t *testing.T) {
	t.Parallel()
	const length = 200
	s := newSite(t, testhost.ServerOptions{})
	s.Manifest(fmt.Sprintf(`
export CDIST_ORDER_DEPENDENCY=on
n=0
while [ $((n += 1)) -le %d ]; do __step "$n"; done`, length))
	s.Write("types/__step/explorer/done", `if [ -e "$T/$__object_id.done" ]; then echo yes; else echo no; fi`)
	s.Write("types/__step/manifest", `__file "$T/$__object_id.conf" --source "$__object/explorer/done"`)
	s.Write("types/__step/gencode-remote", `
read -r found <"$__object/explorer/done"
[ "$found" = yes ] || echo 'touch "$T/$__object_id.done"'`)
	// Converging would take a round for each link, since each may change what the next finds.
	for n := 1; n <= length; n++ {
		e2e.WriteFile(t, fmt.Sprintf("%s/%d.done", s.target, n), "")
		e2e.WriteFile(t, fmt.Sprintf("%s/%d.conf", s.target, n), "yes\n")
	}
	// The children are known only after their parents were explored.
	if run := s.applyConverged(); run.Objects != 2*length || run.Requests > fewRequests+1 {
		t.Errorf("%d objects took %d round trips, want %d in at most %d", run.Objects, run.Requests, 2*length, fewRequests+1)
	}
}

// The earlier an object is declared, the slower are its scripts, so that side by
// side they end in the wrong order.
func TestJobsDoNotChangeTheResult(t *testing.T) {
	testhost.OnlyInCI(t)
	t.Parallel()
	s := newSite(t, testhost.ServerOptions{})
	const dawdle = `sleep "0.0$((9 - __object_id))"` + "\n"
	s.Manifest(`
for n in 1 2 3 4 5 6 7 8; do __task "$n"; done
require="__task/3 __task/8" __digest main`)
	s.Write("types/__task/explorer/state", `echo "found $__object_id"`)
	s.Write("types/__task/manifest", dawdle+`
echo "declared $__object_id" >>"$__messages_out"
__file "$T/$__object_id" --source "$__object/explorer/state"
__line "$__object_id" --file "$T/list" --line "$__object_id"`)
	s.Write("types/__task/gencode-remote", dawdle+`
echo "generated $__object_id" >>"$__messages_out"
echo "echo $__object_id | tee -a '$T/log'"`)
	s.Write("types/__digest/gencode-remote", `echo "echo $(grep -c '^__task/[38]:' "$__messages_in") messages"`)
	s.Write("types/__task/pure", "")
	// These differ between any two runs.
	incidental := regexp.MustCompile(`\([0-9.]+s\)|script_tag=\w+|\.cdist-staged-\w+|cdist_backup .*|/journal/\w+-\w+|cdist_make_journal 1 \d+`)
	results := func(jobs string) map[string]string {
		e2e.Must(t, os.RemoveAll(s.target))
		e2e.Must(t, os.Mkdir(s.target, 0o755))
		got := map[string]string{"the output": incidental.ReplaceAllString(s.Config("-v", jobs).Exits(0).Stdout.String(), "")}
		run := filepath.Join(s.Out, "run", s.Name)
		scripts, err := filepath.Glob(run + "/script/*.sh")
		e2e.Must(t, err)
		for _, path := range scripts {
			got["the script"] += incidental.ReplaceAllString(e2e.ReadFile(t, path), "")
		}
		got["the messages"], got["the log"], got["the list"] = e2e.ReadFile(t, run+"/messages"), e2e.ReadFile(t, s.target+"/log"), e2e.ReadFile(t, s.target+"/list")
		return got
	}

	serial, parallel := results("-j1"), results("-j4")
	if want := "1\n2\n3\n4\n5\n6\n7\n8\n"; serial["the log"] != want || !strings.Contains(serial["the output"], "4 messages") || serial["the script"] == "" {
		t.Fatalf("with -j1: %q", serial)
	}
	for name, want := range serial {
		if parallel[name] != want {
			t.Errorf("%s differs:\n%s", name, udiff.Unified("-j1", "-j4", want, parallel[name]))
		}
	}
}
