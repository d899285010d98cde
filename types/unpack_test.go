package types

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestLinksAreUnpackedAsTheFilesThatTheyName(t *testing.T) {
	builtin, err := Unpack(t.TempDir())
	wantEqual(t, err, nil)
	read := func(path string) string {
		content, err := os.ReadFile(path)
		wantEqual(t, err, nil)
		return string(content)
	}
	links := 0
	err = fs.WalkDir(builtinTypes, ".", func(path string, _ fs.DirEntry, err error) error {
		if name, linked := strings.CutSuffix(path, ".link"); linked {
			links++
			wantEqual(t, read(filepath.Join(builtin, "type", name)), read(strings.TrimSpace(read(path))))
			for _, extra := range []string{name, filepath.Join(builtin, "type", path)} {
				if _, err := os.Stat(extra); err == nil {
					t.Errorf("%s should not exist", extra)
				}
			}
		}
		return err
	})
	wantEqual(t, err, nil)
	wantEqual(t, links > 0, true)
}
