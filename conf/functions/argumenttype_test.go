package functions

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestCompoundTypes(t *testing.T) {
	const f = "high/functions/f/"
	check(t, map[string]string{
		f + "mixed": "# param: Variant[Numeric, variant[ Undef, Enum['a,b]', \"it's\", low, high, ] ]] v",
		f + "low":   "# param: Enum[low] v", f + "number": "# param: Numeric n", f + "string": "# param: String s",
		"high/functions/g": "# param: Optional[Enum[a, 'b c']] v",
	}, map[string]string{
		"f low": f + "low", "f high": f + "mixed", "f High": f + "string", "f 1": f + "number", "f ": f + "mixed",
		"f a,b]": f + "mixed", "f it's": f + "mixed", "g ": "high/functions/g", "g b": "error: g(Variant[Undef, Enum[a, 'b c']] v)",
	})
}

func TestBadTypes(t *testing.T) {
	for source, want := range map[string]string{
		"Variant v": "is missing", "Variant[] v": "empty", "Variant[Integer v": "not closed", "Variant[Int] v": `unknown type "Int"`,
		"Enum[a b] v": "not closed", "Enum['a] v": "closing quote", "Enum[,] v": "a word", "Integer[1, 5] v": "nothing in brackets",
	} {
		if _, _, err := parseType(source); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", source, err, want)
		}
	}
}

func TestNestedTypesTakeWhatTheirPartsTake(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	leaves := [][]string{{"Undef", ""}, {"Integer", "7"}, {"Boolean", "true"}, {"Enum[a, 'b c']", "a", "b c"}, {"Enum[7]", "7"}}
	var build func(depth int) (string, []string)
	build = func(depth int) (string, []string) {
		if depth == 0 || random.IntN(3) == 0 {
			leaf := leaves[random.IntN(len(leaves))]
			return leaf[0], leaf[1:]
		}
		left, leftArgs := build(depth - 1)
		right, rightArgs := build(depth - 1)
		return "Variant[" + left + "," + strings.Repeat(" ", random.IntN(2)) + right + "]", slices.Concat(leftArgs, rightArgs)
	}
	for range 300 {
		source, taken := build(3)
		parsed, _, err := parseType(source)
		for _, arg := range []string{"", "7", "true", "a", "b c", "other"} {
			if _, takes := parsed.match(arg); err != nil || takes != slices.Contains(taken, arg) {
				t.Fatalf("%s with %q: %v, %v", source, arg, takes, err)
			}
		}
	}
}

// FuzzArgumentType holds that a type, as an error prints it, means the same.
func FuzzArgumentType(f *testing.F) {
	f.Add(`Variant[Optional[Integer], Enum[a, "it's", '']] name`, "it's")
	f.Fuzz(func(t *testing.T, source, arg string) {
		parsed, _, err := parseType(source)
		if err != nil {
			return
		}
		again, rest, err := parseType(parsed.String())
		kind, takes := parsed.match(arg)
		if kindAgain, takesAgain := again.match(arg); err != nil || rest != "" || kind != kindAgain || takes != takesAgain {
			t.Fatalf("%q prints as %s, which reads as %s, %v", source, parsed, again, err)
		}
	})
}
