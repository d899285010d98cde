package compat

import (
	"slices"
	"testing"

	"cdist/conf"
	"cdist/internal/e2e"
	"cdist/internal/testhost"
	"cdist/types"
)

// The sweep makes one call of each type. This covers the parameters that it leaves out.
func TestBuiltInTypesTakeEveryParameterOfTheOracle(t *testing.T) {
	testhost.Need(t, oracleProgram)
	builtin, err := types.Unpack(t.TempDir())
	e2e.Must(t, err)
	ours, theirs := libraryOf(t, builtin), libraryOf(t, oracleConf)
	shared := slices.DeleteFunc(slices.Clone(ours.Names()), func(name string) bool { return !slices.Contains(theirs.Names(), name) })
	if len(shared) == 0 {
		t.Fatal("no built-in type has the name of one of the oracle's")
	}
	for _, name := range shared {
		our, err := ours.Load(name)
		e2e.Must(t, err)
		their, err := theirs.Load(name)
		e2e.Must(t, err)
		for _, attribute := range their.Attributes {
			compareSpellings(t, our, their, attribute)
		}
		for _, attribute := range our.Attributes {
			if known := their.Attribute(attribute.Name); attribute.Required && (known == nil || !known.Required) {
				t.Errorf("%s requires --%s, which the oracle's does not", name, attribute.Name)
			}
		}
	}
}

// compareSpellings tries the parameter's name and each of its abbreviations.
func compareSpellings(t *testing.T, our, their *types.Type, attribute *types.Attribute) {
	t.Helper()
	for length := range len(attribute.Name) {
		args := []string{"--" + attribute.Name[:length+1]}
		if attribute.Kind != types.KindFlag {
			args = append(args, "first", args[0], "second")
		}
		if !their.Singleton {
			args = append(args, "id")
		}
		want, err := their.ParseCall(args)
		if err != nil || !want.Given.Has(attribute.Name) {
			continue
		}
		got, err := our.ParseCall(args)
		if err != nil || !got.Given.Has(attribute.Name) || len(got.Given[attribute.Name]) < len(want.Given[attribute.Name]) {
			t.Errorf("%s %q gives %q and the error %v, want %q", our.Name, args, got.Given, err, want.Given)
		}
	}
}

func libraryOf(t *testing.T, dir string) *types.Library {
	t.Helper()
	site, err := conf.Open(conf.Search{Dirs: []string{dir}})
	e2e.Must(t, err)
	return types.NewLibrary(site)
}
