package hiera

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"cdist/internal/value"
)

type files map[string]string

// threeLevels reads a.yaml, b.yaml and c.yaml, the winning one first.
const threeLevels = "version: 5\nhierarchy: [{name: all, paths: [a.yaml, b.yaml, c.yaml]}]"

// fixture has its environment layer in its root, its global one in home/ and its modules in modules/.
type fixture struct {
	root  string
	store *Store
	host  Host
}

func newFixture(t testing.TB, content files) *fixture {
	t.Helper()
	root := filepath.Join(t.TempDir(), "site [1]")
	for name, text := range content {
		path := filepath.Join(root, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	store := NewStore(Layout{
		Global: filepath.Join(root, "home"), Environment: []string{root},
		Module: func(name string) (string, bool) { return filepath.Join(root, "modules", name), true },
		CheckFunction: func(name string) error {
			if name != "vault" {
				return errors.New("unknown function")
			}
			return nil
		},
	})
	facts := yamlValue(t, `{os: {family: Debian}, roles: [web, db], nic: {"eth0.1": up}, trusted: {certname: forged}, tags: [forged]}`)
	return &fixture{root, store, Host{Name: "web1.example.org", Tags: []string{"eu", "prod"}, Facts: facts}}
}

func yamlValue(t testing.TB, text string) value.Value {
	t.Helper()
	v, err := value.ParseYAML("facts", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return v
}

// get returns the value as JSON, "absent", or "error: " and a message with short paths.
func (f *fixture) get(key string, merge Merge) string {
	segments, _ := value.SplitKey(key)
	result, err := f.store.Lookup(f.host, Query{Key: segments, Merge: merge})
	switch {
	case err != nil:
		return "error: " + strings.ReplaceAll(err.Error(), f.root+"/", "")
	case !result.Found:
		return "absent"
	}
	return string(result.Value.JSON())
}

// want takes the start of an error for the whole.
func (f *fixture) want(t *testing.T, key string, merge Merge, want string) {
	t.Helper()
	if got := f.get(key, merge); got != want && (!strings.HasPrefix(want, "error: ") || !strings.HasPrefix(got, want)) {
		t.Errorf("%s %v:\n got %s\nwant %s", key, merge, got, want)
	}
}

func TestMerges(t *testing.T) {
	first, unique, hash, deep := Merge{Strategy: First}, Merge{Strategy: Unique}, Merge{Strategy: Hash}, Merge{Strategy: Deep}
	knockout := Merge{Strategy: Deep, KnockoutPrefix: "--"}
	for _, c := range []struct {
		merge         Merge
		a, b, c, want string
	}{
		{first, "0644", "1", "2", `"0644"`},
		{first, "~", "1", "2", "null"},
		{unique, "[a, [b, [c]]]", "d", "[a, e]", `["a","b","c","d","e"]`},
		{unique, "a", "{b: 1}", "~", "error: data/b.yaml:1:"},
		{hash, "{b: {x: 2}, c: 3}", "{a: 1, b: {y: 1}}", "{}", `{"a":1,"b":{"x":2},"c":3}`},
		{hash, "{}", "{}", "[1]", "error: data/c.yaml:1:"},
		{deep, "{l: [c, a], n: ~, m: {z: 1}, t: [x], new: 1}", "{l: [a, b], n: 1, m: {y: 1}, t: x}", "{old: 1}",
			`{"old":1,"l":["a","b","c"],"n":1,"m":{"y":1,"z":1},"t":["x"],"new":1}`},
		{deep, "['--a']", "[a]", "[]", `["a","--a"]`},
		{knockout, "{l: ['--a', c], s: '--', '--k': ~, e: ['--'], new: ['--q', r]}", "{l: [b], s: low, k: 1, e: [1]}", "{l: [a]}",
			`{"l":["b","c"],"s":"","e":[],"new":["r"]}`},
		{Merge{Strategy: Deep, SortMergedArrays: true}, "[10, b, 9]", "[2]", "[a]", `[2,9,10,"a","b"]`},
		{Merge{Strategy: Deep, MergeHashArrays: true}, "[{a: 1}, {b: 2}, {c: 3}]", "[{x: 1}, {b: 1}]", "~", `[{"x":1,"a":1},{"b":2},{"c":3}]`},
	} {
		newFixture(t, files{"hiera.yaml": threeLevels, "data/a.yaml": "k: " + c.a, "data/b.yaml": "k: " + c.b, "data/c.yaml": "k: " + c.c}).
			want(t, "k", c.merge, c.want)
	}
}

func TestLookupOptions(t *testing.T) {
	keys := "p1: %[1]s\np2: %[1]s\nother: %[1]s\nm: {%[1]s: [%[1]s]}\n"
	f := newFixture(t, files{
		"hiera.yaml": threeLevels,
		"data/a.yaml": "lookup_options:\n  p2: {merge: first}\n  other: {convert_to: Array}\n  bad: {merge: depp}\n  typo: {merg: deep}\n" +
			fmt.Sprintf(keys, "a"),
		"data/b.yaml": "lookup_options: {'^p\\d': {merge: unique}, other: {merge: unique}, m: {merge: {strategy: deep, sort_merged_arrays: true}}}\n" +
			fmt.Sprintf(keys, "b"),
	})
	for key, want := range map[string]string{
		"p1": `["a","b"]`, "p2": `"a"`, "other": `["a"]`, "m.b.0": `"b"`, "m.c": "absent",
		"bad": "error: data/a.yaml:4: unknown merge strategy", "typo": `error: data/a.yaml:5: unsupported key "merg"`,
		"lookup_options": "error: lookup_options is reserved",
	} {
		f.want(t, key, Merge{}, want)
	}
	f.want(t, "p1", Merge{Strategy: First}, `"a"`)
	f.want(t, "m.b", Merge{Strategy: First}, "absent")
}

func TestInterpolation(t *testing.T) {
	for text, want := range map[string]string{
		`"%{facts.os.family} %{::os.family} %{ OS.family } %{scope('os.family')} %{::osfamily}"`: `"Debian Debian Debian Debian Debian"`,
		`"%{trusted.certname} %{trusted.hostname} %{trusted.domain} %{tags.0} %{environment}"`:   `"web1.example.org web1 example.org eu production"`,
		`"%{facts.nic.'eth0.1'} %{facts.roles.1} <%{facts.nope}%{}%{::}> 5% %{open"`:             `"up db <> 5% %{open"`,
		`"%{lookup('mode')} %{hiera(\"list.1\")} %{lookup('\"a.b\"')} %{literal('%')}{x}"`:       `"0644 y dotted %{x}"`,

		`{"%{os.family}": ["%{alias('list')}"]}`: `{"Debian":[["x","y"]]}`,
		`"%{lookup('escaped')}"`:                 `"%{os.family}"`,
		`"a %{alias('list')}"`:                   "error: data/a.yaml:2: %{alias(...)} must be the whole",
		`"a %{lookup('list')}"`:                  `error: data/a.yaml:2: "list" is a list`,
		`"%{facts.os}"`:                          "error: data/a.yaml:2: %{facts.os} is a map",
		`"%{lookup('nope')}"`:                    "error: data/a.yaml:2: %{lookup('nope')}: no value",
		`"%{lookup(mode)}"`:                      "error: data/a.yaml:2: malformed",
		`"%{run('x')}"`:                          "error: data/a.yaml:2: unknown function",
		`"%{lookup('back')}"`:                    "error: data/b.yaml:1: interpolation loop: k -> back -> k",
	} {
		newFixture(t, files{
			"hiera.yaml": threeLevels, "data/a.yaml": "---\nk: " + text,
			"data/b.yaml": "back: \"%{alias('k')}\"\nmode: 0644\nlist: [x, y]\na.b: dotted\nescaped: \"%{literal('%')}{os.family}\"",
		}).want(t, "k", Merge{}, want)
	}
}

func TestInterpolationIsBounded(t *testing.T) {
	data := "text0: xxxxxxxx\nlist0: [x]\nchain0: x\n"
	for i := 1; i <= 150; i++ {
		data += fmt.Sprintf("text%[1]d: \"%%{lookup('text%[2]d')}%%{lookup('text%[2]d')}\"\n"+
			"list%[1]d: [\"%%{alias('list%[2]d')}\", \"%%{alias('list%[2]d')}\"]\nchain%[1]d: \"%%{alias('chain%[2]d')}\"\n", i, i-1)
	}
	f := newFixture(t, files{"hiera.yaml": "", "data/common.yaml": data})
	for key, want := range map[string]string{"text60": "larger than 64 MiB", "list60": "larger than 64 MiB", "chain150": "more than 100 keys"} {
		if got := f.get(key, Merge{}); !strings.HasPrefix(got, "error: data/common.yaml:") || !strings.Contains(got, want) {
			t.Errorf("%s: got %.200s", key, got)
		}
	}
}

func TestFactsStayText(t *testing.T) {
	f := newFixture(t, files{"hiera.yaml": "", "data/common.yaml": "secret: s\na: \"%{facts.x}\"\nb: \"%{lookup('a')}\"\nc: \"%{alias('a')}\""})
	f.host.Facts = yamlValue(t, `x: "%{lookup('secret')}"`)
	for _, key := range []string{"a", "b", "c"} {
		f.want(t, key, Merge{}, `"%{lookup('secret')}"`)
	}
}

func TestLayers(t *testing.T) {
	f := newFixture(t, files{
		"home/hiera.yaml": "version: 5", "home/data/common.yaml": "app::list: global",
		"hiera.yaml": "version: 5", "data/common.yaml": "app::list: environment",
		"modules/app/hiera.yaml":         "version: 5\ndefault_hierarchy: [{name: d, path: defaults.yaml}]",
		"modules/app/data/common.yaml":   "lookup_options: {app::list: {merge: unique}}\napp::list: module\nforeign: 1\nother::key: 1",
		"modules/app/data/defaults.yaml": "app::list: default\napp::rest: default",
	})
	for key, want := range map[string]string{
		"app::list": `["global","environment","module"]`, "app::rest": `"default"`, "foreign": "absent", "other::key": "absent",
	} {
		f.want(t, key, Merge{}, want)
	}
}

func TestFunctionBackends(t *testing.T) {
	f := newFixture(t, files{
		"hiera.yaml": `version: 5
hierarchy:
  - {name: keys, lookup_key: vault, uri: "v://%{trusted.hostname}", options: {family: "%{os.family}"}}
  - {name: all, data_hash: vault, paths: [gone, here]}`,
		"data/here": "",
	})
	calls := map[string]int{}
	f.host.Call = func(_ string, args []string, stdin []byte) ([]byte, error) {
		calls[filepath.Base(args[0])]++
		if args[0] == "broken" {
			return nil, errors.New("sealed")
		}
		return []byte(map[string]string{
			"password": "a: #b %{os.family}\n", "blank": "\n", "options": string(stdin), "here": "port: 080\npassword: low",
		}[filepath.Base(args[0])]), nil
	}
	for range 2 {
		for key, want := range map[string]string{
			"password": `"a: #b %{os.family}"`, "blank": `""`, "port": `"080"`, "nope": "absent",
			"options": `{"family":"Debian","uri":"v://web1"}`, "broken": `error: hiera.yaml:3: level "keys": sealed`,
		} {
			f.want(t, key, Merge{}, want)
		}
	}
	if calls["here"] != 1 || calls["password"] != 1 || calls["gone"] != 0 {
		t.Errorf("calls: %v", calls)
	}
}

func TestExplain(t *testing.T) {
	f := newFixture(t, files{"hiera.yaml": threeLevels, "data/b.yaml": "x: 1", "data/c.yaml": "\nk: \"%{lookup('x')}\""})
	f.want(t, "k", Merge{}, `"1"`)
	var account bytes.Buffer
	result, err := f.store.Lookup(f.host, Query{Key: []string{"k"}, Explain: &account})
	want := `Searching for "k", merge first
  environment layer, hiera.yaml
    level "all"
      data/a.yaml: no such file
      data/b.yaml: no such key
      data/c.yaml:2: found "%{lookup('x')}"
        %{lookup('x')} comes from data/b.yaml:1
`
	if got := strings.ReplaceAll(account.String(), f.root+"/", ""); err != nil || got != want || result.Origin != f.root+"/data/c.yaml:2" {
		t.Errorf("got %v, %s and\n%s", err, result.Origin, got)
	}
}

func TestFilesAreReadOnceAndHostsStayApart(t *testing.T) {
	f := newFixture(t, files{"hiera.yaml": "", "data/common.yaml": `k: "%{clientcert} %{os.family}"`})
	if err := errors.Join(f.store.Check(), os.RemoveAll(f.root)); err != nil {
		t.Fatal(err)
	}
	var wg sync.WaitGroup
	for i := range maxViews + 10 {
		other := *f
		other.host.Name = fmt.Sprint("h", i)
		wg.Go(func() { other.want(t, "k", Merge{}, `"`+other.host.Name+` Debian"`) })
	}
	wg.Wait()
	f.want(t, "k", Merge{}, `"web1.example.org Debian"`)
	f.host.Facts = yamlValue(t, "os: {family: Suse}")
	f.want(t, "k", Merge{}, `"web1.example.org Suse"`)
}
