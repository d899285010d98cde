package scale

import (
	"path/filepath"
	"strings"
	"testing"

	"cdist/internal/e2e"
	"cdist/internal/testhost"
)

func TestLongCodeOfABatchIsStoredOnce(t *testing.T) {
	t.Parallel()
	s := newSite(t, testhost.ServerOptions{})
	s.Write("types/__mark/provider/plain/instances", `ls "$T" | while read -r id; do printf 'id=%s\n\n' "$id"; done`)
	s.Write("types/__mark/provider/plain/batch", `
for object; do
	read -r id <"$object/change/identity"
	printf ': >"$T/%s" # %0500d\n' "$id" 0
done`)
	s.Manifest("for n in $(seq 20); do __mark $n; done")
	if run := s.apply(); run.Changed != 20 || run.Scripts != 1 {
		t.Errorf("%d objects changed in %d scripts", run.Changed, run.Scripts)
	}
	paths, err := filepath.Glob(s.Out + "/cconfig/*/__mark/*/*/code-remote")
	e2e.Must(t, err)
	copies := 0
	for _, path := range paths {
		copies += strings.Count(e2e.ReadFile(t, path), `"$T/7"`)
	}
	if len(paths) != 20 || copies != 1 {
		t.Errorf("%d objects have code, and %d that of the batch; want 20 and 1", len(paths), copies)
	}
	s.applyConverged()
}
