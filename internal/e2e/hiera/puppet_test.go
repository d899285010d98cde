// Package hiera holds cdist lookup against puppet lookup, on a throw-away host.
package hiera

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"cdist/internal/e2e"
	"cdist/internal/testhost"
)

var generated = flag.Int("generated", 300, "how many generated keys Puppet judges")

// site is a Puppet environment and a conf dir at once.
type site struct {
	*e2e.Site
	keys []string
}

func newSite(t *testing.T, hierarchy ...string) *site {
	testhost.Need(t, "puppet")
	t.Parallel()
	s := &site{Site: e2e.Inside(t, testhost.NewLab(t).Debian(testhost.HostOptions{}))}
	s.Write("hiera.yaml", append([]string{"version: 5", "hierarchy:", "- {name: all, path: all.yaml}"}, hierarchy...)...)
	s.Write("facts.json", `{"role": "web", "blank": "", "roles": ["db", "web"]}`)
	s.Sh("mkdir -p /site/facts.d /tmp/puppet/envs; cp /site/facts.json /site/facts.d; ln -s /site /tmp/puppet/envs/production")
	return s
}

// compare asks for all keys through one, since Puppet starts slowly.
func (s *site) compare(describe func(i int) string) {
	all := []string{"all:"}
	for _, key := range s.keys {
		all = append(all, fmt.Sprintf(`  %s: "%%{alias('%[1]s')}"`, key))
	}
	s.Write("data/all.yaml", all...)
	var ours, theirs map[string]any
	// With these facts and no others, Puppet runs no Facter.
	e2e.Must(s.T, json.Unmarshal([]byte(s.Sh(`puppet lookup all --render-as json --node web1 --facts /site/facts.json --facts_terminus memory \
		--environmentpath /tmp/puppet/envs --confdir /tmp/puppet --vardir /tmp/puppet --codedir /tmp/puppet`)), &theirs))
	e2e.Must(s.T, json.Unmarshal([]byte(s.Cdist("lookup", "all", "-c", s.Dir, "--host", s.Name).Exits(0).Stdout.String()), &ours))
	for i, key := range s.keys {
		if their, ok := theirs[key]; !ok || !reflect.DeepEqual(ours[key], their) {
			s.T.Errorf("%s\n  cdist %#v\n puppet %#v", describe(i), ours[key], their)
		}
	}
}

func TestLocations(t *testing.T) {
	locators := []string{
		`path: "%{facts.nope}/a.yaml"`, `path: "%{facts.blank}/a.yaml"`, `path: "a/%{facts.nope}/z.yaml"`, `path: "a%{facts.nope}.yaml"`,
		`path: "%{facts.role}/a.yaml"`, `paths: ["%{facts.nope}.yaml", b.yaml]`, `glob: "%{facts.nope}/a*.yaml"`, `glob: "a%{facts.nope}/*.yaml"`,
		`mapped_paths: [facts.roles, r, "%{r}/a.yaml"]`, `mapped_paths: [facts.role, r, "%{r}/a.yaml"]`, `mapped_paths: [facts.blank, r, "a%{r}.yaml"]`,
		`glob: "*.yaml"`, `glob: "*/*.yaml"`, `glob: "**/*.yaml"`, `glob: "**/a.yaml"`, `glob: "**/{z,a}.yaml"`, `glob: "{web,a,db}/*"`, `glob: "*/{z,a}.yaml"`,
		`glob: "**/*"`, `glob: "a/**/**/*.yaml"`, `glob: "[!a]*.yaml"`, `glob: ".*.yaml"`, `globs: ["b*", "?.yaml"]`, `glob: "**.yaml"`,
		`glob: "{web/{z,a},b}.yaml"`, `glob: "{z,a}*.yaml"`, `glob: "**/{web,a}/*.yaml"`, `glob: "{web,a}/**/{z,a}.yaml"`,
	}
	var levels []string
	for i, locator := range locators {
		levels = append(levels, fmt.Sprintf("- {name: l%d, datadir: d%[1]d, %s}", i, locator))
	}
	s := newSite(t, append(levels, `- {name: lifted, datadir: "%{facts.nope}/d2", path: a.yaml}`, "- {name: last, path: last.yaml}")...)
	last := []string{`lookup_options: {"^k": {merge: unique}}`}
	for i := range locators {
		key := fmt.Sprint("k", i)
		s.keys, last = append(s.keys, key), append(last, key+": last")
		for name := range strings.FieldsSeq("a a-b a/z a/a a/m/a a-b/a a.b/z b B 10 9 z é .hidden .git/a web/a web/z db/a") {
			s.Write(fmt.Sprintf("d%d/%s.yaml", i, name), fmt.Sprintf("%s: %q", key, name))
		}
	}
	s.Write("data/last.yaml", last...)
	s.compare(func(i int) string { return locators[i] })
}

