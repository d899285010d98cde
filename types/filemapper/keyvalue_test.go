package filemapper

import (
	"fmt"
	"slices"
	"testing"
)

func keyValueLaws(delimiter string) laws {
	set := func(key, value string, more ...string) Wish {
		return wish(key, append(more, "delimiter="+delimiter, "value="+value)...)
	}
	return laws{
		use:       "key_value",
		records:   []string{"max=1", "max = 2", "max\t=\t3 ", "max=", "max", "max 4", "max_ok=1", "a b = c=d", "/x=\xfc"},
		foreign:   []string{"", "# max=1", "maxwell", "  max=1", "nul\x00"},
		wishes:    []Wish{set("max", "1"), set("max", ""), set("max", "2", "exact_delimiter"), set("a b", "c"), set("max_ok", "2", "comment=# why")},
		fresh:     []Wish{set("new", "1"), set("newer", "a b", "comment=# one\n# two")},
		filter:    set("", "").Parameters,
		withValue: func(id, value string) Wish { return set(id, value) },
		numbered: func(n int) (string, Wish) {
			return fmt.Sprintf("key%d%sold", n, delimiter), set(fmt.Sprint("key", n), "new")
		},
	}
}

func TestKeyValueLaws(t *testing.T) {
	for _, delimiter := range []string{"=", " = ", " "} {
		keyValueLaws(delimiter).test(t)
	}
}
func FuzzKeyValue(f *testing.F)      { keyValueLaws("=").fuzz(f) }
func BenchmarkKeyValue(b *testing.B) { keyValueLaws("=").benchmark(b) }

func TestKeyValue(t *testing.T) {
	k := func(delimiter string, more ...string) Wish { return wish("k", append(more, "delimiter="+delimiter)...) }
	runExamples(t, "key_value", []example{
		{name: "no prefix", before: "k=1\nkeep\nk_ok=1\n", wish: k("=", "value=5"), after: "k=5\nkeep\nk_ok=1\n", says: "change"},
		{name: "indented is another key", before: "  k: 1\n", wish: k(": ", "value=2"), after: "  k: 1\nk: 2\n", says: "insert"},
		{name: "remove", before: "k=1\nx\nk=2\n", wish: absent(k("=")), after: "x\n", says: "remove"},
		{name: "no value", wish: k("="), refused: "--value is required"},
		{name: "two lines", wish: k("=", "value=a\nb"), refused: "line break"},
	})
}

func TestKeyValueTellsOfANewFile(t *testing.T) {
	doc, _ := openUse(t, "key_value").ParseFile(testPath, nil)
	first, _ := doc.Apply(wish("a", "value=1"))
	second, _ := doc.Apply(wish("b", "value=1"))
	if got := append(first.Messages, second.Messages...); !slices.Equal(got, []string{"create", "insert"}) {
		t.Errorf("messages %q", got)
	}
}
