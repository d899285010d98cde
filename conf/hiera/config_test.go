package hiera

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"cdist/internal/value"
)

func oneLevel(settings string) string {
	return "version: 5\nhierarchy:\n  - {name: l, " + settings + "}\n"
}

func TestLocations(t *testing.T) {
	content := files{"other/x.json": "\ufeff{\"k\": \"json\"}\r\n", "data/empty.yaml": ""}
	for _, name := range []string{"eu", "prod", "web", "db", "Debian", "g/b", "g/a", "g/.hidden", "g/deep/er/c", "web1.example.org"} {
		content["data/"+name+".yaml"] = "k: " + name
	}
	for settings, want := range map[string]string{
		`path: "%{trusted.certname}.yaml"`:                                 `["web1.example.org"]`,
		`paths: [empty.yaml, "%{nope}", "%{nope}/db.yaml", no/x, eu.yaml]`: `["eu"]`,
		`mapped_paths: [tags, tag, "%{tag}.yaml"]`:                         `["eu","prod"]`,
		`mapped_paths: [facts.roles, role, "%{role}.yaml"]`:                `["web","db"]`,
		`mapped_paths: ["::os.family", f, "%{f}.yaml"]`:                    `["Debian"]`,
		`mapped_paths: [os, entry, "%{entry.1}.yaml"]`:                     `["Debian"]`,
		`mapped_paths: [nope, n, eu.yaml]`:                                 "absent",
		`glob: "g/*"`:                                                      `["g/a","g/b"]`,
		`glob: "g/**/*.yaml"`:                                              `["g/a","g/b","g/deep/er/c"]`,
		`globs: ["{web,{db,eu}}.yaml", "g/[!a].yaml", "none/*"]`:           `["web","db","eu","g/b"]`,
		`datadir: other, data_hash: json_data, path: x.json`:               `["json"]`,
		`data_hash: json_data, path: ../other/x.json`:                      `["json"]`,
		`datadir: "data/%{nope}", path: "%{facts.os.family}.yaml"`:         `["Debian"]`,
	} {
		content["hiera.yaml"] = oneLevel(settings)
		newFixture(t, content).want(t, "k", Merge{Strategy: Unique}, want)
	}
}

func TestFactsStayInTheirDirectory(t *testing.T) {
	const refused = "error: hiera.yaml:3: the level"
	for _, c := range []struct{ settings, fact, want string }{
		{`path: "roles/%{x}.yaml"`, "web/front", `"front"`},
		{`path: "roles/%{x}.yaml"`, "../private", refused},
		{`path: "%{x}.yaml"`, "../outside", refused},
		{`path: "%{x}%{x}/outside.yaml"`, ".", refused},
		{`datadir: "%{x}", path: outside.yaml`, "..", refused},
		{`mapped_paths: [x, i, "%{i}.yaml"]`, "../outside", refused},
		{`glob: "%{x}/*.yaml"`, "..", refused},
		{`path: "%{x}.yaml"`, "a\x00", refused},
		{`path: "%{x}.yaml"`, strings.Repeat("a", 5000), "absent"},
		{`glob: "%{x}.yaml"`, "*", "absent"},
		{`glob: "%{x}/outside.yaml"`, "{..,}", "absent"},
	} {
		f := newFixture(t, files{
			"hiera.yaml": oneLevel(c.settings), "outside.yaml": "k: outside", "data/private.yaml": "k: private", "data/roles/web/front.yaml": "k: front",
		})
		f.host.Facts = value.Map(value.Pair{Key: "x", Value: value.String(c.fact)})
		f.want(t, "k", Merge{}, c.want)
	}
}