// merged is a key's merge, and its values from the winning level down; "" is none.
type merged struct {
	merge  string
	values [4]string
}

func TestMerges(t *testing.T) {
	s := newSite(t, "- {name: one, path: 0.yaml}", "- {name: two, paths: [1.yaml, 2.yaml]}", "- {name: three, path: 3.yaml}")
	cases := []merged{
		{"hash", [4]string{"", "80"}}, {"hash", [4]string{"[a, b]"}}, {"hash", [4]string{"~"}}, {"unique", [4]string{"{a: 1}"}},
		{"deep", [4]string{"{a: 1}", "text", "", "{b: 2}"}}, {"deep", [4]string{"{}", "text"}}, {"deep", [4]string{"{l: [b, b]}", "{m: 1}"}},
		{"{strategy: deep, sort_merged_arrays: true}", [4]string{"{l: [b, a], m: [z]}", "{m: [y], n: [d, c]}"}},
		{"{strategy: deep, knockout_prefix: '--'}", [4]string{"['--a', c]", "", "", "[a, b]"}},
		{"first", [4]string{`"%{facts.role} %{::role} <%{facts.nope}> %{facts.roles.1} %{literal('%')} 5% %{}"`}},
		{"deep", [4]string{"\n  <<: {a: 1, b: 2} # c\n  b: 3\n  t: |\n    x\n    y\n  f: >-\n    x\n    y", "\r\n  l:\r\n  - 'it''s'\r\n  -   \"\\t\"\r"}},
	}
	for seed := range *generated {
		cases = append(cases, generate(rand.New(rand.NewPCG(uint64(seed), 1))))
	}
	options := []string{"lookup_options:"}
	var files [4][]string
	for i, c := range cases {
		key := fmt.Sprint("k", i)
		s.keys, options = append(s.keys, key), append(options, fmt.Sprintf("  %s: {merge: %s}", key, c.merge))
		for level, value := range c.values {
			if value != "" {
				files[level] = append(files[level], key+": "+value)
			}
		}
	}
	files[3] = append(files[3], options...)
	for level, lines := range files {
		s.Write(fmt.Sprintf("data/%d.yaml", level), lines...)
	}
	s.compare(func(i int) string { return fmt.Sprintf("%q", cases[i]) })
}

// generate gives values that Puppet can merge, since one error would end its whole answer.
func generate(random *rand.Rand) merged {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	scalar := func() string { return pick("a", "b", "c", "1", "'2'", "true", "false", "''") }
	list := func(item func() string) string {
		var items []string
		for range random.IntN(4) {
			items = append(items, item())
		}
		return "[" + strings.Join(items, ", ") + "]"
	}
	mapOf := func(member func() string) string {
		var pairs []string
		for _, i := range random.Perm(3)[:random.IntN(4)] {
			pairs = append(pairs, fmt.Sprintf("m%d: %s", i, member()))
		}
		return "{" + strings.Join(pairs, ", ") + "}"
	}
	flat := func() string { return pick(scalar(), list(scalar)) }
	shallow := func() string { return pick("~", flat(), flat(), mapOf(flat)) }
	anything := func() string { return pick(shallow(), mapOf(shallow), mapOf(shallow)) }
	words := func() string { return list(func() string { return pick("a", "b", "c", "B") }) }
	kinds := []struct {
		merge string
		value func() string
	}{
		{"first", anything}, {"unique", flat}, {"hash", func() string { return mapOf(shallow) }}, {"deep", anything}, {"deep", anything},
		{"{strategy: deep, sort_merged_arrays: true}", func() string { return mapOf(words) }},
		{"{strategy: deep, merge_hash_arrays: true}", func() string { return list(func() string { return mapOf(flat) }) }},
	}
	kind := kinds[random.IntN(len(kinds))]
	c := merged{merge: kind.merge}
	for _, level := range random.Perm(len(c.values))[:1+random.IntN(len(c.values))] {
		c.values[level] = kind.value()
	}
	if c.merge == "unique" && c.values[0]+c.values[3] == "" {
		// Puppet would keep the repeats of a lone list in a level with several paths.
		c.values[3] = "[]"
	}
	return c
}
