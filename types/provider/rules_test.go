package provider

import (
	"reflect"
	"strings"
	"testing"

	"cdist/types"

	"pgregory.net/rapid"
)

func sampleType() *types.Type {
	return &types.Type{Name: "__a", Attributes: []*types.Attribute{{Name: "one"}, {Name: "many", Multiple: true}}}
}

func TestRulesReadTheSameHoweverTheyAreSaved(t *testing.T) {
	lines := [][]string{{"needs", "__b", "id", "one"}, {"after", "__c", "many"}, {"members", "many"}, {"exclusive", "one", "many"}}
	want := &rules{
		needs: []edge{{"__b", "id"}, {"__b", "one"}}, after: []edge{{"__c", "many"}}, members: "many",
	}
	rapid.Check(t, func(t *rapid.T) {
		pick := func(choices ...string) string { return rapid.SampledFrom(choices).Draw(t, "form") }
		end := pick("\n", "\r\n", "\r")
		text := pick("", "# a comment"+end)
		for _, words := range rapid.Permutation(lines).Draw(t, "order") {
			gap := pick(" ", "\t", "  ", "\u00a0")
			text += pick("", gap, end) + pick(words[0], strings.ToUpper(words[0])) + gap + strings.Join(words[1:], gap) + pick("", gap, " # why") + end
		}
		got, err := parseRules(sampleType(), "rules", strings.TrimSuffix(text, pick("", end)))
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("%q gives %+v, %v", text, got, err)
		}
	})
}

func TestBadRulesNameTheirLine(t *testing.T) {
	for text, want := range map[string]string{
		"\nneed __b one": `rules:2: unknown rule "need"`,
		"needs one":      "rules:1: needs takes a type and a parameter",
		"after __b two":  `rules:1: __a has no parameter "two"`,
		"glob":           "rules:1: glob takes the name of a parameter",
		"members one":    "Multiple",
		"delegate one":   "manifest",
		"#\x00 \x00":     "save it as UTF-8",
	} {
		if _, err := parseRules(sampleType(), "rules", text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %s", text, err, want)
		}
	}
}

func FuzzRules(f *testing.F) {
	f.Add("needs __b id one\nmembers many # why\nselects one")
	f.Fuzz(func(t *testing.T, text string) {
		kind := sampleType()
		r, err := parseRules(kind, "rules", text)
		if err != nil && !strings.HasPrefix(err.Error(), "rules:") {
			t.Errorf("an error without its place: %v", err)
		} else if err == nil && r.members != "" && !kind.Attribute(r.members).Multiple {
			t.Errorf("members is %q", r.members)
		}
	})
}
