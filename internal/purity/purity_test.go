package purity

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// site makes a conf dir with the types __own and __other.
func site(t testing.TB) Places {
	dir := t.TempDir()
	for name, content := range map[string]string{
		"files/lib.sh":              "say() { echo \"$@\"; }\nchanged() { grep -q \"^$1:\" \"$__messages_in\"; }\n",
		"files/probe.sh":            "echo\nssh host true\n",
		"files/early.sh":            "[ -z \"$x\" ] || return 0\nf=$__files/a\n",
		"files/self.sh":             `. "$__files/self.sh"`,
		"manifest/web":              "__package nginx\n",
		"type/__own/files/lib.sh":   "parameters=$__object/parameter\n",
		"type/__own/files/good.awk": "{ print $1 }\n",
		"type/__own/files/bad.awk":  "{ print > $1 }\n",
		"type/__other/files/lib.sh": "other() { :; }\n",
	} {
		write(t, filepath.Join(dir, name), content)
	}
	return Places{Type: dir + "/type/__own", Library: "../../conf/builtin/library.sh", Conf: func(relative string) (string, bool) {
		_, err := os.Stat(filepath.Join(dir, relative))
		return filepath.Join(dir, relative), err == nil
	}}
}

func write(t testing.TB, path, content string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

// scripts reads a file with a script on each line, in which ⏎ is a line break.
func scripts(t testing.TB, name string) (list []string) {
	content, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.SplitSeq(string(content), "\n") {
		if line != "" && !strings.HasPrefix(line, "## ") {
			list = append(list, strings.ReplaceAll(line, "⏎", "\n"))
		}
	}
	return list
}

func TestPureScripts(t *testing.T) {
	places := site(t)
	for _, code := range scripts(t, "pure.txt") {
		if verdict := ProveCode(code, places); !verdict.Pure {
			t.Errorf("%s\n%s", code, verdict.Reason)
		}
	}
}

func TestImpureScripts(t *testing.T) {
	places := site(t)
	for _, code := range append(scripts(t, "impure.txt"), "echo \r#; ssh host", "cat \x01/conf/x") {
		if verdict := ProveCode(code, places); verdict.Reason == "" || verdict != impure(verdict.Reason) {
			t.Errorf("%s\n%+v", code, verdict)
		}
	}
}

func TestEffects(t *testing.T) {
	places := site(t)
	for code, want := range map[string]Verdict{
		`cat "$__object/parameter/x" >/dev/null`:             {},
		`. "$__files/lib.sh"; . "$__cdist_library"`:          {},
		`[ -f "$__type/files/x" ]`:                           {ReadsSite: true},
		`cdist lookup a`:                                     {ReadsSite: true, ReadsFacts: true},
		`cdist fact a`:                                       {ReadsFacts: true},
		`read -r os <"$__explorer/os"`:                       {ReadsFacts: true},
		`mkdir "$__object/files"`:                            {WritesObject: true},
		`cat "$__object/explorer/x"`:                         {ReadsFindings: true},
		`d=$__object; cat "$d/parameter/x"`:                  {ReadsFindings: true},
		`__file /x --source "${__object:?}/explorer/x"`:      {ReadsFindings: true},
		`__file /x --source "$__object"/files/x`:             {},
		`__file /x --source "$__object/files/../explorer/x"`: {ReadsFindings: true},
		`__file /x --source "$__global/object/$__object_name/.cdist-object/explorer/x"`: {ReadsFindings: true},
		`d=$__object/files; __file /x --source "${d%/*}/explorer/x"`:                    {ReadsFindings: true},
		`__file /x --source "${__object:-}/explorer/x"`:                                 {ReadsFindings: true},
		"__file /x --source - <<E\n$(cat \"$__object/explorer/x\")\nE\n":                {ReadsFindings: true},
		`echo >>"$__messages_out"`:                                                      {WritesMessages: true},
	} {
		want.Pure = true
		if got := ProveCode(code, places); got != want {
			t.Errorf("%s\ngot  %+v\nwant %+v", code, got, want)
		}
	}
}

func TestReasonNamesTheFileAndLine(t *testing.T) {
	places := site(t)
	for code, want := range map[string]string{
		"echo\n\nssh host":                 "code:3: it runs ssh",
		"cat \"$__global/object/$x\"":      "code:1: it reads $__global/object/*",
		". \"$__files/probe.sh\"":          "/files/probe.sh:2: it runs ssh",
		". \"$__files/lib.sh\"\nchanged x": "/files/lib.sh:2: it reads $__messages_in",
		". \"$__files/lib.sh\"\nsay\ndate": "code:3: it runs date",
	} {
		if got := ProveCode(code, places).Reason; !strings.HasSuffix(got, want) {
			t.Errorf("%s\ngot  %s\nwant %s", code, got, want)
		}
	}
}

func TestOnlyShellInARegularFileIsPure(t *testing.T) {
	script := filepath.Join(t.TempDir(), "manifest")
	for first, want := range map[string]bool{
		"": true, "# caf\xe9": true, "#!/bin/sh -e": true, "#! /bin/dash": true, "#!/usr/bin/env bash": true,
		"#!/usr/bin/python3": false, "#!/bin/shell": false, "#!/opt/sh": false, "#!/bin/sh other": false, "#!/bin/bash -i": false,
	} {
		write(t, script, first+"\necho\n")
		if got := Prove(script, Places{}); got.Pure != want {
			t.Errorf("%q: %+v", first, got)
		}
	}
	if err := syscall.Mkfifo(script+".fifo", 0o600); err != nil {
		t.Fatal(err)
	}
	for _, path := range []string{script + ".fifo", script + ".missing", filepath.Dir(script)} {
		if Prove(path, Places{}).Pure {
			t.Errorf("%s is pure", path)
		}
	}
}

func TestScriptWithoutATypeHasNoObject(t *testing.T) {
	for _, code := range []string{`cat "$__object/etc/passwd"`, `cat "$__type/x"`, `. "$__files/lib.sh"`, `. "$__cdist_library"`} {
		if ProveCode(code, Places{}).Pure {
			t.Errorf("%s is pure", code)
		}
	}
}

func BenchmarkProve(b *testing.B) {
	places := Places{Type: "../../types/__unpack", Library: "../../conf/builtin/library.sh"}
	for b.Loop() {
		Prove(places.Type+"/gencode-remote", places)
	}
}
