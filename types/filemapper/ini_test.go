package filemapper

import (
	"fmt"
	"testing"
)

func iniLaws() laws {
	return laws{
		use: "ini",
		records: []string{
			"[db]", "[web] ; x", "[ db ]", "size = 1", "size=2 ; MB", "\tsize = 3", "p[]=x", "p[]=y", "skip", "empty =", "url: http://x?a=b",
			"list =\n  a>=1\n  b", "cmd = a \\\n b", `dir=C:\`, "name = M\xfcller",
		},
		foreign: []string{"", "; size = 9", "  # note \x00", "!includedir /x", "[broken"},
		wishes: []Wish{
			wish("size", "section=db", "value=2"), wish("size", "value="), wish("p[]", "section=web", "value=y", "value=z"),
			wish("list", "section=db", "value=c"), wish("cmd", "value=a b"), wish("skip", "value=1"), wish("url", "value=u"),
		},
		fresh:     []Wish{wish("new", "value=1"), wish("new", "section=new", "value=1", "value=2")},
		withValue: func(id, value string) Wish { return wish(id, "section=db", "value="+value) },
		numbered: func(n int) (string, Wish) {
			text := fmt.Sprintf("key%d = old", n)
			if n%100 == 0 {
				text = fmt.Sprintf("[s%d]\n%s", n/100, text)
			}
			return text, wish(fmt.Sprint("key", n), fmt.Sprint("section=s", n/100), "value=new")
		},
	}
}

func TestINILaws(t *testing.T)  { iniLaws().test(t) }
func FuzzINI(f *testing.F)      { iniLaws().fuzz(f) }
func BenchmarkINI(b *testing.B) { iniLaws().benchmark(b) }

func TestINI(t *testing.T) {
	k := func(values ...string) Wish {
		w := wish("k", "section=s")
		w.Parameters["value"] = values
		return w
	}
	runExamples(t, "ini", []example{
		{name: "own section", before: "\xef\xbb\xbf[s]\n; c\nk = 1\n\n[t]\nk = 1\n", wish: k("2"), after: "\xef\xbb\xbf[s]\n; c\nk = 2\n\n[t]\nk = 1\n", says: "updated"},
		{name: "copies the style", before: "[s]\n\ta=1\n\n; t\n[t]\n", wish: k("2"), after: "[s]\n\ta=1\n\tk=2\n\n; t\n[t]\n", says: "added"},
		{name: "indentation", before: "[s]\nk =\n  a\n\n  b = c\nz=1\n", wish: absent(k()), after: "[s]\n\nz=1\n", says: "removed"},
		{name: "dangling backslash", before: "[s]\na = b \\\n", wish: k("1"), refused: "/etc/f:2:"},
		{name: "would swallow", before: "[s]\nk=1\n  z=1\n", wish: k(""), refused: "/etc/f:3:"},
		{name: "key in other case", before: "[s]\nK=1\n", wish: k("1"), refused: "/etc/f:2: the file has [s] K"},
		{name: "section in other case", before: "[S]\nk=1\n", wish: k("1"), refused: "/etc/f:1: the file has [S]"},
		{name: "two lines", wish: k("a\n[t]"), refused: "line break"},
		{name: "final backslash", wish: k(`a\`), refused: "backslash"},
		{name: "bad key", wish: wish("a=b", "value=1"), refused: "cannot be a key"},
		{name: "bracketed section", wish: wish("k", "section=[s]", "value=1"), refused: "without them"},
	})
}
