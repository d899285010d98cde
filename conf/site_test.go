package conf_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"cdist/conf"
)

// enterTree makes the files, each holding its own name, in a new working directory.
func enterTree(t *testing.T, files ...string) string {
	t.Helper()
	root := t.TempDir()
	t.Chdir(root)
	for _, file := range files {
		if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(file, []byte(file), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return root
}

func openSite(t *testing.T, search conf.Search) *conf.Site {
	t.Helper()
	site, err := conf.Open(search)
	if err != nil {
		t.Fatal(err)
	}
	return site
}

func below(root string, paths []string) string {
	return strings.ReplaceAll(strings.Join(paths, " "), root+"/", "")
}

func TestConfDirsAreRanked(t *testing.T) {
	root := enterTree(t, "old/set/base/x", "builtin/x", "home/x", "a/set/s/x", "a/set/README", "b/x")
	site := openSite(t, conf.Search{Dirs: []string{"a", "missing", "b", "./a/", "home"}, FallbackDirs: []string{"old"}, Home: "home", Builtin: "builtin"})
	if got, want := below(root, site.Dirs()), "old/set/base old builtin a/set/s home a b"; got != want {
		t.Errorf("Dirs = %s; want %s", got, want)
	}
	if got, want := below(root, site.OwnDirs()), "a/set/s home a b"; got != want {
		t.Errorf("OwnDirs = %s; want %s", got, want)
	}
}

func TestMissingFallbackDirIsAnError(t *testing.T) {
	enterTree(t)
	if _, err := conf.Open(conf.Search{FallbackDirs: []string{"typo"}}); err == nil || !strings.Contains(err.Error(), `"typo"`) {
		t.Errorf("got %v", err)
	}
}

func TestEntriesAreReplacedWhole(t *testing.T) {
	root := enterTree(t, "a/type/__x/manifest", "a/type/__y/manifest", "a/type/lib/x", "a/type/__stray", "b/types/__x/singleton",
		"a/files/.profile", "a/explorer/.gitkeep", "a/other/x")
	if err := os.Symlink("../../a/type/__y", "b/types/__linked"); err != nil {
		t.Fatal(err)
	}
	site := openSite(t, conf.Search{Dirs: []string{"a", "b"}})
	if got := site.TypeNames(); !slices.Equal(got, []string{"__linked", "__x", "__y"}) {
		t.Errorf("TypeNames = %v", got)
	}
	if dir, _ := site.TypeDir("__x"); dir != root+"/b/types/__x" {
		t.Errorf("TypeDir = %s", dir)
	}
	for sub, want := range map[string]int{"files": 1, "explorer": 0, "other": 1, "facts.d": 0} {
		if got := site.Entries(sub); len(got) != want {
			t.Errorf("Entries(%s) = %v", sub, got)
		}
	}
}

func TestViewFollowsTheSite(t *testing.T) {
	enterTree(t, "old/explorer/os", "old/explorer/rare", "extra/os", "extra/cpu", "a/explorer/cpu", "a/types/__x/manifest")
	view := func() string {
		dir, err := openSite(t, conf.Search{Dirs: []string{"a"}, FallbackDirs: []string{"old"}}).View("cache", "extra")
		if err != nil {
			t.Fatal(err)
		}
		return dir
	}
	first := view()
	for name, want := range map[string]string{
		"explorer/os": "extra/os", "explorer/rare": "old/explorer/rare", "explorer/cpu": "a/explorer/cpu", "type/__x/manifest": "a/types/__x/manifest",
	} {
		if got, err := os.ReadFile(filepath.Join(first, name)); string(got) != want {
			t.Errorf("%s is %q, %v; want %q", name, got, err, want)
		}
	}
	if view() != first {
		t.Error("the same site got a second view")
	}
	if err := os.Mkdir("a/types/__new", 0o755); err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat(filepath.Join(view(), "type/__new")); err != nil {
		t.Error(err)
	}
}

func TestScripts(t *testing.T) {
	enterTree(t, "one", "many/b", "many/a", "many/a~", "many/.swap", "many/sub/x", "led/a", "led/init")
	for path, want := range map[string]string{"none": "", "one": "one", "many": "many/a many/b", "led": "led/init"} {
		if got, err := conf.Scripts(path); err != nil || strings.Join(got, " ") != want {
			t.Errorf("Scripts(%s) = %v, %v; want %s", path, got, err, want)
		}
	}
	if err := os.Symlink("gone", "dangling"); err != nil {
		t.Fatal(err)
	}
	if _, err := conf.Scripts("dangling"); err == nil {
		t.Error("a dangling link passed for no script")
	}
}
