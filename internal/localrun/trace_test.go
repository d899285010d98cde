package localrun

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"cdist/internal/shell"
)

func TestPositions(t *testing.T) {
	const manifest = `__a
f() {
	require=x \
		__a in function
}
for i in 1; do f; done
cat >/dev/null <<-E
	text
	$(cdist fact x)
E
t=__b; "$t" computed
printf '\n\n__b\n. "$T/inner"\n' >"$T/lib"; echo '__b' >"$T/inner"
. "$T"/lib
x=` + "`cdist fact y`" + `
eval "__a evaluated"
echo 1 | xargs __a
sh -c 't=__a; $t'
cd "$T"; . ./inner
case x in x) ! __a || __b ;; esac
`
	eachPath(t, func(t *testing.T, r *Runner) {
		o := runManifest(t, r, manifest)
		expect(t, o.stderr.String(), o.err, nil)
		want := "init:1 init:4 init:9 init:11 lib:3 inner:1 init:14 init:15 init:16 init inner:1 init:19 init:19"
		if filepath.Base(r.shell) == "bash" {
			// bash gives the first line of a command, and none for what xargs starts.
			want = strings.NewReplacer("init:4", "init:3", "init:9", "init:7", "init:16", "init").Replace(want)
		}
		expect(t, "positions", strings.Join(o.positions, " "), want)
	})
}

func TestUnknownTypes(t *testing.T) {
	cases := map[string]string{
		"\n__flie x":                                     "__flie init:2",
		"set +e\n__flie x\n__a":                          "__flie init:2",
		"set +e\n__flie x\n: $-":                         "__flie init:2",
		"__flie x | cat":                                 "__flie init:1",
		"t=__flie\n\n$t x":                               "__flie init:3",
		"echo '\n__fl-ie' >$T/lib; . $T/lib":             "__fl-ie lib:2",
		"echo '\n$t' >$T/lib; t=__no; . $T/lib":          "__no lib:2",
		"__own() { __a; }; __own":                        "",
		"echo '__own() { :; }' >$T/lib; . $T/lib; __own": "",
		"if command -v __optional; then __optional; fi":  "",
		"echo '#!/bin/sh' >$T/__own; chmod +x $T/__own; PATH=$PATH:$T; __own; :": "",
	}
	eachPath(t, func(t *testing.T, r *Runner) {
		for script, want := range cases {
			o, got := runManifest(t, r, script), ""
			if exit, ok := errors.AsType[*ExitError](o.err); ok {
				got = exit.UnknownCommand + " " + filepath.Base(exit.Position.String())
			}
			expect(t, script+": "+o.stderr.String(), got, want)
		}
	})
}

func TestShellMessagesNameTheUsersFile(t *testing.T) {
	eachPath(t, func(t *testing.T, r *Runner) {
		for script, want := range map[string]string{
			"__a\nnothing":                              `^\S+/init: (line )?2: nothing: `,
			"echo '__a\nnothing' >$T/lib; . $T/lib":     `/lib: (line 2: )?nothing: `,
			"__a\n. $T/missing":                         `/missing`,
			"printf '__a\\r\\n' >$T/lib; . $T/lib; __a": `/lib:1: .*CRLF`,
		} {
			o := runManifest(t, r, script)
			if text := fmt.Sprint(o.stderr.String(), o.err); o.err == nil || !regexp.MustCompile(want).MatchString(text) || strings.Contains(text, r.private) {
				t.Errorf("%q: error %v, stderr %q", script, o.err, text)
			}
		}
	})
}

func TestFailedCallGivesItsPosition(t *testing.T) {
	o := runManifest(t, startRunner(t, Options{}), "\n__a fail 2")
	if exit, ok := errors.AsType[*ExitError](o.err); !ok || exit.Status != 2 || exit.Position.Line != 2 {
		t.Errorf("got %#v", o.err)
	}
}

func TestExecutableManifests(t *testing.T) {
	r, bash := startRunner(t, Options{}), shellNamed(t, "bash")
	for script, want := range map[string]string{
		"#!/bin/sh\n# Latin-1: \xe9\n__a":                      "init:3",
		"#!/bin/sh\nfalse\n__a":                                "init:3",
		"#!/bin/sh -e\n__a\nfalse\n__a":                        "init:2",
		"#!/usr/bin/env bash\na=(1); [[ $a && $a ]] && __a":    "init:2",
		"#!" + bash + "\n[[ $BASH_SOURCE = */init ]] && __a":   "init:2",
		"#!" + bash + "\nf() { __a; }; export -f f; bash -c f": "init",
		"#!/bin/sh\n__a; exit\n) is never parsed":              "init",
		"#!/usr/bin/awk -f\nBEGIN { system(\"__a\") }":         "init",
	} {
		o := run(t, r, Script{Path: writeFile(t, t.TempDir()+"/init", script, 0o700), Manifest: true})
		expect(t, script+": "+o.stderr.String(), strings.Join(o.positions, " "), want)
	}
}

// checkAnnotation holds for any text: the copy has the same lines, and parses.
func checkAnnotation(text []byte) error {
	annotated, _ := annotate(text, 1, map[string]bool{"__a": true})
	if annotated == nil {
		return nil
	}
	if bytes.Count(annotated, []byte("\n")) != bytes.Count(text, []byte("\n")) {
		return fmt.Errorf("lines differ in %q", annotated)
	}
	if _, err := shell.Parse(annotated); err != nil {
		return fmt.Errorf("%q: %w", annotated, err)
	}
	return nil
}

func TestAnnotationKeepsLinesAndSyntax(t *testing.T) {
	piece := rapid.SampledFrom([]string{"__a", "__z", "$x", `"$x"`, ". ", "eval ", " ", " ", "\n", ";", "|", "`", "\\`", "$(", ")", "(", `"`, "'", "\\\n", "x=1 ", "<<E\n", "\nE\n", ">f "})
	rapid.Check(t, func(t *rapid.T) {
		if err := checkAnnotation([]byte(strings.Join(rapid.SliceOfN(piece, 1, 9).Draw(t, "pieces"), ""))); err != nil {
			t.Fatal(err)
		}
	})
}

func FuzzAnnotate(f *testing.F) {
	f.Add([]byte("x=1 __a `$y` <<E\n$(. $z; __b)\nE\n"))
	f.Fuzz(func(t *testing.T, text []byte) {
		if CheckEncoding("f", text, true) != nil || bytes.ContainsAny(text, "\x00\r") {
			return
		}
		if err := checkAnnotation(text); err != nil {
			t.Fatal(err)
		}
	})
}

func TestMessageInPiecesNamesTheFileOnce(t *testing.T) {
	var out bytes.Buffer
	messages := &shellMessages{out: &out, tracer: &tracer{prefix: "/copy-", files: []string{"init"}}, own: "/copy-0", named: "init"}
	for _, piece := range []string{"init: ", "/copy-0: ", "line 2: ", "x: not found\n"} {
		fmt.Fprint(messages, piece)
	}
	expect(t, "message", out.String(), "init: line 2: x: not found\n")
}
