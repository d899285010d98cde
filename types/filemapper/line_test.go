package filemapper

import (
	"fmt"
	"strings"
	"testing"

	"cdist/types/filemapper/internal/line"
)

func lineLaws() laws {
	return laws{
		use:     "line",
		records: []string{"a db1", "a db10", " a db1", "x=1", "x=2", "anchor"},
		foreign: []string{"", "# M\xfcller", "nul\x00byte", "\t "},
		wishes: []Wish{
			wish("l", "line=a db1"), wish("l", "line=x=3", "regex=^x=", "state=replace"), wish("l", "line=x=1", "regex=^x="),
			wish("l", "line=x=2", "after=^anch"), wish("l", "line=x=1", "before=db10$", "regex=^x", "state=replace"),
		},
		fresh:     []Wish{wish("l", "line=new"), wish("l", "line=newer", "before=db1$")},
		withValue: func(id, value string) Wish { return wish(id, "line="+value) },
		numbered: func(n int) (string, Wish) {
			text := fmt.Sprintf("allow host%d;", n)
			if n%80 == 0 {
				return text, wish("l", "line=deny"+text, "regex=^"+text, "state=replace")
			}
			return text, wish("l", "line=deny"+text)
		},
	}
}

func TestLineLaws(t *testing.T)  { lineLaws().test(t) }
func FuzzLine(f *testing.F)      { lineLaws().fuzz(f) }
func BenchmarkLine(b *testing.B) { lineLaws().benchmark(b) }

func TestLine(t *testing.T) {
	line := func(parameters ...string) Wish { return wish("x", parameters...) }
	runExamples(t, "line", []example{
		{name: "matches whole", before: "a db10\n", wish: line("line=a db1"), after: "a db10\na db1\n", says: "added"},
		{name: "removes whole", before: "1 db\n11 db2\n1 db\n", wish: absent(line("line=1 db")), after: "11 db2\n", says: "removed"},
		{name: "no final newline", before: "one", wish: line("line=two"), after: "one\ntwo\n"},
		{name: "no final newline stays", before: "one\ntwo", wish: absent(line("line=one")), after: "two"},
		{name: "prevailing ending", before: "a\r\nb\nc\r\n", wish: line("line=d"), after: "a\r\nb\nc\r\nd\r\n"},
		{name: "own carriage return", before: "a\n", wish: line("line=b\r"), after: "a\nb\r\n"},
		{name: "mark stays first", before: "\xef\xbb\xbfa\n", wish: line("line=b", "before=^a"), after: "\xef\xbb\xbfb\na\n"},
		{name: "a match counts as the line", before: "a\n", wish: line("line=c", "regex=^a"), after: unchanged},
		{name: "the line counts as a match", before: "c\n", wish: line("line=c", "regex=^z"), after: unchanged},
		{name: "replace", before: "a1\nb\na2\n", wish: line("line=c", "regex=^a", "state=replace"), after: "c\nb\n", says: "updated"},
		{name: "replace without a match", before: "b\n", wish: line("line=c", "regex=^a", "state=replace"), after: "b\nc\n", says: "added"},
		{name: "absent prefers the regex", before: "a\nb\n", wish: absent(line("line=b", "regex=a")), after: "b\n"},
		{name: "after the first anchor", before: "a\nb\na\n", wish: line("line=c", "after=^a"), after: "a\nc\nb\na\n"},
		{name: "after any anchor", before: "a\nb\na\nc\n", wish: line("line=c", "after=^a"), after: unchanged},
		{name: "moves", before: "c\nb\na\n", wish: line("line=c", "before=^a"), after: "b\nc\na\n", says: "updated"},
		{name: "no anchor", before: "b\n", wish: line("line=c", "after=^z"), after: "b\nc\n"},
		{name: "no anchor moves nothing", before: "c\nb\n", wish: line("line=c", "after=^z"), after: unchanged},
		{name: "not its own anchor", before: "a2\na1\n", wish: line("line=a2", "after=^a"), after: "a1\na2\n"},
		{name: "shared anchor", before: "a\nz\n", wish: line("line=1", "after=^a"), then: []Wish{line("line=2", "after=^a")}, after: "a\n1\n2\nz\n"},
		{name: "two lines", wish: line("line=p\nq"), refused: "__block"},
		{name: "no line", wish: line("regex=a"), refused: "--line is required"},
		{name: "empty regex", before: "a\n", wish: absent(line("regex=")), refused: "nothing says which line"},
		{name: "bad regex", wish: line("line=a", "regex=(a"), refused: "--regex '(a' is not"},
		{name: "both anchors", wish: line("line=a", "before=b", "after=c"), refused: "exclude each other"},
		{name: "old Macintosh", before: "a\rb\r", wish: line("line=a"), refused: "/etc/f:1: the file's lines end in a carriage return"},
	})
}

func TestManyPatternsFindTheSameLines(t *testing.T) {
	var before, want strings.Builder
	var wishes []Wish
	for n := range 3 * line.ScansBeforeIndex {
		fmt.Fprintf(&before, "key%d=old\n", n)
		fmt.Fprintf(&want, "key%d=newer\n", n)
		for _, value := range []string{"new", "newer"} {
			wishes = append(wishes, wish("x", fmt.Sprintf("line=key%d=%s", n, value), fmt.Sprintf("regex=^key%d=", n), "state=replace"))
		}
	}
	if after, _, err := applyAll(openUse(t, "line"), before.String(), wishes...); err != nil || after != want.String() {
		t.Errorf("got %q, %v", after, err)
	}
}
