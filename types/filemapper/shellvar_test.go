package filemapper

import (
	"fmt"
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"

	"cdist/internal/testhost"
)

func shellvarLaws() laws {
	return laws{
		use: "shellvar",
		records: []string{
			"A=1", "  A='it'\\''s' # c", "export A=\"x \\\n y\"", "A=1 B=2", "B=x; export B", "export C A=$B B=", "true; A=\\$3;", "C='a\nb'",
			"unset A", "B=M\xfcller", "A=a\\\nb", "if false; then\n  A=9\nfi", ": <<E\nA=8\nE", "C=\"a\\q$\"",
		},
		foreign:   []string{"", "# A=7 it's", "A=6 true", "f() { B=5; }", "AB=$A", "false && A=4"},
		wishes:    []Wish{wish("A", "value=1"), wish("A", "value=it's $HOME `id` \"q\" \\"), wish("B", "value="), wish("C", "value=two\nlines\n")},
		fresh:     []Wish{wish("NEW", "value=a b")},
		withValue: func(id, value string) Wish { return wish(id, "value="+value) },
		numbered: func(n int) (string, Wish) {
			return fmt.Sprintf("V%d='old'", n), wish(fmt.Sprint("V", n), "value=new")
		},
	}
}

func TestShellvarLaws(t *testing.T)  { shellvarLaws().test(t) }
func FuzzShellvar(f *testing.F)      { shellvarLaws().fuzz(f) }
func BenchmarkShellvar(b *testing.B) { shellvarLaws().benchmark(b) }

func TestShellvar(t *testing.T) {
	a := func(value string) Wish { return wish("A", "value="+value) }
	runExamples(t, "shellvar", []example{
		{name: "adds", before: "B=1", wish: a("x"), after: "B=1\nA=x\n", says: "added"},
		{name: "keeps quotes and comment", before: "  export A='1' # c\r\n", wish: a("2"), after: "  export A='2' # c\r\n", says: "updated"},
		{name: "split name", before: "A\\\nB=1\n", wish: wish("AB", "value=2"), refused: "/etc/f:1: a backslash splits"},
		{name: "removes all", before: "A=1 # c\nexport A=2 B=3\nA=4; run\n", wish: absent(a("")), after: "export B=3\nrun\n", says: "removed"},
		{name: "open quote", before: "B=1\nC='x\n", wish: a("1"), refused: "/etc/f:2:"},
		{name: "dangling backslash", before: "run \\\n", wish: a("1"), refused: "/etc/f:1:"},
		{name: "bad name", wish: wish("a-b", "value=1"), refused: "not the name"},
	})
}

// TestShellvarAgreesWithDash checks both directions: dash reads what the entries
// say, and it reads the wanted value after an edit.
func TestShellvarAgreesWithDash(t *testing.T) {
	testhost.Need(t, "dash")
	l, random := shellvarLaws(), rand.New(rand.NewPCG(5, 6))
	mapper := openUse(t, l.use)
	alphabet := []string{"a", " ", "'", `"`, `\`, "$", "`", "\n", "#", "~", ":", "*", ";", "(", "{", "!", "\xfc", "\t"}
	var script, want strings.Builder
	for range 150 {
		content := strings.ReplaceAll(strings.TrimPrefix(l.file(random), "\xef\xbb\xbf"), "\r", "")
		value := ""
		for range random.IntN(6) {
			value += alphabet[random.IntN(len(alphabet))]
		}
		after, _, err := applyAll(mapper, content, wish("A", "value="+value))
		if err != nil {
			t.Fatalf("%q: %v", content, err)
		}
		fmt.Fprintf(&script, "(\n%s\nprintf '<%%s>' \"$A\"", after)
		fmt.Fprintf(&want, "<%s>", value)
		doc, _ := mapper.ParseFile(testPath, []byte(after))
		entries, _ := doc.Entries(nil)
		for _, entry := range entries {
			fmt.Fprintf(&script, ` "$%s"`, entry.ID)
			fmt.Fprintf(&want, "<%s>", entry.Properties.Get("value"))
		}
		script.WriteString(")\n")
	}
	dash := exec.Command("dash")
	dash.Stdin, dash.Env = strings.NewReader(script.String()), []string{}
	if got, err := dash.CombinedOutput(); err != nil || string(got) != want.String() {
		t.Errorf("dash read\n%q, %v; want\n%q", got, err, want.String())
	}
}
