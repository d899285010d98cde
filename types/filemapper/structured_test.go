package filemapper

import (
	"strings"
	"testing"
)

func set(key, value string) Wish       { return wish(key, "value="+value) }
func setString(key, value string) Wish { return wish(key, "string="+value) }
func unset(key string) Wish            { return absent(wish(key)) }

func TestJSON(t *testing.T) {
	runExamples(t, "json", []example{
		{name: "layout", before: "{\n    \"db\": {\"pool\": 5},  // ours\n    \"n\": 1.50 // too\n}\n", wish: set("db.pool", "20"), then: []Wish{set("a.b", "warn")},
			after: "{\n    \"db\": {\"pool\": 20},  // ours\n    \"n\": 1.50, // too\n    \"a\": {\n        \"b\": \"warn\"\n    }\n}\n", says: "updated added"},
		{name: "empty file", wish: set("a.0", "1"), after: "{\n  \"a\": [\n    1\n  ]\n}\n"},
		{name: "empty object", before: "\xef\xbb\xbf{}\r\n", wish: setString("a", "1"), after: "\xef\xbb\xbf{\r\n  \"a\": \"1\"\r\n}\r\n"},
		{name: "compact", before: `{"a":1}`, wish: set("b", "[1, 2]"), after: `{"a":1,"b":[1,2]}`},
		{name: "escapes", before: `{"a": 1}`, wish: set(`x\.y\\.\0`, "<&>"), after: `{"a": 1, "x.y\\": {"0": "<&>"}}`},
		{name: "equal", before: `{"a": {"x": 1.50, "y": "\u00e9"}}`, wish: set("a", `{"y": "é", "x": 15e-1}`), after: unchanged},
		{name: "big numbers", before: `[12345678901234567890123, 1e999]`, wish: set("0", "12345678901234567890124"), after: `[12345678901234567890124, 1e999]`},
		{name: "a float is no integer", before: `[1.0]`, wish: set("0", "1"), after: `[1]`},
		{name: "remove last", before: "{\n\t\"a\": 1, // a\n\t\"b\": 2 // b\n}", wish: unset("b"), after: "{\n\t\"a\": 1 // a\n}"},
		{name: "remove within a line", before: `{"a": 1, "b": 2, "c": 3}`, wish: unset("a"), then: []Wish{unset("c")}, after: `{"b": 2}`},
		{name: "remove all", before: "{\n \"a\": 1\n}\n", wish: unset("a"), after: "{}\n"},
		{name: "trailing comma", before: "[\n 1,\n]", wish: set("1", "2"), after: "[\n 1,\n 2,\n]"},
		{name: "items keep comments", before: "{\"a\": [\n 1, // one\n 3 // three\n]}", wish: set("a", "[1,2,3]"), after: "{\"a\": [\n 1, // one\n 2,\n 3 // three\n]}"},
		{name: "absent below a scalar", before: `{"a": 1}`, wish: unset("a.b"), after: unchanged},
		{name: "broken", before: "{\"a\": 1,\n\"b\"}\n", wish: set("a", "2"), refused: "f:2: the file is not valid JSON"},
		{name: "broken in a password", before: `{"a": "wal\qnut"}`, wish: set("a", "2"), refused: "not valid JSON: invalid literal; repair it"},
		{name: "repeated", before: "{\"a\": 1,\n\"\\u0061\": 2}", wish: set("a", "2"), refused: `f:2: the key "a" is repeated`},
		{name: "several documents", before: "{}\n{}\n", wish: set("a", "2"), refused: "f:2:"},
		{name: "below a scalar", before: "{\n\"a\": 1}", wish: set("a.b", "2"), refused: "f:2: cannot change a.b"},
		{name: "gap", before: "[1]", wish: set("2", "2"), refused: "1 adds one"},
		{name: "shifting removal", before: "[1, 2]", wish: unset("0"), refused: "would take its place"},
		{name: "empty part", wish: set("a..b", "1"), refused: "empty part"},
		{name: "stray backslash", wish: set(`a\b`, "1"), refused: "escapes nothing"},
		{name: "no value", wish: wish("a"), refused: "--value or --string is required"},
		{name: "two values", wish: wish("a", "value=1", "string=1"), refused: "exclude each other"},
		{name: "Latin-1 value", wish: set("a", "M\xfcller"), refused: "UTF-8"},
	})
}

