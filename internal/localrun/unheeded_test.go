package localrun

import (
	"fmt"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"cdist/cconfig"
)

func TestUnheeded(t *testing.T) {
	path := filepath.Join(t.TempDir(), "script")
	for script, want := range map[string]bool{
		`cdist lookup k | __file /f --source -`:               true,
		`cdist lookup "$key" | sort | __file /f --source -`:   true,
		`__line l --line "x=$(cdist lookup k)"`:               true,
		"__file /f --source - <<E\n$(cdist lookup k)\nE":      true,
		`if true; then echo "$(cdist lookup k)"; fi`:          true,
		`cdist lookup other || :; echo "$(cdist lookup k)"`:   true,
		`cdist lookup k || __file /f`:                         false,
		`cdist lookup k | grep -q x && __file /f`:             false,
		`x=$(cdist lookup k) || x=`:                           false,
		`[ -n "$(cdist lookup k)" ]`:                          false,
		`echo "$(cdist lookup k || echo none)"`:               false,
		`echo "$(cdist lookup k 2>/dev/null)"`:                false,
		`cdist lookup "$key" || :; echo "$(cdist lookup k)"`:  false,
		`if cdist lookup k; then echo; fi | __file /f --mode`: false,
		`helper k`: false,
	} {
		if err := os.WriteFile(path, []byte(script+"\n"), 0o600); err != nil {
			t.Fatal(err)
		}
		call := Call{Command: "cdist", Args: []string{"lookup", "k"}, Position: cconfig.Position{File: path}}
		if got := call.Unheeded(); got != want {
			t.Errorf("%s: got %v", script, got)
		}
	}
}

func TestUnheededInLongCommands(t *testing.T) {
	eachPath(t, func(t *testing.T, r *Runner) {
		for _, text := range []string{"__a <<E\n\n$(cdist lookup k)\nE", "__a \\\n--x \\\n\"$(cdist lookup k)\" \\\n--y", "cdist \\\nlookup \\\nk |\n__a"} {
			var unheeded atomic.Bool
			handler := func(c Call) int {
				if c.Command == "cdist" {
					unheeded.Store(c.Unheeded())
				}
				return 0
			}
			err := r.Run(t.Context(), Script{Path: writeFile(t, t.TempDir()+"/init", text+"\n", 0o600), Manifest: true, Handler: handler})
			expect(t, fmt.Sprint(text, err), unheeded.Load(), true)
		}
	})
}
