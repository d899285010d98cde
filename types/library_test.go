package types

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"cdist/cconfig"
	"cdist/conf"
)

// tree holds the files of a conf dir's types/ by path.
type tree map[string]string

func (files tree) write(t testing.TB) string {
	t.Helper()
	dir := t.TempDir()
	for name, content := range files {
		path := filepath.Join(dir, "types", name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func libraryOf(t testing.TB, dirs ...string) *Library {
	t.Helper()
	site, err := conf.Open(conf.Search{Dirs: dirs})
	if err != nil {
		t.Fatal(err)
	}
	return NewLibrary(site)
}

func mustLoad(t testing.TB, library *Library, name string) *Type {
	t.Helper()
	loaded, err := library.Load(name)
	if err != nil {
		t.Fatal(err)
	}
	return loaded
}

// load gives the type __x.
func (files tree) load(t testing.TB) *Type {
	t.Helper()
	return mustLoad(t, libraryOf(t, files.write(t)), "__x")
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got the error %v; want one with %q", err, part)
		}
	}
}

func wantEqual[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func TestParameterDirectory(t *testing.T) {
	x := tree{
		"__x/parameter/required": "\ufeff need \r\n\r\n", "__x/parameter/default/need": "ignored",
		"__x/parameter/optional": "one\nblank", "__x/parameter/default/one": " a\nb \n", "__x/parameter/default/blank": "",
		"__x/parameter/optional_multiple": "many\nnone\n", "__x/parameter/default/many": "a\r\nb\r\n", "__x/parameter/default/none": "\n",
		"__x/parameter/boolean": "flag\n", "__x/parameter/deprecated/flag": "Do without.\n",
		"__x/attributes/need": "Described later.\n", "__x/deprecated": "",
	}.load(t)
	defaults, err := x.Defaults("id", nil, nil)
	wantEqual(t, err, nil)
	wantEqual(t, defaults, cconfig.Parameters{"one": {"a\nb"}, "blank": {""}, "many": {"a", "b"}})
	wantEqual(t, *x.Attribute("need"), Attribute{Name: "need", Summary: "Described later.", Kind: KindString, Required: true})
	wantEqual(t, *x.Attribute("flag"), Attribute{Name: "flag", Kind: KindFlag, Deprecated: &Deprecation{"Do without."}})
	wantEqual(t, x.Deprecated, &Deprecation{})
}

func TestInheritance(t *testing.T) {
	library := libraryOf(t, tree{
		"__a/attributes/color": "Default: grey", "__a/attributes/name": "Namevar: yes", "__a/manifest": ":", "__a/mapper/use": "lines",
		"__b/inherits": "# the base\r\n__a\r\n", "__b/attributes/color": "Default: red",
		"__c/inherits": "__b", "__c/attributes/path": "Namevar: yes\nKind: path",
	}.write(t))
	a, b, c := mustLoad(t, library, "__a"), mustLoad(t, library, "__b"), mustLoad(t, library, "__c")
	wantEqual(t, []bool{c.Parent == b, b.Parent == a, a.Parent == nil}, []bool{true, true, true})
	wantEqual(t, c.HasRecords() || c.Manifest != nil, false)
	defaults, _ := c.Defaults("etc/f", nil, nil)
	wantEqual(t, defaults, cconfig.Parameters{"color": {"red"}, "path": {"/etc/f"}, "state": {"present"}})
	wantEqual(t, c.Identity("etc/f", defaults), "/etc/f")
	wantEqual(t, a.Identity("id", cconfig.Parameters{"name": {"real"}}), "real")
}

func TestBrokenTypes(t *testing.T) {
	for want, files := range map[string]tree{
		"inherits:1: inheritance runs in a loop: __x -> __y -> __x": {"__x/inherits": "__y", "__y/inherits": "__x"},
		"inherits:1: unknown type __bsae; did you mean __base?":     {"__x/inherits": "__bsae", "__base/manifest": ""},
		"inherits:2: name only one parent":                          {"__x/inherits": "__a\n__b"},
		"has no id to give":                                         {"__x/inherits": "__y", "__x/singleton": "", "__y/manifest": ""},
		"boolean:1: a is also listed in parameter/optional":         {"__x/parameter/optional": "a", "__x/parameter/boolean": "a"},
		"optional:1: \"../a\" cannot name":                          {"__x/parameter/optional": "../a"},
		"only one of provider/, mapper/":                            {"__x/mapper/use": "", "__x/provider/p/instances": ""},
		"provider/p:1: a provider is a directory":                   {"__x/provider/p": "../../__gone/provider/p"},
		"confine:2: \"debian\" is not FACT=":                        {"__x/provider/p/confine": "# c\ndebian"},
		"defaultfor:1: test= belongs in confine":                    {"__x/provider/p/defaultfor": "test=true"},
		"a is the namevar already":                                  {"__x/attributes/a": "Namevar: yes", "__x/attributes/b": "Namevar: yes"},
		"attributes: this must be a directory":                      {"__x/attributes": "a"},
		"save it as UTF-8":                                          {"__x/attributes/a": "A\x00"},
	} {
		_, err := libraryOf(t, files.write(t)).Load("__x")
		wantError(t, err, want)
	}
}

func TestProvidersAreSharedAcrossConfDirs(t *testing.T) {
	base := tree{
		"__base/provider/apt/confine":    "os.family = Debian, ubuntu\r\nexists=/etc/apt\ntest=[ a = b,c ]\n",
		"__base/provider/apt/defaultfor": "os.name=debian", "__base/provider/apt/commands": "apt-get dpkg\n# no\nsed\n",
		"__base/provider/apt/alias": "__base_apt\n", "__base/provider/apt/instances": "",
		"__near/provider/apt": "../../__base/provider/apt\n",
	}.write(t)
	library := libraryOf(t, base, tree{"__far/provider/apt": "../../__base/provider/apt\n"}.write(t))
	dir, _ := filepath.EvalSymlinks(base + "/types/__base/provider/apt")
	for _, name := range library.Names() {
		loaded := mustLoad(t, library, name)
		wantEqual(t, *loaded.Providers[0], Provider{
			Name: "apt", Dir: dir, Alias: "__base_apt", Instances: dir + "/instances",
			Confine: []FactCondition{{"os.family", []string{"Debian", "ubuntu"}}}, DefaultFor: []FactCondition{{"os.name", []string{"debian"}}},
			Exists: []string{"/etc/apt"}, Tests: []string{"[ a = b,c ]"}, Commands: []string{"apt-get", "dpkg", "sed"},
		})
		call, err := loaded.ParseCall([]string{"id", "--provider", "apt", "--state", "absent"})
		wantEqual(t, err, nil)
		wantEqual(t, call.Given, cconfig.Parameters{"provider": {"apt"}, "state": {"absent"}})
	}
}

func TestScriptsAreProvedOrVouchedFor(t *testing.T) {
	// The digits say: the manifest is impure, the gencode is, a message may be
	// written, an explorer runs global ones, the call's input may be read.
	for want, files := range map[string]tree{
		"00000": {"__x/manifest": "  # $__messages_in", "__x/README.md": "$__messages_out"},
		"01100": {"__x/manifest": ":", "__x/gencode-remote": `lib=$__type/files/lib; . "$lib"`, "__x/files/lib": "cat $__messages_in"},
		"10100": {"__x/manifest/a": ":", "__x/manifest/b": "date"},
		"00100": {"__x/manifest": "date", "__x/pure": ""},
		"00010": {"__x/explorer/e": `"$__explorer/os"`},
		"00001": {"__x/gencode-remote": `. "$__type/../__y/lib"; cat "$__object/stdin"`, "__y/lib": "a=b"},
	} {
		x := files.load(t)
		got := fmt.Sprint(x.ManifestReadsMessages, x.GencodeReadsMessages, x.WritesMessages, x.RunsGlobalExplorers, x.ReadsStdin)
		wantEqual(t, strings.NewReplacer("true", "1", "false", "0", " ", "").Replace(got), want)
	}
}

func TestRolesComeFromAttributesAndNotFromNames(t *testing.T) {
	plain := tree{"__x/parameter/optional": "template\nsource\nonchange\nfile"}.load(t)
	wantEqual(t, plain.Roles(), Roles{})
	marked := tree{"__x/attributes/body": "Role: template", "__x/attributes/then": "Role: OnChange"}.load(t)
	wantEqual(t, marked.Roles(), Roles{Template: "body", OnChange: "then", Places: []string{"body"}})
}

func TestUnknownTypePointsToAnInstalledCopy(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	dir := home + "/.local/lib/python3.12/site-packages/cdist/conf"
	if err := os.MkdirAll(dir+"/type/__rarely_seen", 0o755); err != nil {
		t.Fatal(err)
	}
	_, err := libraryOf(t).Load("__rarely_seen")
	wantError(t, err, "--fallback-dir "+dir, "fallback_dir = "+dir)
}

func TestBuiltinTypesUnpackAndLoad(t *testing.T) {
	cache := t.TempDir()
	dir, err := Unpack(cache)
	if again, _ := Unpack(cache); err != nil || again != dir {
		t.Fatalf("got %s, %v, and then %s", dir, err, again)
	}
	library := libraryOf(t, dir)
	wantEqual(t, mustLoad(t, library, "__file").Native, "file")
	for _, name := range library.Names() {
		mustLoad(t, library, name)
	}
	wantEqual(t, nil, walkBuiltin(func(name string, content []byte) {
		info, err := os.Stat(filepath.Join(dir, name))
		if err != nil {
			t.Error(err)
		} else if (info.Mode()&0o100 != 0) != strings.HasPrefix(string(content), "#!") {
			t.Errorf("%s has the mode %v", name, info.Mode())
		}
	}))
}

func BenchmarkWarmStart(b *testing.B) {
	cache := b.TempDir()
	start := func() {
		dir, err := Unpack(cache)
		if err == nil {
			_, err = libraryOf(b, dir).site.View(cache, "")
		}
		if err != nil {
			b.Fatal(err)
		}
	}
	start()
	for b.Loop() {
		start()
	}
}