func TestYAML(t *testing.T) {
	const shared = "base: &b\n  x: 1\ncopy: *b\nmore:\n  <<: *b\n  own: 1\n"
	examples := []example{
		{name: "layout", before: "log:\r\n    level:   info  # ours\r\n\r\n\r\nc:\r\n    a: 'x'\r\n", wish: set("log.level", "warn"), then: []Wish{set("c.a", "z"), set("c.d.e", "3")},
			after: "log:\r\n    level:   warn  # ours\r\n\r\n\r\nc:\r\n    a: 'z'\r\n    d:\r\n        e: 3\r\n"},
		{name: "empty file", wish: set("a.0.b", "1"), then: []Wish{set("a.0.c", "[]")}, after: "a:\n  - b: 1\n    c: []\n"},
		{name: "only comments", before: "---\n# all defaults", wish: set("a", "1"), after: "---\n# all defaults\na: 1\n"},
		{name: "empty parent", before: "a: # later\nb: ~\n", wish: set("a.x", "1"), then: []Wish{set("b.x", "2")}, after: "a: # later\n  x: 1\nb:\n  x: 2\n"},
		{name: "lists copy their depth", before: "a:\n- 1\n", wish: set("a.1", "2"), then: []Wish{set("b", "[1]")}, after: "a:\n- 1\n- 2\nb:\n- 1\n"},
		{name: "block scalar", before: "a: | # why\n  x\n  # y\nb: 1\n", wish: set("a", "one\ntwo"), after: "a: \"one\\ntwo\" # why\nb: 1\n"},
		{name: "first key of an item", before: "- a: 1\n  b: 2\n", wish: unset("0.a"), after: "- b: 2\n"},
		{name: "last key", before: "a: # c\n  b: 1\nz: 1\n", wish: unset("a.b"), after: "a: {} # c\nz: 1\n"},
		{name: "flow", before: "é: {ü: 1, b: [x]}\n", wish: set("é.b.1", "a, b"), after: "é: {ü: 1, b: [x, \"a, b\"]}\n"},
		{name: "exponent", wish: set("on", "1e3"), after: "\"on\": 1.0e+3\n"},
		{name: "plain strings", before: "a: 10.0.0.1\nb: 512M\n", wish: set("a", "10.0.0.1"), then: []Wish{set("b", "512M")}, after: unchanged},
		{name: "beside aliases", before: shared, wish: set("more.own", "2"), then: []Wish{set("more.x", "1"), set("copy.x", "1")}, after: strings.Replace(shared, "own: 1", "own: 2", 1)},
		{name: "version 1.2", before: "%YAML 1.2\n---\na: 1\n", wish: set("a", "2"), after: "%YAML 1.2\n---\na: 2\n"},
		{name: "open block scalar", before: "a: |\n  x", wish: set("b", "1"), refused: "end the file with a newline"},
		{name: "anchor", before: shared, wish: set("base.x", "2"), refused: "f:1: cannot change base.x: an alias repeats"},
		{name: "alias", before: shared, wish: set("copy.x", "2"), refused: "f:3: cannot change copy.x: this is an alias"},
		{name: "merged", before: shared, wish: unset("more.x"), refused: "f:5: cannot change more.x: this merge key"},
		{name: "override", before: shared + "  x: 2\n", wish: unset("more.x"), refused: "f:5: cannot change more.x: this merge key"},
		{name: "repeated", before: "a: 1\n'a': 2\n", wish: set("a", "1"), refused: `f:2: the key "a" is repeated`},
		{name: "several documents", before: "a: 1\n---\na: 2\n", wish: set("a", "1"), refused: "f:2: a second document"},
		{name: "broken", before: "a: 1\nb: c: d\n", wish: set("a", "1"), refused: "f:2: the file is not valid YAML"},
		{name: "tab", before: "a:\n\tb: 1\n", wish: set("a", "1"), refused: "indented with a tab"},
		{name: "no-break space", before: "a:\u00a01\nb: 1\n", wish: set("a", "1"), refused: "no-break space"},
		{name: "Latin-1", before: "a: 1\n# M\xfcller\n", wish: set("a", "1"), refused: "f:2: the file is not in UTF-8"},
		{name: "control character", before: "a: 1\n\x01\n", wish: set("a", "1"), refused: "f:2: the file is not valid YAML"},
	}
	for _, word := range strings.Fields("no On y null ~ 1e3 010 0x1F 1_000 22:22 2024-01-02 .inf 1.0") {
		examples = append(examples, example{name: word, before: "a: " + word + "\n", wish: setString("a", word), after: `a: "` + word + "\"\n"})
	}
	runExamples(t, "yaml", examples)
}

