package types

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"cdist/cconfig"
)

func callable(t testing.TB) *Type {
	return tree{
		"__x/parameter/optional": "mode\nsource\nstate\nstate-file\ntags\n", "__x/parameter/optional_multiple": "line\n",
		"__x/parameter/boolean": "force\n", "__x/attributes/module": "Exact: yes", "__x/attributes/sta": "Exact: yes",
		"__x/attributes/key": "Sensitive: yes",
	}.load(t)
}

// arguments splits at spaces; "␣" is a space within an argument and "∅" an empty one.
func arguments(text string) []string {
	args := strings.Fields(text)
	for i := range args {
		args[i] = strings.NewReplacer("␣", " ", "∅", "").Replace(args[i])
	}
	return args
}

func TestParseCall(t *testing.T) {
	x := callable(t)
	for text, want := range map[string]string{
		"/a/b/ --mode 1":                       `a/b map["mode":["1"]]`,
		"--mode=a=b id":                        `id map["mode":["a=b"]]`,
		"id --m 1 --so=2 --f":                  `id map["force":[] "mode":["1"] "source":["2"]]`,
		"--force id --state 1 --state 2":       `id map["force":[] "state":["2"]]`,
		"id --line b --line ∅ --line=":         `id map["line":["b" "" ""]]`,
		"id --line - --line -1 --line -.5":     `id map["line":["-" "-1" "-.5"]]`,
		"id --line -A␣x --line=-x --line=--":   `id map["line":["-A x" "-x" "--"]]`,
		"id --line --mode␣1":                   `id map["line":["--mode 1"]]`,
		"--mode 1 -- --id":                     `--id map["mode":["1"]]`,
		"-5":                                   `-5 map[]`,
		"id --mod 1 --module=a␣b --sta 3":      `id map["mode":["1"] "module":["a b"] "sta":["3"]]`,
		"id --tag 1":                           `id map["tags":["1"]]`,
		"id --line --order=a␣b --l --module=␣": `id map["line":["--order=a b" "--module= "]]`,
	} {
		call, err := x.ParseCall(arguments(text))
		if got := fmt.Sprintf("%s %q", call.ID, call.Given); err != nil || got != want {
			t.Errorf("%s: got %s, %v; want %s", text, got, err, want)
		}
	}
}

func TestMetaparameters(t *testing.T) {
	call, err := callable(t).ParseCall(arguments(
		"id --notify __a/x␣__b --subscribe=__a//my␣file --required-by __c/ --meta-tag a,b --conflicthandler concat --order -1 --export --sensitive"))
	order := -1
	wantEqual(t, err, nil)
	wantEqual(t, call, Call{ID: "id", Given: cconfig.Parameters{}, Meta: cconfig.Meta{
		Notify: []cconfig.Name{{Type: "__a", ID: "x"}, {Type: "__b"}}, Subscribe: []cconfig.Name{{Type: "__a", ID: "my file"}},
		RequiredBy: []cconfig.Name{{Type: "__c"}}, Tags: []string{"a", "b"}, ConflictHandler: "concat", Order: &order, Export: true, Sensitive: true,
	}})
}

func TestRefusedCalls(t *testing.T) {
	x := callable(t)
	for text, want := range map[string]string{
		"":                       "2 __x: the id is missing",
		"a b":                    `2 __x: a call takes one id, but got "a" "b"`,
		"a --key top secret":     "2 __x: a call takes one id, but got 2;",
		"a --mdoe=1":             "2 __x: unknown parameter --mdoe; did you mean --mode?",
		"a -mode 1":              "2 __x: unknown parameter -mode; did you mean --mode?",
		"a --modu 1":             "2 __x: unknown parameter --modu",
		"a --notif __a/b":        "2 __x: unknown parameter --notif; did you mean --notify?",
		"a --help":               "2 __x: unknown parameter --help; this type takes --force, --key,",
		"a --require __a/b":      "2 __x: unknown parameter --require; a requirement is a variable",
		"a --st 1":               "2 __x: --st is ambiguous: it could be --state or --state-file",
		"a --mode":               "2 __x: --mode needs a value",
		"a --mode -x":            "2 __x: --mode needs a value; one that starts with a dash is written --mode=VALUE",
		"a --mode -1.":           "2 __x: --mode needs a value",
		"a --mode -- 1":          "2 __x: --mode needs a value",
		"a --line --mo=a␣b":      "2 __x: --line needs a value",
		"a --force=yes":          "2 __x: --force is a flag",
		"a//b":                   "1 __x: the id",
		"∅":                      "1 __x: the id is empty",
		"a --order x":            "1 __x: --order: ",
		"a --notify nginx":       "1 __x: --notify: ",
		"a --meta-tag ∅":         "1 __x: --tag: the tag is empty",
		"a --conflicthandler=/x": "1 __x: --conflicthandler: ",
	} {
		_, err := x.ParseCall(arguments(text))
		status, usage := 1, new(*UsageError)
		if errors.As(err, usage) {
			status = 2
		}
		if got := fmt.Sprint(status, " ", err); !strings.HasPrefix(got, want) {
			t.Errorf("%s: got %s; want %s", text, got, want)
		}
	}
	_, err := tree{"__x/singleton": ""}.load(t).ParseCall([]string{"a"})
	wantError(t, err, "takes no id")
}

// What a type with only cdist 7's parameters takes must keep its meaning when
// Exact ones are added.
func TestExactAttributesChangeNoValidCall(t *testing.T) {
	name := rapid.StringMatching(`[ab]{1,3}`)
	word := rapid.StringMatching(`(--)?[ab]{1,3}(=[a ]{0,2})?`)
	rapid.Check(t, func(t *rapid.T) {
		before, after := &Type{}, &Type{}
		for i, name := range rapid.SliceOfNDistinct(name, 2, 5, rapid.ID).Draw(t, "names") {
			a := &Attribute{Name: name, Exact: i%2 == 1}
			if after.Attributes = append(after.Attributes, a); !a.Exact {
				before.Attributes = append(before.Attributes, a)
			}
		}
		args := append([]string{"id"}, rapid.SliceOfN(word, 1, 2).Draw(t, "args")...)
		if want, err := before.ParseCall(args); err == nil {
			if got, err := after.ParseCall(args); err != nil || !reflect.DeepEqual(got, want) {
				t.Fatalf("got %v, %v; want %v", got, err, want)
			}
		}
	})
}

func FuzzParseCall(f *testing.F) {
	x := callable(f)
	f.Add("id\x00--li\x00-1\x00--mode=a b\x00--f\x00--order\x003")
	f.Fuzz(func(t *testing.T, text string) {
		call, err := x.ParseCall(strings.Split(text, "\x00"))
		if err != nil {
			return
		}
		var args []string
		for name, values := range call.Given {
			if values == nil {
				args = append(args, "--"+name)
			}
			for _, value := range values {
				args = append(args, "--"+name+"="+value)
			}
		}
		again, err := x.ParseCall(append(args, "--", call.ID))
		if err != nil || again.ID != call.ID || !reflect.DeepEqual(again.Given, call.Given) {
			t.Errorf("%v became %v, %v", call, again, err)
		}
	})
}

func BenchmarkCall(b *testing.B) {
	x, args := callable(b), arguments("/etc/motd --mode 0644 --source - --state present")
	for b.Loop() {
		call, err := x.ParseCall(args)
		given, err2 := x.Normalize(call.Given, nil)
		_, err3 := x.Defaults(call.ID, given, nil)
		if err := errors.Join(err, err2, err3); err != nil {
			b.Fatal(err)
		}
	}
}
