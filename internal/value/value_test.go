package value

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func parse(file, text string) (Value, error) {
	if strings.HasSuffix(file, ".json") {
		return ParseJSON(file, []byte(text))
	}
	return ParseYAML(file, []byte(text))
}

func mustParse(t *testing.T, text string) Value {
	t.Helper()
	v, err := parse("f.yaml", text)
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func TestParse(t *testing.T) {
	for _, c := range []struct{ file, text, want string }{
		{"f.yaml", "[0644, 1.10, no, 7, '7', True, ~, 2001-01-02, 0x1f, 1:30, <&>]", `["0644",1.10,"no",7,"7",true,null,"2001-01-02","0x1f","1:30","<&>"]`},
		{"f.yaml", "\ufeff# note\r\n\r\nb: |\r\n  x\r\n  y\r\na: 1", `{"b":"x\ny\n","a":1}`},
		{"f.yaml", "", "null"},
		{"f.yaml", "\ufeff", "null"},
		{"f.json", "\xff\xfe[\x001\x00]\x00", "[1]"},
		{"f.yaml", "---\n# nothing\n", "null"},
		{"f.yaml", "---\na: 1\n---\n", `{"a":1}`},
		{"f.yaml", "a: 1\na: 1\n", `{"a":1}`},
		{"f.yaml", "a: !!binary aGk=\nb: !!str 1", `{"a":"hi","b":"1"}`},
		{"f.yaml", "- &a {x: 1, y: 1}\n- &b {y: 2, z: 2}\n- {x: 3, <<: [*a, *b]}", `[{"x":1,"y":1},{"y":2,"z":2},{"x":3,"y":1,"z":2}]`},
		{"f.json", "\ufeff{\"b\": 1.10,\r\n\"a\": [null, false, {}, []]}", `{"b":1.10,"a":[null,false,{},[]]}`},
		{"f.json", " \r\n", "null"},
	} {
		if v, err := parse(c.file, c.text); err != nil || string(v.JSON()) != c.want {
			t.Errorf("%q: got %s, %v; want %s", c.text, v.JSON(), err, c.want)
		}
	}
}

func TestErrorsNameFileAndLine(t *testing.T) {
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 12; i++ {
		bomb += fmt.Sprintf("a%d: &a%d [%s]\n", i, i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 10))
	}
	for _, c := range []struct{ file, text, want string }{
		{"f.yaml", "a: 1\nb: [1\n", "f.yaml:2: invalid YAML"},
		{"f.yaml", "a: 1\nb: [1\nc: 2\n", "starts at f.yaml:2"},
		{"f.yaml", "a: 1\nb: %{x}\n", "f.yaml:2: invalid YAML"},
		{"f.yaml", "a:\n\tb: 1\n", "f.yaml:2: invalid YAML"},
		{"f.yaml", "a: 1\nb: caf\xe9\nc: 1\n", "f.yaml:2: invalid YAML"},
		{"f.yaml", "a: 1\nb:\u00a02\nc: 3\n", "line 2 has a no-break space"},
		{"f.yaml", "a: 1\nb: *gone\n", "f.yaml:2:"},
		{"f.yaml", "a: 1\nb: &b [*b]\n", "f.yaml:2:"},
		{"f.yaml", "a: 1\na: 2\n", `f.yaml:2: the key "a" already has another value at line 1`},
		{"f.yaml", "a: 1\n---\nb: 2\n", "f.yaml:2: a second YAML document"},
		{"f.yaml", "a: !vault x\n", "f.yaml:1: unsupported YAML tag !vault"},
		{"f.yaml", "a: {{ x }}\n", "f.yaml:1: a key must be a scalar"},
		{"f.yaml", "<<: 1\n", "f.yaml:1: the merge key"},
		{"f.yaml", bomb, "f.yaml:6: with the alias"},
		{"f.yaml", strings.Repeat("[", 300) + strings.Repeat("]", 300), "f.yaml:1: data is nested"},
		{"f.json", strings.Repeat("[", 300) + strings.Repeat("]", 300), "f.json:1: data is nested"},
		{"f.json", "{\n\"a\": 1,\n}", "f.json:3: invalid JSON"},
		{"f.json", "{}\nx", "f.json:2: invalid JSON"},
		{"f.json", "[\n\"caf\xe9\"]", "f.json:2: invalid JSON: the text is not UTF-8"},
		{"f.json", "{\"a\": 1,\n\"a\": 2}", `f.json:2: the key "a"`},
	} {
		if _, err := parse(c.file, c.text); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.40q: got %v, want %s", c.text, err, c.want)
		}
	}
}

