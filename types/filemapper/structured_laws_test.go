package filemapper

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"cdist/internal/testhost"
	"cdist/types/filemapper/internal/lines"
)

// samples holds files in many layouts. Each names its values a, b and c, so that
// random keys meet them. A comment that says "stays" belongs to no value.
var samples = map[string][]string{
	"json": {
		"", "// stays\n", "{}", "[]\n", `{"a":{"b":[1,2,{"c":null}]},"b":"x","c":[]}`, `[ {"a": 1}, [ ], { } ]`,
		"// stays\n{\n\t\"a\": {\"a\": 1, \"b\": [1, 2,],}, // one\n\t/* stays */\n\n\t\"b\": [\n\t\t1.50, /* two\n */\n\t\t{\n\t\t\t// none\n\t\t}\n\t],\n\t\"c\": 12345678901234567890123 // three\n}\n// stays\n",
		"{ \"a\": 1\n, \"b\": [ 1 // one\n       , 2\n       ]\n, \"c\": { /* none */ }\n}\n",
		"{\"a\": [1, 2,\n  3], \"b\":\n  {\"a\": \"é//\",\n   \"b\": true},\n \"c\": [\n 1,\n 2,\n ],}",
	},
	"yaml": {
		"", "# stays\n", "---\n", "~\n", "{}\n", "- a\n- - 1\n  - 2\n- a: 1\n  # mid\n  b: 2\n  c:\n", "  a: 1\n  b:\n  - x\n",
		"%YAML 1.1\n---\n# stays\na:   # one\n    a: no # two\n\n    b: 'it''s'\n    c: \"x\\\"\n      y\"\n# stays\nb:\n- a: 1\n  b: [1, 2]\n-\n  c: 010\n-\nc: 2024-01-02\n...\n",
		"a: |+ # one\n  x\n  # y\n\n\nb:\n  a: >-\n    é\n\n    y\n  b: long\n    text # two\n  c:\n    below\nc: !!str 1\n",
		"a: {a: , b: [é, {c: 1}], c: {}} # one\nb: [\n  1, # two\n  //x,\n  ]\nc: &unused\n  a: &other [1]\n  b: !!map\n    a: 1\n",
		"a: &x\n  a: 1\nb:\n  <<: *x\n  b: 2\nc: [*x, a: 1]\n",
	},
	"toml": {
		"", "# stays\n", "a = 1\nb = 'x' # one\nc = [1, [2, 3], {a = 1}]\n", "[a]\n[b]\n",
		"# stays\n\n[a] # one\n  a=0x10\n  b.a = 1\n  c = \"\"\"\nx\n\"\"\"\n  b.b.c = 2\n# stays\n[b.a.a]\nc = 1e3\n\n[a.b.c]\na = {}\n[ 'b' . \"b\" ]\n",
		"c = [\n  1, # one\n  [],\n  {a = {b = 1}},\n]\n\n[[a]]\na = 1\n[a.b]\nc = 1\n\n[b]\na = {a.b = 1, c = 1_0, a.c = 2}\n\n# two\n[[a]]\n[[a.c]]\nb = 1\n[[a.c]]\n",
		"a.a = 1\nb.a.a = 1\na.b = [\n]\n[c.a]\na = 1\n[c]\nb = true\n",
	},
}

// trialValues are JSON, and hold the strings that some format would take for something else.
var trialValues = []string{
	`1`, `-2.5`, `1e3`, `true`, `null`, `123456789012345678901234567890`, `{}`, `[]`, `[1, 2]`, `[2]`, `[0, 1, 2]`, `[[1], {"a": []}]`,
	`{"a": 1}`, `{"b": {"c": [{"a": 1}, {}]}, "c": "x"}`, `[{"a": 2}, {"b": {"a": 1}}, {}]`, `{"": 1, "no": 2, "a b": 3, "1": 4, "<<": 5}`,
	`"x"`, `""`, `"no"`, `"1e3"`, `"010"`, `"0o7"`, `"2024-01-02"`, `"1:30"`, `"~"`, `"="`, `"a: b"`, `"a #b"`, `"- a"`, `" x "`, `"a:b"`, `"//x"`,
	`"a\nb\n"`, `"'\"\\"`, `"é😀"`, `"\u0000\u007f\u0085\u2028\ufeff\t\r"`, `"*a"`, `"[a, b]"`,
}

// trial is a row of edits with its result, in the form that testdata/judge.py reads.
type trial struct {
	Before, After string
	Edits         []trialEdit
}

type trialEdit struct {
	Path []string
	// Value is empty for a removal.
	Value string
}

func (e trialEdit) wish() Wish {
	if e.Value == "" {
		return unset(strings.Join(e.Path, "."))
	}
	return set(strings.Join(e.Path, "."), e.Value)
}

func pick[T any](random *rand.Rand, from ...T) T { return from[random.IntN(len(from))] }

func randomEdit(random *rand.Rand) (e trialEdit) {
	for range 1 + random.IntN(3) {
		e.Path = append(e.Path, pick(random, "a", "a", "b", "b", "c", "c", "d", "0", "1", "2"))
	}
	if random.IntN(3) > 0 {
		e.Value = pick(random, trialValues...)
	}
	return e
}

