package splice

import (
	"flag"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"
	"pgregory.net/rapid"

	"cdist/internal/value"
)

// The seed is fixed; -rapid.seed=0 tries new cases.
func init() { _ = flag.Set("rapid.seed", "1") }

func set(content, dotted string, isJSON bool) string {
	key, _ := value.SplitKey(dotted)
	d, err := ParseData([]byte(content), isJSON)
	var result []byte
	if err == nil {
		result, err = d.Set(key, "E[a,b]")
	}
	if err != nil {
		return "error: " + err.Error()
	}
	return strings.ReplaceAll(string(result), "E[a,b]", "X")
}

func TestSetYAML(t *testing.T) {
	for _, c := range [][3]string{
		{"", "a.b", "a:\n  b: X\n"},
		{"# c", "a::b", "# c\na::b: X\n"},
		{"---\n", "on", "---\n\"on\": X\n"},
		{"\ufeffä:   1 # c\r\n\r\n# end\r\n", "b", "\ufeffä:   1 # c\r\nb: X\r\n\r\n# end\r\n"},
		{"ä:   old # c\nb: 1", "ä", "ä:   X # c\nb: 1"},
		{"a: one\n  two\nb: 1\n", "a", "a: X\nb: 1\n"},
		{"a: 'it''s' # c\n", "a", "a: X # c\n"},
		{"a: \"x\\\"\n  y\"\n", "a", "a: X\n"},
		{"a: !vault | # c\n  # 12\n  34\n\nb: 1\n", "a", "a: X # c\n\nb: 1\n"},
		{"a: &p !!str x\nb: *p\n", "a", "a: &p X\nb: *p\n"},
		{"a: &p x\nb: *p\n", "b", "a: &p x\nb: X\n"},
		{"a:\nb: 1\n", "a", "a: X\nb: 1\n"},
		{"a: # c\nb: 1\n", "a.k", "a: # c\n  k: X\nb: 1\n"},
		{"a: &q\nb: 1\n", "a.k", "a: &q\n  k: X\nb: 1\n"},
		{"a:\n- &q # c\n- 1\n", "a.0.k", "a:\n- &q # c\n  k: X\n- 1\n"},
		{"a: ~\n", "a.k", "a:\n  k: X\n"},
		{"a:\n    b: [1,\n      2 ] # c\nz: 1\n", "a.k", "a:\n    b: [1,\n      2 ] # c\n    k: X\nz: 1\n"},
		{"a: {b: 1, }\n", "a.k", "a: {b: 1, k: \"X\", }\n"},
		{"a: []\n", "a.0", "a: [\"X\"]\n"},
		{"a: &l\n- n: 1\n- n: 2\n", "a.0.k", "a: &l\n- n: 1\n  k: X\n- n: 2\n"},
		{"a: &l\n  - n: 1\n", "a.1.k", "a: &l\n  - n: 1\n  - k: X\n"},
		{"a: |\n  text", "b", "b: X\na: |\n  text"},
		{"a: |+\n  text\n\n", "b", "a: |+\n  text\n\nb: X\n"},
		{"a: &m\n  b: 1\nc: *m\n", "a.k", "a: &m\n  b: 1\n  k: X\nc: *m\n"},
		{"a:\n  <<: {b: 1}\n  <<: {c: 1}\n", "a.k", "a:\n  <<: {b: 1}\n  <<: {c: 1}\n  k: X\n"},
		{"---\n---\na: \"\u2028\"\nb: 1\n---\n", "b", "---\n---\na: \"\u2028\"\nb: X\n---\n"},
		{"a: # c\r  b: 1\r", "a.k", "a: # c\r  b: 1\r  k: X\r"},
		{"a: 1\n...\n", "b", "a: 1\nb: X\n...\n"},
		{"a: {b: 1}", "a", `error: "a" is a list or a map; name one of its members`},
		{"a: 1", "a.b", `error: "a" is no map at line 1, so it can have no member "b"`},
		{"a: [1]", "a.2", `error: "a" is a list, which has no item 2; the index 1 adds one`},
		{"\xff\xfea\x00", "a", "error: the text is not UTF-8; save it as UTF-8"},
	} {
		if got := set(c[0], c[1], false); got != c[2] {
			t.Errorf("%s in %q:\n got %q\nwant %q", c[1], c[0], got, c[2])
		}
	}
}

func TestSetJSON(t *testing.T) {
	for _, c := range [][3]string{
		{"", "a.b", "{\n  \"a\": {\n    \"b\": \"X\"\n  }\n}\n"},
		{"{}", "a", "{\n  \"a\": \"X\"\n}"},
		{"null", "a", "{\n  \"a\": \"X\"\n}\n"},
		{`{"a" : null}`, "a.b", `{"a" : {"b": "X"}}`},
		{`{"\ud83d\ude00":1.50,"a":[1, "x\""]}`, "a.1", `{"\ud83d\ude00":1.50,"a":[1, "X"]}`},
		{"{\r\n\t\"a\": 1\r\n}", "b", "{\r\n\t\"a\": 1,\r\n\t\"b\": \"X\"\r\n}"},
	} {
		if got := set(c[0], c[1], true); got != c[2] {
			t.Errorf("%s in %q:\n got %q\nwant %q", c[1], c[0], got, c[2])
		}
	}
}

// TestEveryScalarCanBeReplaced lets the YAML library choose how each text is written.
func TestEveryScalarCanBeReplaced(t *testing.T) {
	text := rapid.StringOf(rapid.RuneFrom([]rune("ab1ä \n#:'\"\\[],&!-|😀")))
	rapid.Check(t, func(t *rapid.T) {
		data := rapid.MapOfN(rapid.StringMatching(`[a-zä ]{1,3}`), rapid.SliceOfN(text, 1, 3), 1, 3).Draw(t, "data")
		content, _ := yaml.Marshal(data)
		parsed, err := value.ParseYAML("f", content)
		if err != nil {
			t.Skip("the library cannot read what it wrote")
		}
		isJSON, replacement := rapid.Bool().Draw(t, "JSON"), text.Draw(t, "replacement")
		if isJSON {
			content = parsed.JSON()
		}
		d, err := ParseData(content, isJSON)
		if err != nil {
			t.Fatal(err)
		}
		for _, n := range d.Scalars() {
			result, err := d.Replace(Change{Scalar: n, Text: replacement})
			after, _ := value.ParseYAML("f", result)
			if got, ok := after.Walk(n.Key); err != nil || !ok || got.Text() != replacement {
				t.Fatalf("%q in %q gives %q, %v", n.Key, content, result, err)
			}
		}
	})
}

func FuzzSet(f *testing.F) {
	f.Add("a: &x\n  - b: |\n      c\n  - [d: e, {f}]\ng: *x", "a.0.z", false)
	f.Add(`{"a": [null]}`, "a.0.b", true)
	f.Fuzz(func(t *testing.T, content, dotted string, isJSON bool) {
		key, err := value.SplitKey(dotted)
		if err != nil {
			return
		}
		result := set(content, dotted, isJSON)
		if d, err := ParseData([]byte(result), isJSON); !strings.HasPrefix(result, "error: ") && (err != nil || d.Depth(key) == 0) && !strings.Contains(dotted, "E[a,b]") {
			t.Errorf("%q has no %q: %v", result, key, err)
		}
	})
}
