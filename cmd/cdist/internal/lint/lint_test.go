package lint

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"cdist/cmd/cdist/internal/scaffold"
	"cdist/conf"
	"cdist/internal/testhost"
	"cdist/types"
)

type tree map[string]string

// check lints the files beside two types, and gives the findings one a line.
func check(t *testing.T, files tree) string {
	t.Helper()
	dir := t.TempDir()
	for _, files := range []tree{files, {
		"types/__web/attributes/port": "Kind: integer\nRequired: yes", "types/__web/attributes/state": "Choices: on off",
		"types/__web/attributes/tls": "Kind: flag", "types/__one/singleton": "",
	}} {
		for name, content := range files {
			path, mode := filepath.Join(dir, name), os.FileMode(0o644)
			if strings.HasPrefix(content, "#!") {
				mode = 0o755
			}
			if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), mode)); err != nil {
				t.Fatal(err)
			}
		}
	}
	return strings.ReplaceAll(checkDirs(t, dir), dir+"/", "")
}

func checkDirs(t *testing.T, dirs ...string) string {
	t.Helper()
	site, err := conf.Open(conf.Search{Dirs: dirs})
	if err != nil {
		t.Fatal(err)
	}
	var report strings.Builder
	for _, finding := range Check(site, Options{Dirs: dirs}) {
		report.WriteString(finding.String() + "\n")
	}
	return report.String()
}

func wantOne(t *testing.T, got, prefix string) {
	t.Helper()
	if !strings.HasPrefix(got, prefix) || strings.Count(got, "\n") != 1 {
		t.Errorf("got %q; want one finding that starts with %q", got, prefix)
	}
}

func TestMistakesInManifests(t *testing.T) {
	for code, want := range map[string]string{
		"if true; then":                            "shell syntax",
		"list=(a b)":                               "shell syntax: arrays are a bash",
		"__wbe a":                                  "unknown type __wbe; did you mean __web?",
		"x=$(true | __web a --port 1 --prot 1)":    "__web: unknown parameter --prot; did you mean --port?",
		`__web "$a" $more --prot 1`:                "__web: unknown parameter --prot",
		`__web "$a" --port`:                        "__web: --port needs a value",
		`__web /srv/$a --tls`:                      "__web: the required parameter --port is missing",
		`__web a --port "8"'o'`:                    `__web: --port "8o" is not allowed`,
		`__web "$@" --state=of`:                    `__web: --state "of" is not allowed: use one of on, off`,
		"__web a --port x --sensitive":             "__web: the value of --port is not allowed",
		"__one --conflicthandler cat":              `there is no conflict handler "cat"`,
		`cdist each "$key" wbe`:                    "unknown type __wbe",
		`cdist each "$key" web --state of`:         `__web: --state "of" is not allowed`,
		"cdist each sites __web":                   "cdist each: no data file has the key sites",
		"cdist each __web":                         "cdist each: name a key and a type",
		"__one a":                                  "__one: this type is a singleton",
		`require="__one __wbe/$a" __one`:           "unknown type __wbe",
		"export require=__web":                     "__web lacks an id",
		"__one --notify __wbe/a":                   "unknown type __wbe",
		"true\r":                                   "the script has Windows line endings (CRLF)",
		"f() { __web a b --port 1; } # Latin \xe9": "__web: a call takes one id",
	} {
		wantOne(t, check(t, tree{"manifest/init": "# first\n" + code + "\n"}), "manifest/init:2: "+want)
	}
}