// runTrial makes the random edits that are accepted, and checks that each settles.
func runTrial(t *testing.T, mapper Mapper, random *rand.Rand, before string) trial {
	result := trial{Before: before, Edits: []trialEdit{}}
	document, err := mapper.ParseFile(testPath, []byte(before))
	if err != nil {
		t.Fatalf("%q: %v", before, err)
	}
	for range random.IntN(8) {
		e := randomEdit(random)
		if _, err := document.Apply(e.wish()); err != nil {
			continue
		}
		result.Edits = append(result.Edits, e)
		if change, err := document.Check(e.wish()); err != nil || change.Action != None {
			t.Fatalf("%q: %v does not settle: %v", before, result.Edits, err)
		}
	}
	after, err := mapper.FormatFile(document)
	if result.After = string(after); err != nil {
		t.Fatalf("%q: %v: %v", before, result.Edits, err)
	}
	if len(result.Edits) == 0 && result.After != before || strings.HasPrefix(before, lines.BOM) != strings.HasPrefix(result.After, lines.BOM) ||
		strings.Count(before, "stays") != strings.Count(result.After, "stays") ||
		strings.Contains(before, "\r\n") && strings.Count(result.After, "\n") != strings.Count(result.After, "\r\n") {
		t.Fatalf("%q: %v alters other bytes: %q", before, result.Edits, after)
	}
	return result
}

func TestStructuredEditsAgreeWithPython(t *testing.T) {
	for name, files := range samples {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			mapper, random := openUse(t, name), rand.New(rand.NewPCG(1, 2))
			var trials []trial
			for range 500 {
				content := pick(random, "", "", lines.BOM) + strings.ReplaceAll(pick(random, files...), "\n", pick(random, "\n", "\r\n"))
				if random.IntN(4) == 0 {
					content = strings.TrimRight(content, "\r\n")
				}
				// The second trial edits what the first one wrote.
				first := runTrial(t, mapper, random, content)
				trials = append(trials, first, runTrial(t, mapper, random, first.After))
				checkListing(t, mapper, first.After)
			}
			if changed := slices.DeleteFunc(slices.Clone(trials), func(r trial) bool { return r.Before == r.After }); len(changed) < len(trials)/2 {
				t.Errorf("only %d of %d trials changed their file", len(changed), len(trials))
			}
			judgeTrials(t, name, trials)
		})
	}
}

func judgeTrials(t *testing.T, name string, trials []trial) {
	const python = "/usr/bin/python3"
	if exec.Command(python, "-c", "import tomllib, yaml").Run() != nil {
		testhost.Lack(t, "needs python3 and python3-yaml")
	}
	input, err := json.Marshal(trials)
	testhost.Must(t, err)
	script, err := os.ReadFile("testdata/judge.py")
	testhost.Must(t, err)
	judge := exec.Command(python, "-c", string(script), name)
	judge.Stdin = bytes.NewReader(input)
	if output, err := judge.CombinedOutput(); err != nil {
		t.Errorf("%v:\n%s", err, output)
	}
}

// The rules on defining a TOML table twice are checked here rather than by the library.
func TestTOMLRefusesWhatPythonDoes(t *testing.T) {
	mapper, random := openUse(t, "toml"), rand.New(rand.NewPCG(3, 4))
	var trials []trial
	for range 2000 {
		var content string
		for range 4 {
			key := pick(random, "a", "b", "a.a", "a.b", "'a'.b.a")
			content += fmt.Sprintf(pick(random, "[%s]\n", "[[%s]]\n", "%s = 1\n", "%s = {}\n", "%s = [{}]\n", "c = {a.b = 1, %s = 2}\n"), key)
		}
		if _, err := mapper.ParseFile(testPath, []byte(content)); err == nil {
			trials = append(trials, runTrial(t, mapper, random, content))
		}
	}
	judgeTrials(t, "toml", trials)
}

// checkListing checks that the calls which list a file would not change it.
func checkListing(t *testing.T, mapper Mapper, content string) {
	document, err := mapper.ParseFile(testPath, []byte(content))
	if err != nil {
		return
	}
	entries, _ := document.Entries(nil)
	for _, entry := range entries {
		if change, err := document.Check(wishOf(entry.ID, entry.Properties)); err != nil || change.Action != None {
			t.Fatalf("%q: the listed %v is not met: %v", content, entry, err)
		}
	}
}

func fuzzStructured(f *testing.F, name string) {
	mapper := openUse(f, name)
	for i, content := range samples[name] {
		f.Add(content, "a.b", trialValues[i])
		f.Add(content, "b.0", trialValues[len(trialValues)-1-i])
	}
	f.Fuzz(func(t *testing.T, content, key, value string) {
		if utf8.ValidString(content) {
			checkListing(t, mapper, content)
		}
		for _, w := range []Wish{set(key, value), setString(key, value), unset(key)} {
			after, messages, err := applyAll(mapper, content, w)
			if err != nil {
				continue
			}
			if len(messages) == 0 && after != content {
				t.Fatalf("%v silently gives %q", w, after)
			}
			if again, _, err := applyAll(mapper, after, w); err != nil || again != after {
				t.Fatalf("%v gives %q, and then %q, %v", w, after, again, err)
			}
		}
	})
}

func FuzzJSON(f *testing.F) { fuzzStructured(f, "json") }
func FuzzYAML(f *testing.F) { fuzzStructured(f, "yaml") }
func FuzzTOML(f *testing.F) { fuzzStructured(f, "toml") }

// BenchmarkStructured changes every key of a file, and adds as many.
func BenchmarkStructured(b *testing.B) {
	for _, name := range []string{"json", "toml", "yaml"} {
		for _, count := range []int{10_000, 40_000} {
			b.Run(fmt.Sprint(name, "/", count), func(b *testing.B) {
				mapper := openUse(b, name)
				var first, second []Wish
				for n := range count {
					first = append(first, set(fmt.Sprint("s.k", n), "1"))
					second = append(second, set(fmt.Sprint("s.k", n), "2"), set(fmt.Sprint("t.k", n, ".x"), "2"))
				}
				content, _, err := applyAll(mapper, "", first...)
				for err == nil && b.Loop() {
					_, _, err = applyAll(mapper, content, second...)
				}
				testhost.Must(b, err)
			})
		}
	}
}
