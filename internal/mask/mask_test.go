package mask

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"cdist/internal/value"
)

func TestText(t *testing.T) {
	secrets.Add(`it's a "pecan"`)
	secrets.Add("  first line\r\n}\nsecond line\n")
	secrets.Add("731")
	secrets.Add(" \n")
	AddValue(value.Map(value.Pair{Key: "login", Value: value.List(value.String("walnut-42"), value.String("42-almond"), value.Bool(true))}))
	for text, want := range map[string]string{
		"xwalnut-42x":                "x#x",
		"walnut-42-almond walnut-42": "# #",
		"walnut-4 login true }":      "walnut-4 login true }",
		"> second line <":            "> # <",
		"pin=731, not 7310 or a731":  "pin=#, not 7310 or a731",
		`'it'\''s a "pecan"'`:        "'#'",
		`"it's a \"pecan\""`:         `"#"`,
		`'it''s a "pecan"'`:          "'#'",
		"it%27s+a+%22pecan%22":       "#",
		"d2FsbnV0LTQyCg==":           "#",
	} {
		want = strings.ReplaceAll(want, "#", Hidden)
		if got := new(Set).Mask(text); got != want || secrets.Holds(text) != (want != text) {
			t.Errorf("%q: got %q, holds %v; want %q", text, got, secrets.Holds(text), want)
		}
	}
}

func TestSetAgreesWithAPlainSearch(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var set Set
		text, held := rapid.StringMatching(`[xy]{0,30}`).Draw(t, "text"), false
		for _, line := range rapid.SliceOf(rapid.StringMatching(`[xy]{4,9}`)).Draw(t, "lines") {
			set.AddLines(line)
			held = held || strings.Contains(text, line)
			if masked := set.Mask(text); set.Holds(text) != held || strings.Contains(masked, line) {
				t.Fatalf("after %q: holds %v, masked %q", line, set.Holds(text), masked)
			}
		}
	})
}
