package filemapper

import (
	"fmt"
	"testing"
)

func blockLaws() laws {
	return laws{
		use: "block",
		records: []string{
			"#cdist:__block/a\none\ntwo\n#/cdist:__block/a", "#cdist:__block/etc/b \n-\n\n#/cdist:__block/etc/b", "#B\n#E", "#B\nM\xfcller\n#E",
		},
		foreign:   []string{"", "#cdist:__block/ab", " #B", "#Bx", "#E!", "\x00"},
		wishes:    []Wish{wish("a", "text=one\n1.5\ntwo"), wish("etc/b", "text="), wish("c", "prefix=#B", "suffix=#E", "text=x")},
		fresh:     []Wish{wish("new", "text=a\n\nb")},
		withValue: func(id, value string) Wish { return wish(id, "text="+value+"\n") },
		numbered: func(n int) (string, Wish) {
			return fmt.Sprintf("#cdist:__block/%d\nold\n#/cdist:__block/%[1]d", n), wish(fmt.Sprint(n), "text=new")
		},
	}
}

func TestBlockLaws(t *testing.T)  { blockLaws().test(t) }
func FuzzBlock(f *testing.F)      { blockLaws().fuzz(f) }
func BenchmarkBlock(b *testing.B) { blockLaws().benchmark(b) }

func TestBlock(t *testing.T) {
	marked := func(text string) Wish { return wish("x", "prefix=#B", "suffix=#E", "text="+text) }
	piped := func(stdin string) Wish {
		w := marked("-")
		w.Dir = mapperDir(t, "stdin", stdin)
		return w
	}
	runExamples(t, "block", []example{
		{name: "default markers", wish: wish("etc/f", "text=x"), after: "#cdist:__block/etc/f\nx\n#/cdist:__block/etc/f\n", says: "add"},
		{name: "in place", before: "#B\r\na\r\nb\r\n#E\r\nz", wish: marked("a\nc\nd"), after: "#B\r\na\r\nc\r\nd\r\n#E\r\nz", says: "update"},
		{name: "remove", before: "a\n#B\nx\n#E\nz\n", wish: absent(marked("")), after: "a\nz\n", says: "remove"},
		{name: "stdin keeps blank lines", wish: piped("x\n\n"), after: "#B\nx\n\n#E\n"},
		{name: "stdin without a newline", wish: piped("x"), after: "#B\nx\n#E\n"},
		{name: "no end", before: "a\n#B\nold\nprecious\n", wish: marked("new"), refused: `/etc/f:2: the block that starts with "#B" has no end marker; put the line "#E"`},
		{name: "no end before the next", before: "#B\nprecious\n#B\n#E\n", wish: absent(marked("")), refused: "/etc/f:1:"},
		{name: "marker in the text", wish: marked("a\n#E"), refused: "line 2 of --text"},
		{name: "blank marker", wish: wish("x", "suffix=", "text=a"), refused: "blank"},
	})
}
