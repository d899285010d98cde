package types

import (
	"errors"
	"os/exec"
	"strings"
	"testing"

	"cdist/cconfig"
)

func evaluateInShell(code, stdin string) (string, error) {
	command := exec.Command("/bin/sh", "-ec", code)
	command.Stdin = strings.NewReader(stdin)
	output, err := command.CombinedOutput()
	if err != nil {
		return "", errors.New(string(output))
	}
	return string(output), nil
}

func TestNormalize(t *testing.T) {
	for _, c := range []struct{ keys, given, want, refusal string }{
		{"Kind: mode", "644", "0644", ""},
		{"Kind: mode", "02755", "2755", ""},
		{"Kind: mode", "u=rw,go-w+X", "u=rw,go-w+X", ""},
		{"Kind: mode", "0999", "", `__x: --a "0999" is not allowed: give a file mode`},
		{"Kind: mode", "17777", "", "file mode"},
		{"Kind: integer", "+010", "10", ""},
		{"Kind: integer", "", "", "an integer"},
		{"Kind: boolean", "Yes", "true", ""},
		{"Kind: boolean", "maybe", "", "a boolean"},
		{"Kind: path", "/a//b/./../c/", "/a/b/../c", ""},
		{"Kind: path", "//", "/", ""},
		{"Kind: path", "./-", "./-", ""},
		{"Kind: ip", "2001:DB8:0::1", "2001:db8::1", ""},
		{"Kind: seconds", "1m0.5s", "61", ""},
		{"Kind: seconds", " 090", "90", ""},
		{"Kind: seconds", "-1s", "", "a time"},
		{"Kind: ip", "1.2.3", "", "an IP address"},
		{"Choices: grey red\nAlias: gray=grey", "gray", "grey", ""},
		{"Choices: grey red", "gery", "", "use one of grey, red; did you mean grey?"},
		{"Kind: mode\nChoices: 644", "0644", "0644", ""},
		{"Pattern: ^[0-9]+$", "1\nx", "", "it must match ^[0-9]+$"},
		{"Pattern: ^[0-9]+$\nChoices: latest", "latest", "latest", ""},
		{"Pattern: ^[0-9]+$\nChoices: latest", "7", "7", ""},
		{"Munge: tr A-Z a-z\nChoices: red", "RED", "red", ""},
		{"Munge: false", "x", "", "Munge (false) failed"},
		{"Validate: read -r v; [ $v = x ]", "x", "x", ""},
		{"Validate: echo too short; false", "x", "", "refused it: too short"},
	} {
		got, err := tree{"__x/attributes/a": c.keys}.load(t).Normalize(cconfig.Parameters{"a": {c.given}}, evaluateInShell)
		if c.refusal != "" {
			wantError(t, err, c.refusal)
		} else if err != nil || got.Get("a") != c.want {
			t.Errorf("%q with %q: got %q, %v; want %q", c.given, c.keys, got, err, c.want)
		}
	}
}

func TestSensitiveValuesStayOutOfErrors(t *testing.T) {
	for _, keys := range []string{"Kind: integer", "Choices: a", "Validate: cat; false", "Munge: cat; false"} {
		_, err := tree{"__x/attributes/a": "Sensitive: yes\n" + keys}.load(t).Normalize(cconfig.Parameters{"a": {"hunter2"}}, evaluateInShell)
		if err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v", keys, err)
		}
	}
}

func TestDefaultsAndRequired(t *testing.T) {
	x := tree{
		"__x/attributes/mode": "Kind: mode\nDefault: 644\nProperty: yes", "__x/attributes/name": "Namevar: yes",
		"__x/attributes/list": "Multiple: yes\nDefault-Command: echo a; echo b", "__x/attributes/silent": "Default-Command: true\nRequired: yes",
		"__x/attributes/given": "Default-Command: false", "__x/attributes/unset": "Kind: integer\nDefault:", "__x/attributes/need": "Required: yes",
	}.load(t)
	added, err := x.Defaults("id", cconfig.Parameters{"given": {""}}, evaluateInShell)
	wantEqual(t, err, nil)
	wantEqual(t, added, cconfig.Parameters{"mode": {"0644"}, "name": {"id"}, "list": {"a", "b"}, "unset": {""}})
	wantEqual(t, x.Properties(added), cconfig.Parameters{"mode": {"0644"}})
	wantError(t, x.CheckRequired(added), "--need, --silent are missing")
	wantEqual(t, x.CheckRequired(cconfig.Parameters{"need": {""}, "silent": {"x"}}), nil)
	_, err = x.Defaults("id", nil, evaluateInShell)
	wantError(t, err, "Default-Command of --given")
	_, err = x.Normalize(cconfig.Parameters{"mode": {"1", "2"}}, nil)
	wantError(t, err, "--mode takes one value")
}