func TestNoFactReachesAFileOutside(t *testing.T) {
	f := newFixture(t, files{
		"hiera.yaml": oneLevel(`path: "%{x}.yaml"`) + `  - {name: g, globs: ["%{x}.yaml", "%{x}/*.yaml"]}`, "o.yaml": "k: outside", "data/d/i.yaml": "",
	})
	facts := rapid.SliceOfN(rapid.SampledFrom([]string{".", "..", "/", "o", "d", "*", "{", "}", ",", `\`, f.root}), 0, 6)
	for seed := range 500 {
		fact := strings.Join(facts.Example(seed), "")
		f.host.Facts = value.Map(value.Pair{Key: "x", Value: value.String(fact)})
		if got := f.get("k", Merge{}); got != "absent" && !strings.Contains(got, "which is no file under") {
			t.Fatalf("%q gave %s", fact, got)
		}
	}
}

func TestCheckNamesFileAndLine(t *testing.T) {
	for config, want := range map[string]string{
		":backends: [yaml]":                         `hiera.yaml:1: "version: 5" is missing`,
		"---\nversion: 4":                           "hiera.yaml:2: version 4",
		"version: 5\nbackends: []":                  `hiera.yaml:2: unsupported key "backends"`,
		"version: 5\nhierarchy: [":                  "hiera.yaml:2: invalid YAML",
		"version: 5\nhierarchy: {name: a}":          "hiera.yaml:2: a hierarchy must be a list",
		"version: 5\nhierarchy: [common]":           "hiera.yaml:2: a level must be a map",
		"version: 5\nhierarchy: [{path: a}]":        "hiera.yaml:2: the level needs a name",
		"version: 5\ndefaults: {path: a}":           `hiera.yaml:2: unsupported key "path"`,
		"version: 5\ndefault_hierarchy: []":         "hiera.yaml:2: default_hierarchy is only",
		oneLevel("data_dig: vault"):                 `hiera.yaml:3: unsupported key "data_dig"`,
		oneLevel("lookup_key: eyaml_lookup_key"):    "hiera.yaml:3: lookup_key must be a function",
		oneLevel("path: a, glob: b"):                "hiera.yaml:3: path and glob exclude",
		oneLevel("path: [a]"):                       "hiera.yaml:3: path must be text",
		oneLevel("paths: a"):                        "hiera.yaml:3: paths must be a list",
		oneLevel("uri: a"):                          `hiera.yaml:3: the level "l" reads files`,
		oneLevel("mapped_paths: [a, b]"):            "hiera.yaml:3: mapped_paths must be a list of three",
		oneLevel(`path: "%{lookup('a')}"`):          "hiera.yaml:3: %{lookup(...)} cannot be used",
		oneLevel("glob: '[a'"):                      "hiera.yaml:3: glob",
		oneLevel("path: broken.yaml"):               "broken.yaml:2: invalid YAML",
		oneLevel("path: flat.yaml"):                 "flat.yaml:1: data must be a map",
		oneLevel("path: a, options: [a]"):           "hiera.yaml:3: options must be a map",
		oneLevel(`mapped_paths: ["%{tags}", t, x]`): "hiera.yaml:3: mapped_paths must start",
	} {
		f := newFixture(t, files{"hiera.yaml": config, "data/broken.yaml": "a: 1\nb: c: d", "data/flat.yaml": "a:1"})
		if err := f.store.Check(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s:\n got %v\nwant %s", config, err, want)
		}
	}
}

func FuzzConfigAndText(f *testing.F) {
	f.Add(oneLevel(`mapped_paths: [tags, t, "%{t}.yaml"]`))
	f.Add(`a %{lookup('b."c"')} %{facts.x}`)
	f.Fuzz(func(t *testing.T, content string) {
		_, errText := parseText(value.String(content).At(value.Position{File: "f", Line: 1}))
		root, err := value.ParseYAML("f", []byte(content))
		if err == nil {
			err = new(config).parse(root)
		}
		for _, err := range []error{err, errText} {
			if err != nil && !strings.HasPrefix(err.Error(), "f:") {
				t.Fatalf("the error names no file: %v", err)
			}
		}
	})
}