func TestMistakesElsewhere(t *testing.T) {
	const hiera = "version: 5\nhierarchy: [{name: h, path: '%{trusted.certname}.yaml'}]\n"
	for want, files := range map[string]tree{
		"explorer/e:1: the script starts with a byte order mark":       {"explorer/e": "\ufeffecho\n"},
		"explorer/e:2: shell syntax":                                   {"explorer/e": "#!/bin/bash\na=(1)\n"},
		"types/__x/attributes/a:1: unknown key Requird":                {"types/__x/attributes/a": "Requird: yes", "manifest/init": "__x a\n__x b"},
		"types/__x/attributes: __x: --a \"x\" is not allowed":          {"types/__x/attributes/a": "Kind: ip\nDefault: x"},
		"types/__x/attributes/a: Munge: shell syntax":                  {"types/__x/attributes/a": "Munge: sed 's"},
		"types/__x/attributes/a: --a cannot be given":                  {"types/__x/attributes/a": "Exact: yes", "types/__x/attributes/ab": ""},
		"types/__x/gencode_remote: nothing reads this; did you mean g": {"types/__x/gencode_remote": ""},
		"manifest/hosts/a.example.org:1: unknown type":                 {"manifest/hosts/a.example.org": "require='__one __web/a' __gone a"},
		"manifest/lib/vars:1: shell syntax":                            {"manifest/init": `. "$__manifest/lib/vars"`, "manifest/lib/vars": "a='"},
		"types/__x/rules:2: unknown rule":                              {"types/__x/provider/p/instances": "", "types/__x/rules": "\nneed __web id"},
		"types/__x/rules: unknown type __wbe":                          {"types/__x/provider/p/instances": "", "types/__x/rules": "after __wbe id"},
		"types/__x/rules:1: __x has no parameter":                      {"types/__x/rules": "exclusive a b"},
		"types/__x/rules:2: nothing reads the rule":                    {"types/__x/rules": "suffix .x\nclaim a b"},
		"types/__x/conflicthandler/h:1: shell syntax":                  {"types/__x/conflicthandler/h": "echo '"},
		"types/x: this type cannot be called":                          {"types/x/manifest": ""},
		"type/__one: types/__one hides this type":                      {"type/__one/manifest": ""},
		"types/__x/provider/p: the provider lacks":                     {"types/__x/provider/p/create": ""},
		"types/__x/mapper/use:1: there is no built-in format":          {"types/__x/mapper/use": "nonsense"},
		"types/__x/manifest:1: unknown type":                           {"types/__x/manifest": "__gone a"},
		"types/__x/hiera.yaml:1: ":                                     {"types/__x/hiera.yaml": "version: 3"},
		"hiera.yaml:1: ":                                               {"hiera.yaml": "version: 3"},
		"data/web1.yaml:":                                              {"hiera.yaml": hiera, "data/web1.yaml": "a: [1"},
		"data/web2.yaml:1: a data file must hold keys":                 {"hiera.yaml": hiera, "data/web2.yaml": "port=80"},
		"facts.d/a.json:":                                              {"facts.d/a.json": "{"},
		"facts/role/first:1: shell syntax":                             {"facts/role/first": "echo '"},
		"functions/f:1: ":                                              {"functions/f": "# param: Intger count\necho"},
	} {
		wantOne(t, check(t, files), want)
	}
}

func TestNoFalseAlarms(t *testing.T) {
	for _, files := range []tree{
		{"manifest/init": `__web "$a" --port "$p" --state "$(cat f)"; __web a $args; __web "$@"; __web a "--$name" 1; __web a --port=$p "$flag"`},
		{"manifest/init": `__web a --po \8 --state o* ${tls:+--tls}; __$kind a; require="$more __web/$a __one" __one --order "$n" --notify "$x"`},
		{"manifest/init": "__web a --conflicthandler merge\ncat <<END\n__nothing here\nEND\n"},
		{"manifest/init": `. "$__files/lib"; __helper a`, "files/lib": "__helper () {\n:\n}"},
		{"manifest/init": "#!/usr/bin/env bash\na=(--port 1); __web a \"${a[@]}\"", "manifest/notes.md": "it's"},
		{"types/__x/manifest": "#!/usr/bin/python3\nprint('(')", "types/__x/notes": "", "types/__x/files/a": "\r\n"},
		{"manifest/files/a.service": "Description=Lights (front)", "manifest/a.html": "<p>it's</p>", "manifest/keys/a": "ssh-ed25519 AAAA a\r\n"},
		{"manifest/files/a.py": "__version__ = (1)\n__x = f(1)", "manifest/files/job": "#!/bin/sh\n{{ if (a) }}"},
		{"manifest/init": "cdist each web.sites web --tls; cdist each $args", "hiera.yaml": "version: 5", "data/common.yaml": "web: {sites: [a]}"},
		{"manifest/init": `__x a --conflicthandler h; __one --conflicthandler "$h"`, "types/__x/conflicthandler/h": ""},
		{"types/__x/manifest": `__web a --unset "$name"`, "types/__x/inherits": "__one"},
		{"types/__x/rules": "suffix .x\npass in on em0"},
		{"types/__x/manifest": "__web a --tls", "types/__x/inherits": "__one"},
		{"manifest/init": "__web a", "hiera.yaml": "version: 5", "data/common.yaml": "web::port: 80"},
	} {
		if got := check(t, files); got != "" {
			t.Errorf("%v:\n%s", files, got)
		}
	}
}

func TestAllThatIsBuiltInIsClean(t *testing.T) {
	site := t.TempDir()
	builtin, err := types.Unpack(t.TempDir())
	err = errors.Join(err, scaffold.Site(site))
	for _, style := range []scaffold.Style{scaffold.Script, scaffold.Provider, scaffold.Mapper} {
		_, typeErr := scaffold.Type(site, "__new_"+string(style), style)
		err = errors.Join(err, typeErr)
	}
	if err != nil {
		t.Fatal(err)
	}
	if got := checkDirs(t, builtin, site); got != "" {
		t.Error(strings.ReplaceAll(got, builtin+"/", ""))
	}
}

func TestNoFalseAlarmsInCdist7(t *testing.T) {
	const dir = "/usr/lib/python3/dist-packages/cdist/conf"
	testhost.Need(t, dir+"/type/__file/gencode-remote")
	for finding := range strings.Lines(strings.ReplaceAll(checkDirs(t, dir), dir+"/type/", "")) {
		// These two make calls that cdist 7 refuses as well.
		if !strings.HasPrefix(finding, "__pacman_conf/manifest:") && !strings.HasPrefix(finding, "__xymon_config/manifest:") {
			t.Error(finding)
		}
	}
}
