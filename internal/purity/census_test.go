package purity_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"cdist/internal/purity"
	"cdist/internal/testhost"
	"cdist/types"
)

// census proves the manifests and gencode scripts of the types in dir, and logs
// why any is impure. It returns how many types have only pure ones, of those that have any.
func census(t testing.TB, dir string) (pure, all int) {
	dirs, _ := filepath.Glob(dir + "/__*")
	for _, typ := range dirs {
		places := purity.Places{Type: typ, Library: "../../conf/builtin/library.sh", Conf: func(relative string) (string, bool) {
			rest, ok := strings.CutPrefix(relative, "type/")
			return filepath.Join(dir, rest), ok
		}}
		manifests, _ := filepath.Glob(typ + "/manifest")
		generators, _ := filepath.Glob(typ + "/gencode-*")
		scripts, proved := append(manifests, generators...), true
		for _, script := range scripts {
			if verdict := purity.Prove(script, places); !verdict.Pure {
				proved = false
				t.Log(strings.ReplaceAll(script+" <- "+verdict.Reason, dir+"/", ""))
			}
		}
		if len(scripts) > 0 {
			if all++; proved {
				pure++
			}
		}
	}
	t.Logf("%d of %d types have only pure scripts", pure, all)
	return pure, all
}

func TestMostTypesOfCdist7ArePure(t *testing.T) {
	const dir = "/usr/lib/python3/dist-packages/cdist/conf/type"
	if _, err := os.Stat(dir); err != nil {
		testhost.Lack(t, "this test needs Debian's cdist")
	}
	if pure, all := census(t, dir); pure < 100 {
		t.Errorf("only %d of %d types are proved pure", pure, all)
	}
}

func TestMostBuiltInTypesArePure(t *testing.T) {
	builtin, err := types.Unpack(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	if pure, all := census(t, builtin+"/type"); pure*2 <= all {
		t.Errorf("only %d of %d types are proved pure", pure, all)
	}
}
