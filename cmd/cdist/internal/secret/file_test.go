package secret

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func TestReplacePutsBackWhatItHasReplaced(t *testing.T) {
	dir := t.TempDir()
	var all []replacement
	for _, name := range []string{"a", "b"} {
		path := filepath.Join(dir, name)
		written := os.WriteFile(path, []byte("old"), 0o600)
		f, err := read(path)
		if err := errors.Join(written, err); err != nil {
			t.Fatal(err)
		}
		all = append(all, replacement{f, []byte("new")})
	}
	if err := os.WriteFile(all[1].path, []byte("theirs"), 0o600); err != nil {
		t.Fatal(err)
	}
	err := replace(all...)
	a, _ := os.ReadFile(all[0].path)
	b, _ := os.ReadFile(all[1].path)
	if left, _ := os.ReadDir(dir); !errors.Is(err, errChanged) || string(a) != "old" || string(b) != "theirs" || len(left) != 2 {
		t.Errorf("got %v, with %q and %q in %v", err, a, b, left)
	}
}
