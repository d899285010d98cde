package typedoc

import (
	"errors"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"cdist/conf"
	"cdist/types"
)

var update = flag.Bool("update", false, "rewrite the type reference in docs/")

func libraryOf(t *testing.T, dir string) *types.Library {
	t.Helper()
	site, err := conf.Open(conf.Search{Dirs: []string{dir}})
	if err != nil {
		t.Fatal(err)
	}
	return types.NewLibrary(site)
}

func writeFiles(t *testing.T, dir string, files map[string]string) {
	t.Helper()
	for name, content := range files {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
}

func TestReferenceIsCurrent(t *testing.T) {
	const docs = "../../../../docs"
	builtin, err := types.Unpack(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	pages, err := Reference(libraryOf(t, builtin))
	if err != nil {
		t.Fatal(err)
	}
	if *update {
		writeFiles(t, docs, pages)
	}
	var stale []string
	for name, want := range pages {
		if got, _ := os.ReadFile(filepath.Join(docs, name)); string(got) != want {
			stale = append(stale, name)
		}
	}
	present, _ := filepath.Glob(docs + "/types/*.md")
	for _, path := range present {
		if name := "types/" + filepath.Base(path); pages[name] == "" && (!*update || os.Remove(path) != nil) {
			stale = append(stale, name)
		}
	}
	if len(stale) > 0 {
		t.Errorf("out of date in docs/: %s\nrun: go test ./cmd/cdist/internal/typedoc -update", strings.Join(stale, " "))
	}
}

func TestSummary(t *testing.T) {
	for _, files := range []map[string]string{
		{"README.md": "Does a\nthing.\n\nMore."},
		{"README.md": "\ufeff# __x\r\n \r\nDoes a thing. \r\n\r\nMore."},
		{"README.md": "\n__x\n===\n\nDoes a thing."},
		{"man.rst": "cdist-type__x(7)\n====\n\nNAME\n----\ncdist-type__x - Does a\nthing.\n\n\nDESCRIPTION\n"},
	} {
		dir := t.TempDir()
		writeFiles(t, dir+"/types/__x", files)
		x, err := libraryOf(t, dir).Load("__x")
		if err != nil {
			t.Fatal(err)
		}
		if got, err := Summary(x); got != "Does a thing." {
			t.Errorf("%q: got %q, %v", files, got, err)
		}
	}
}

func TestTableCellsStayWhole(t *testing.T) {
	dir := t.TempDir()
	writeFiles(t, dir, map[string]string{"types/__x/attributes/a": "One.\n\nTwo\nlines.\n\nPattern: b|c\nDefault: b"})
	pages, err := Reference(libraryOf(t, dir))
	if want := "| `--a VALUE` | One. Two lines. | Must match `b\\|c`. Default: `b`. |\n"; !strings.HasSuffix(pages["types/x.md"], want) {
		t.Errorf("got %q, %v", pages["types/x.md"], err)
	}
}
