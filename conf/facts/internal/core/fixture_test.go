package core

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"cdist/internal/value"
)

// A fixture is a made-up dump, in the formats that the system's tools
// print. Its sections "facts" and "explorers" hold what must be derived from it,
// as NAME=VALUE with \n for a newline.
func fixtures(t testing.TB) map[string]string {
	paths, err := filepath.Glob("testdata/*.dump")
	if err != nil || paths == nil {
		t.Fatalf("no fixtures: %v", err)
	}
	dumps := map[string]string{}
	for _, path := range paths {
		content, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		dumps[filepath.Base(path)] = framed(string(content))
	}
	return dumps
}

// framed gives each heading the extra newline that head prints before it.
func framed(sections string) string {
	return strings.ReplaceAll(sections+"==> /dev/null <==\n==> end <==\n", "==> ", "\n==> ")
}

func TestFixtures(t *testing.T) {
	for name, text := range fixtures(t) {
		t.Run(name, func(t *testing.T) {
			dump, err := Parse([]byte(text))
			if err != nil {
				t.Fatal(err)
			}
			tree, explorers := value.Map(dump.Facts()...), dump.Explorers("")
			for _, expectation := range dump.lines("facts") {
				name, want, _ := strings.Cut(expectation, "=")
				if got, _ := tree.Dig(name); got.Print() != want+"\n" {
					t.Errorf("fact %s = %q, want %q", name, got.Print(), want)
				}
			}
			for _, expectation := range dump.lines("explorers") {
				name, want, _ := strings.Cut(strings.ReplaceAll(expectation, `\n`, "\n"), "=")
				if got, ok := explorers[name]; !ok || got != want {
					t.Errorf("explorer %s = %q, want %q", name, got, want)
				}
			}
		})
	}
}

func TestIncompleteDumpIsRefused(t *testing.T) {
	whole := fixtures(t)["alpine.dump"]
	for _, text := range []string{"", whole[:len(whole)/2], framed("")} {
		if _, err := Parse([]byte(text)); err == nil {
			t.Errorf("accepted %q", text)
		}
	}
}

func derivesEverything(t interface{ Fatalf(string, ...any) }, text string) {
	dump, err := Parse([]byte(text))
	if err != nil {
		return
	}
	if got, want := len(dump.Explorers("")), len(ExplorerNames()); got != want {
		t.Fatalf("%d explorers, want %d", got, want)
	}
	if _, err := value.ParseJSON("facts", value.Map(dump.Facts()...).JSON()); err != nil {
		t.Fatalf("the facts are not JSON: %v", err)
	}
}

func TestDamagedDumpsStillGiveFacts(t *testing.T) {
	for _, text := range fixtures(t) {
		rapid.Check(t, func(t *rapid.T) {
			start := rapid.IntRange(0, len(text)).Draw(t, "start")
			end := min(len(text), start+rapid.IntRange(0, 80).Draw(t, "length"))
			derivesEverything(t, text[:start]+rapid.StringMatching(`[-0-9a-f:./ \n]{0,20}`).Draw(t, "damage")+text[end:])
		})
	}
}

func FuzzDump(f *testing.F) {
	for _, text := range fixtures(f) {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) { derivesEverything(t, text) })
}
