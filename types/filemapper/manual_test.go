package filemapper

import (
	"os"
	"strings"
	"testing"
)

// manualBlock gives the first code block after a phrase of the manual.
func manualBlock(t *testing.T, phrase string) string {
	t.Helper()
	page, err := os.ReadFile("../../docs/filemapper.md")
	_, rest, _ := strings.Cut(string(page), phrase)
	_, rest, _ = strings.Cut(rest, "```sh\n")
	code, _, found := strings.Cut(rest, "```")
	if !found {
		t.Fatalf("the manual has no code after %q (%v)", phrase, err)
	}
	return code
}

func TestTheManualsShellMapperWorks(t *testing.T) {
	mapper, _ := openDir(t, "parse", manualBlock(t, "`mapper/parse`"), "format", manualBlock(t, "`mapper/format`"))
	after, _, err := applyAll(mapper, "# top\npostmaster:\troot\n\nftp: root\nroot: a\n# end\n",
		wish("postmaster", "to=root"), wish("root", "to=b, c"), absent(wish("ftp")), wish("new", "to=x=y"))
	if want := "# top\npostmaster:\troot\n\nroot: b, c\n# end\nnew: x=y\n"; after != want {
		t.Errorf("got %q, %v; want %q", after, err, want)
	}
	if _, _, err := applyAll(mapper, "a: b,\n c\n"); err == nil {
		t.Error("a continued entry was accepted")
	}
}