func TestDigAndPrint(t *testing.T) {
	v := mustParse(t, "{a: {b.c: [x, {d: 0644}]}, flat.name: f, list: [1, two], none: [], nil: ~}")
	for key, want := range map[string]string{
		`a."b.c".1.d`: "0644\n", `a.'b.c'.0`: "x\n", "flat.name": "f\n", "list": "1\ntwo\n", "none": "", "nil": "\n",
		"a": `{"b.c":["x",{"d":"0644"}]}` + "\n",
	} {
		if got, ok := v.Dig(key); !ok || got.Print() != want {
			t.Errorf("%s: got %q, %v; want %q", key, got.Print(), ok, want)
		}
	}
	for _, key := range []string{"", "a.", "a..b", "a.b.c", `a."b.c`, "list.2", "list.-1", "list.0.x"} {
		if _, ok := v.Dig(key); ok {
			t.Errorf("%q was found", key)
		}
	}
}

func TestDeepMerge(t *testing.T) {
	low := mustParse(t, "{a: {x: 1, l: [1, 2]}, b: 1, c: 1}")
	got := DeepMerge(low, mustParse(t, "{a: {y: 2, l: [2, 3]}, b: [2], c: ~, d: 4}"))
	if want := `{"a":{"x":1,"l":[1,2,3],"y":2},"b":[2],"c":1,"d":4}`; string(got.JSON()) != want {
		t.Errorf("got %s, want %s", got.JSON(), want)
	}
	if !low.Equal(mustParse(t, "{c: 1, b: 1, a: {x: 1, l: [1, 2]}}")) {
		t.Errorf("the merge changed its input to %s", low.JSON())
	}
}

func anyValue(depth int) *rapid.Generator[Value] {
	scalars := rapid.OneOf(rapid.Just(Value{}), rapid.Map(rapid.String(), String), rapid.Map(rapid.Bool(), Bool),
		rapid.Map(rapid.StringMatching(`-?[0-9]{1,3}(\.[0-9]0)?`), Number))
	if depth == 0 {
		return scalars
	}
	pair := rapid.Custom(func(t *rapid.T) Pair {
		return Pair{rapid.String().Draw(t, "key"), anyValue(depth-1).Draw(t, "value")}
	})
	return rapid.OneOf(scalars,
		rapid.Map(rapid.SliceOfN(anyValue(depth-1), 0, 4), func(items []Value) Value { return List(items...) }),
		rapid.Map(rapid.SliceOfN(pair, 0, 4), func(pairs []Pair) Value { return Map(pairs...) }))
}

func TestJSONRoundTrip(t *testing.T) {
	values := anyValue(3)
	for seed := range 300 {
		v := values.Example(seed)
		if back, err := ParseJSON("f", v.JSON()); err != nil || !back.Equal(v) || len(Unique([]Value{v, back})) != 1 {
			t.Fatalf("%s came back as %s, %v", v.JSON(), back.JSON(), err)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("a: &a {b: [1, no]}\nc: {<<: *a}\n")
	f.Add(`{"a": [1.10, null, "x"]}`)
	f.Fuzz(func(t *testing.T, text string) {
		for _, file := range []string{"f.yaml", "f.json"} {
			v, err := parse(file, text)
			if err != nil && !strings.HasPrefix(err.Error(), file+":") {
				t.Fatalf("the error names no file: %v", err)
			}
			if _, err := ParseJSON("out", v.JSON()); err != nil && strings.Contains(err.Error(), "invalid JSON") {
				t.Fatalf("%s: %v", v.JSON(), err)
			}
		}
	})
}

func TestNoBreakSpaceBeforeHash(t *testing.T) {
	mustParse(t, "a: see ticket\u00a0#5\n")
	if _, err := parse("f.yaml", "port: 80\u00a0# why\n"); err == nil {
		t.Error("a comment became part of the value")
	}
}
