package faults

import (
	"strings"
	"testing"

	"cdist/internal/e2e"
	"cdist/internal/testhost"
)

func TestSlipsAreNamed(t *testing.T) {
	t.Parallel()
	const lookUp, render = "cdist lookup app", "__file $T/a --template $S/files/t"
	for name, c := range map[string]struct{ file, text, manifest, says string }{
		"here-document":            {"manifest/init", "__file $T/a --source - <<END\nx\nEND \n__file $T/b", "", "init:1: this here-document never ends.*only END"},
		"here-document, sourced":   {"manifest/more", ":\ncat <<-'END'\n  x\n  END", ". $S/manifest/more", "more:2: this here-document"},
		"here-document, gencode":   {"type/__t/gencode-remote", "cat <<END\ntouch $T/a", "__t a", "gencode-remote:1: this here-document"},
		"here-document, explorer":  {"type/__t/explorer/e", "cat <<END\nEND\u00a0", "__t a", "e:1: this here-document"},
		"no-break space":           {"manifest/init", ":\n__file $T/a\u00a0--mode\u00a0600", "", "init:2: .*no-break"},
		"no-break space, indented": {"manifest/init", "if true; then\n\u00a0\u00a0:\n\u00a0fi", "", "init:2: .*no-break"},
		"zero-width space":         {"manifest/init", "__file $T/a\u200b", "", "zero-width"},
		"typographic quotes":       {"manifest/init", "__line a --file $T/a --line “a”", "", "typographic quote"},
		"typographic dash":         {"manifest/init", "__file $T/a –mode 600", "", "typographic dash"},
		"space after a backslash":  {"manifest/init", "__file $T/a \\ \n--mode 600", "", "follows the backslash"},
		"UTF-16 manifest":          {"manifest/init", ":\x00\n\x00", "", "UTF-16"},
		"UTF-16 template":          {"files/t", "{\x00{\x001\x00}\x00}\x00", render, "UTF-16"},
		"template action":          {"files/t", "{{\u00a01 }}", render, "no-break"},
		"YAML indentation":         {"data/common.yaml", "app:\n\u00a0\u00a0port: 80", lookUp, "common.yaml:2: .*no-break"},
		"YAML colon":               {"data/common.yaml", "app:\n  port:\u00a080", lookUp, "common.yaml:2: .*no-break"},
		"YAML list":                {"data/common.yaml", "app:\n  -\u00a0a", lookUp, "no-break"},
		"YAML end of line":         {"data/common.yaml", "app: true\u00a0", lookUp, "no-break"},
		"YAML block":               {"data/common.yaml", "app: |\n\u00a0\u00a0text\nb: 1", lookUp, "no-break"},
		"JSON":                     {"facts.d/f.json", "{\"a\":\u00a01}", ":", "no-break"},
	} {
		t.Run(name, func(t *testing.T) {
			s := onServer(t, testhost.ServerOptions{})
			s.Write("hiera.yaml", "version: 5")
			s.Manifest(c.manifest)
			s.Write(c.file, c.text)
			s.Config().Exits(1).Says(c.says)
			s.holds("$T")
		})
	}
}

func TestWhatIsMeantStays(t *testing.T) {
	t.Parallel()
	s := onServer(t, testhost.ServerOptions{})
	s.Write("hiera.yaml", "version: 5")
	s.Write("data/common.yaml", "# a\u00a0comment", "size: 5\u00a0MB", "quoted: \"\u00a0\"")
	s.Manifest("# a\u00a0comment", ": $((1 << 2))", "__file $T/a --source - <<END", "\u00a0$(cdist lookup size)$(cdist lookup quoted)", "END",
		"__line b --file $T/b --line '“a\u00a0b”'")
	s.put("$T/b", "")
	s.converges()
	s.has("$T/a", "\u00a05\u00a0MB\u00a0\n")
	s.has("$T/b", "“a\u00a0b”\n")
}

func TestDeclarationsInOtherNotations(t *testing.T) {
	t.Parallel()
	s := onServer(t, testhost.ServerOptions{})
	s.Write("type/__t/parameter/optional", "owner, group  mode # of the file")
	s.Write("type/__t/gencode-remote", `echo ": $(cat "$__object/parameter/token")"`)
	s.Manifest("__t a --token hunter2 --owner a --group b --mode c")
	for _, key := range []string{"Sensitive = yes", "sensitive=true", "Sensitive yes", "- Sensitive: yes", "Sensitive:\u00a0yes"} {
		s.Write("type/__t/attributes/token", "The token.", "", key)
		if output := s.Config("-nv").Exits(0).Output(); strings.Contains(output, "hunter2") {
			t.Errorf("%q has no effect:\n%s", key, output)
		}
	}
}

func TestSeveralTagsOnOneLine(t *testing.T) {
	t.Parallel()
	s := e2e.Local(t)
	s.Write("inventory/commas", "web, db")
	s.Write("inventory/spaces", "web db")
	r := s.Cdist("inventory", "list", "-I", s.Dir+"/inventory", "-H", "-t", "db").Exits(0).Says(`spaces has the one tag "web db".*one tag per line`)
	e2e.Equal(t, r.Stdout.String(), "commas\n")
}
