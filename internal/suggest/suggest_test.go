package suggest

import (
	"testing"

	"pgregory.net/rapid"
)

func TestClosest(t *testing.T) {
	candidates := []string{"__file", "__directory", "__line", "--mode", "--required-by", "x"}
	for word, want := range map[string]string{
		"__flie": "__file", "file": "__file", "__FILE": "__file", "__direcotri": "__directory",
		"--mdoe": "--mode", "-mode": "--mode", "--required_by": "--required-by",
		"__package": "", "": "", "--": "", "y": "",
	} {
		if got, ok := Closest(word, candidates); got != want || ok != (want != "") {
			t.Errorf("Closest(%q) = %q, %v; want %q", word, got, ok, want)
		}
	}
}

func TestOneSlipIsAlwaysFound(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		word := rapid.StringMatching(`[a-z]{3,12}`).Draw(t, "word")
		i := rapid.IntRange(0, len(word)-2).Draw(t, "place")
		head, a, b, tail := word[:i], word[i:i+1], word[i+1:i+2], word[i+2:]
		for _, slip := range []string{head + b + tail, head + b + a + tail, head + "0" + b + tail, head + a + a + b + tail} {
			if got, _ := Closest(slip, []string{word}); got != word {
				t.Fatalf("%q was not taken for %q", slip, word)
			}
		}
	})
}
