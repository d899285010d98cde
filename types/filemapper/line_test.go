package filemapper

import (
	"fmt"
	"math/rand/v2"
	"slices"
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
		{name: "replace", before: "a1\nb\na2\n", wish: line("line=c", "regex=^a", "state=replace"), after: "c\nb\n", says: "updated"},
		{name: "replace without a match", before: "b\n", wish: line("line=c", "regex=^a", "state=replace"), after: "b\nc\n", says: "added"},
		{name: "moves", before: "c\nb\na\n", wish: line("line=c", "before=^a"), after: "b\nc\na\n", says: "updated"},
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

// plainAnchors places lines as the manual says, by walking the file for each.
type plainAnchors struct {
	lines      []string
	neighbours map[string]bool
}

func (p *plainAnchors) place(text, side, anchor string) {
	p.neighbours[side+anchor+text] = true
	step := map[string]int{"after": 1, "before": -1}[side]
	// end gives the first place from the anchor's on that holds no neighbour, or the text.
	end := func(i int) int {
		for i += step; i >= 0 && i < len(p.lines) && p.lines[i] != text && p.neighbours[side+anchor+p.lines[i]]; {
			i += step
		}
		return i
	}
	own, first := slices.Index(p.lines, text), slices.Index(p.lines, anchor)
	switch {
	case first < 0 && own < 0:
		p.lines = append(p.lines, text)
	case first >= 0 && (own < 0 || end(first) != own):
		p.remove(text)
		p.lines = slices.Insert(p.lines, end(slices.Index(p.lines, anchor))+max(-step, 0), text)
	}
}

func (p *plainAnchors) remove(text string) {
	p.lines = slices.DeleteFunc(p.lines, func(line string) bool { return line == text })
}

func TestRememberedNeighboursFollowEdits(t *testing.T) {
	for seed := range uint64(100) {
		random := rand.New(rand.NewPCG(seed, 0))
		plain := plainAnchors{[]string{"a", "b"}, map[string]bool{}}
		var wishes []Wish
		for range 5 << (seed % 8) {
			text, anchor := string(rune('a'+random.IntN(9))), string(rune('a'+random.IntN(3)))
			if side := []string{"after", "after", "after", "before", "before", ""}[random.IntN(6)]; side == "" || text == anchor {
				wishes = append(wishes, absent(wish("x", "line="+text)))
				plain.remove(text)
			} else {
				wishes = append(wishes, wish("x", "line="+text, side+"="+anchor))
				plain.place(text, side, anchor)
			}
		}
		got, _, err := applyAll(openUse(t, "line"), "a\nb\n", wishes...)
		if err != nil || !slices.Equal(strings.Fields(got), plain.lines) {
			t.Fatalf("seed %d: got %q, %v; want %q", seed, got, err, plain.lines)
		}
	}
}

func TestLineSubstitutes(t *testing.T) {
	sub := func(regex, text string) Wish { return wish("x", "regex="+regex, "substitute="+text) }
	runExamples(t, "line", []example{
		{name: "every match", before: "a old old\r\nM\xfcller old\nb", wish: sub("old", "né"), after: "a né né\r\nM\xfcller né\nb", says: "updated"},
		{name: "grows", before: "x\na\n", wish: sub("a", "ab"), refused: "f:2: --substitute would change this line again"},
		{name: "swaps", before: "a b\n", wish: sub("(.) (.)", `\2 \1`), refused: "f:1: --substitute would change this line again"},
		{name: "no such group", wish: sub("a", `\1`), refused: "no such group"},
		{name: "unknown escape", wish: sub("(a)", `\g<1>`), refused: "unknown escape"},
		{name: "line break", wish: sub("a", "b\nc"), refused: "line break"},
		{name: "digits of Perl", wish: sub(`[\d.]+`, "b"), refused: "write [0-9]"},
		{name: "lazy", wish: sub(`a.*?b`, "b"), refused: "Perl or Python"},
		{name: "no pattern", wish: sub("", "b"), refused: "needs a --regex"},
		{name: "with a line", wish: wish("x", "regex=a", "substitute=b", "line=c"), refused: "leave out --line"},
	})
}
