package templates

import (
	"errors"
	"os/exec"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"cdist/internal/value"
)

const data = `
mode: 0644
version: 1.10
port: 80
"off": no
"false": false
country: "no"
zero: 0
empty: ""
nothing: ~
none: []
list: [b, a, 10, 9]
users: {bob: {uid: 2, admin: no}, al: {uid: 1, admin: yes, shell: zsh}}
`

func render(t *testing.T, text string, extra ...value.Pair) (string, error) {
	t.Helper()
	root, err := value.ParseYAML("data", []byte(data))
	if err != nil {
		t.Fatal(err)
	}
	get := func(name string) (value.Value, error) {
		if v, ok := value.Map(append(root.Pairs(), extra...)...).Dig(name); ok {
			return v, nil
		}
		if name == "broken" {
			return value.Value{}, errors.New("common.yaml:3: invalid")
		}
		return value.Value{}, &Missing{Reason: "no " + name}
	}
	parsed, err := Parse("100%/t", []byte(text))
	if err != nil {
		return "", err
	}
	out, err := parsed.Render(t.Context(), Sources{
		Fact: get, Param: get, Lookup: func(key, _ string) (value.Value, error) { return get(key) },
		Call: func(_ string, args []string) ([]byte, error) { return []byte(strings.Join(args, "\n") + "\n"), nil },
	})
	return string(out), err
}

func TestRender(t *testing.T) {
	for _, c := range [][2]string{
		{"", ""},
		{"\xfe\xff\x00\xe4", "ä"},
		{"\ufeffa\r\n{{ 1 }}", "a\r\n1"},
		{`{{ lookup "mode" }} {{ fact "version" }} {{ param "off" }} {{ lookup "list" }}`, `0644 1.10 no ["b","a",10,9]`},
		{`{{ range list "off" "false" "zero" "empty" "nothing" "none" "country" "port" }}{{ if lookup . }}T{{ else }}F{{ end }}{{ end }}`, "FFFFFFTT"},
		{`{{ not (lookup "off") }} {{ or (lookup "off") (lookup "port") }} {{ if and (lookup "off") (lookup "gone") }}T{{ end }}`, "true 80 "},
		{`{{ if call "f" "false" }}T{{ else if lookup "port" | and (lookup "off") }}U{{ else }}F{{ end }}`, "F"},
		{`{{ with $p := lookup "port" }}{{ . }}{{ $p }}{{ end }}{{ with lookup "off" }}T{{ else }}F{{ end }}`, "8080F"},
		{`{{ range $i, $v := lookup "list" }}{{ if $i }},{{ end }}{{ $v }}{{ end }}`, "b,a,10,9"},
		{`{{ range $n, $u := lookup "users" }}{{ $n }}:{{ .uid }}:{{ $u.shell | default "sh" }}{{ if .admin }}!{{ end }} {{ end }}`, "al:1:zsh! bob:2:sh "},
		{`{{ range lookup "port" }}<{{ . }}>{{ end }}{{ range lookup "nothing" }}x{{ else }}none{{ end }}{{ range 2 }}{{ . }}{{ end }}`, "<80>none01"},
		{`{{ (lookup "users").al.uid }} {{ index (lookup "list") 1 }} {{ len (lookup "users") }} {{ slice (lookup "list") 1 2 }}`, `1 a 2 ["a"]`},
		{`{{ lookup "gone" | default "d" }} {{ default 1 (fact "gone").a.b }} {{ lookup "empty" | default "e" }} {{ lookup "nothing" | default "n" }}`, "d 1 e n"},
		{`{{ lookup "false" | default true }} {{ lookup "zero" | default 1 }} {{ exists (lookup "gone") }} {{ exists (lookup "off") }}`, "false 0 false true"},
		{`{{ eq (lookup "port") 80 }} {{ eq (lookup "port") "1" "80" }} {{ eq (lookup "off") false }} {{ ne (lookup "version") "1.1" }} {{ gt (lookup "port") "9" }}`, "true true true true true"},
		{`{{ printf "%05d|%-5s|%.1f|%q" (lookup "port") (lookup "mode") (lookup "version") "a" }} {{ print (lookup "port") "x" }}`, `00080|0644 |1.1|"a" 80x`},
		{`{{ lookup "list" | sort | join "," }} {{ join (lookup "list") "" }} {{ lookup "users" | keys | join " " }} {{ has 9 (lookup "list") }}`, "9,10,a,b ba109 bob al true"},
		{`{{ "a\n\nb\n" | indent 2 }}{{ "c" | nindent 1 }}`, "  a\n\n  b\n\n c"},
		{`{{ "a-b" | upper | replace "-" "." | split "." | uniq | shellquote }} {{ "x.y" | trimSuffix ".y" | quote }} {{ add (lookup "port") 1 }}`, `A B "x" 81`},
		{`{{ lookup "users.al" | toJson }} {{ lookup "nothing" | toJson }} {{ lookup "country" | toYaml }} {{ (fromJson "{\"a\": 1}").a }}`, `{"uid":1,"admin":"yes","shell":"zsh"} null "no" 1`},
		{`{{ list (lookup "mode") "0644" (lookup "users.bob") (lookup "none") | toYaml }}`, "- 0644\n- \"0644\"\n- uid: 2\n  admin: no\n- []"},
		{`{{ range call "f" (lookup "list") 1 | lines }}<{{ . }}>{{ end }}`, "<b><a><10><9><1>"},
		{`{{ define "u" }}{{ .uid }}{{ $.shell }}{{ end }}{{ template "u" lookup "users.al" }}`, "1zsh"},
	} {
		if got, err := render(t, c[0]); err != nil || got != c[1] {
			t.Errorf("%s:\n got %q, %v\nwant %q", c[0], got, err, c[1])
		}
	}
}