func TestTOML(t *testing.T) {
	runExamples(t, "toml", []example{
		{name: "layout", before: "[a]\n  x=1 # ours\n\n[b]\nx = 1\n", wish: set("a.x", "2"), then: []Wish{setString("a.y", "7")}, after: "[a]\n  x=2 # ours\n  y=\"7\"\n\n[b]\nx = 1\n"},
		{name: "empty file", wish: set("a.b.c", "1"), then: []Wish{set("s.0.n", "x")}, after: "[a.b]\nc = 1\n\n[[s]]\nn = \"x\"\n"},
		{name: "first root key", before: "# file\n\n# a\n[a]\n", wish: set("x", "1"), after: "# file\n\nx = 1\n\n# a\n[a]\n"},
		{name: "dotted", before: "a.b = 1\nz = 1\n", wish: set(`a.c\.d`, "2"), after: "a.b = 1\na.\"c.d\" = 2\nz = 1\n"},
		{name: "implied table", before: "[a.b]\nx = 1", wish: set("a.y", "2"), after: "[a.b]\nx = 1\n\n[a]\ny = 2\n"},
		{name: "list of tables", before: "[[s]]\nn = 1\n\n[z]\n", wish: set("s.1.n", "2"), then: []Wish{set("s.0.t.k", "3")}, after: "[[s]]\nn = 1\n\n[s.t]\nk = 3\n\n[[s]]\nn = 2\n\n[z]\n"},
		{name: "remove a table", before: "x = 1\r\n\r\n[a]\r\ny = 1\r\n\r\n[b]\r\n", wish: unset("a"), after: "x = 1\r\n\r\n[b]\r\n"},
		{name: "other spellings", before: "a = [0x10, 1_000, +1.50, 'x']\n", wish: set("a", `[16, 1000, 1.5, "x"]`), after: unchanged},
		{name: "a date is no string", before: "a = 2024-01-02\n", wish: set("a", "2024-01-02"), after: "a = \"2024-01-02\"\n"},
		{name: "null", wish: set("a", "[null]"), refused: "TOML has no null"},
		{name: "big number", wish: set("a", "9223372036854775808"), refused: "64 bits"},
		{name: "repeated key", before: "a = 1\na = 2\n", wish: set("a", "1"), refused: "f:2: the file is not valid TOML"},
		{name: "repeated table", before: "[a]\n\n[a]\n", wish: set("a", "1"), refused: "f:3: the file is not valid TOML"},
		{name: "broken", before: "a = 1\nb\n", wish: set("a", "1"), refused: "f:2: the file is not valid TOML"},
	})
}