func TestErrorsNameFileAndLine(t *testing.T) {
	for text, want := range map[string]string{
		`{{ lookup "gone" }}`:                          "no gone",
		`{{ if lookup "gone" }}{{ end }}`:              "no gone",
		`{{ range fact "gone" }}{{ end }}`:             "no gone",
		`{{ lookup "gone" | join "," }}`:               "no gone",
		`{{ lookup "gone" | toYaml }}`:                 "no gone",
		`{{ printf "%s" (lookup "gone") }}`:            "no gone",
		`{{ eq (lookup "gone") 1 }}`:                   "no gone",
		`{{ call "f" (lookup "gone") }}`:               "no gone",
		`{{ $x := lookup "gone" }}{{ $x }}`:            "no gone",
		`{{ lookup "nothing" }}`:                       `"nothing" is null`,
		`{{ (lookup "users").eve.uid }}`:               `no member "eve"`,
		`{{ lookup "broken" | default 1 }}`:            "common.yaml:3: invalid",
		`{{ .hostname }}`:                              "the dot has no value",
		`{{ printf "%d" "x" }}`:                        "printf: %d cannot format",
		`{{ lt 1 "x" }}`:                               "cannot put",
		`{{ div 1 0 }}`:                                "division by zero",
		`{{ fail "why" }}`:                             "why",
		`{{ fact }}`:                                   "wrong number of args for fact",
		`{{ nope }}`:                                   `function "nope" not defined`,
		`{{ if 1 }}`:                                   "unexpected EOF",
		`{{ block "a" 1 }}{{ template "a" }}{{ end }}`: "exceeded maximum template depth",
	} {
		if out, err := render(t, "text\n"+text); err == nil || !strings.HasPrefix(err.Error(), "100%/t:2: "+want) || out != "" {
			t.Errorf("%s: got %q, %v; want %s", text, out, err, want)
		}
	}
}

func TestQuotingKeepsAnyText(t *testing.T) {
	texts := rapid.OneOf(rapid.StringMatching(`[ -~\n\té]{0,12}`), rapid.SampledFrom([]string{"no", "1.10", "~", "null", "1:30", ""}))
	script, want := "printf '<%s>'", ""
	for seed := range 200 {
		text := value.Pair{Key: "x", Value: value.String(texts.Example(seed))}
		for _, helper := range []string{"toYaml", "toJson", "quote"} {
			out, _ := render(t, `k: {{ fact "x" | `+helper+` }}`, text)
			parsed, err := value.ParseYAML("out", []byte(out))
			if back, _ := parsed.Get("k"); err != nil || string(back.JSON()) != string(text.Value.JSON()) {
				t.Fatalf("%s made %s of %q: %v", helper, out, text.Value.Text(), err)
			}
		}
		word, _ := render(t, ` {{ fact "x" | shellquote }}`, text)
		script, want = script+word, want+"<"+text.Value.Text()+">"
	}
	if got, err := exec.Command("sh", "-c", script).Output(); err != nil || string(got) != want {
		t.Errorf("the shell saw %q, %v; want %q", got, err, want)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(`{{ range $k, $v := lookup "users" }}{{ and $v.admin (.uid | default 1) }}{{ end }}`)
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := Parse("t", []byte(text)); err != nil && !strings.HasPrefix(err.Error(), "t:") {
			t.Fatalf("the error names no file: %v", err)
		}
	})
}
