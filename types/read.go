package types

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"cdist/conf"
	"cdist/internal/stat"
)

// readType loads what a type's own directory says, without its ancestors.
func readType(site *conf.Site, name, dir string) (*Type, error) {
	t := &Type{Name: name, Dir: dir}
	err := t.readEntries(site)
	if err != nil {
		return nil, err
	}
	if len(t.Providers) > 0 && t.MapperDir != "" || t.Native != "" && t.HasRecords() {
		return nil, broken(dir, 0, "a type may have only one of provider/, mapper/ and native")
	}
	if t.Attributes, err = readParameterDir(filepath.Join(dir, "parameter")); err != nil {
		return nil, err
	}
	if err := t.readAttributeDir(filepath.Join(dir, "attributes")); err != nil {
		return nil, err
	}
	t.examineScripts(site)
	return t, nil
}

func (t *Type) readEntries(site *conf.Site) error {
	markers := map[string]*bool{"singleton": &t.Singleton, "only-checks": &t.OnlyChecks, "install": &t.Install, "nonparallel": &t.Nonparallel}
	directories := map[string]*[]string{"explorer": &t.Explorers, "conflicthandler": &t.handlers}
	scriptLists := map[string]*[]string{
		"manifest": &t.Manifest, "gencode-local": &t.GencodeLocal, "gencode-remote": &t.GencodeRemote,
		"gencode-refresh": &t.GencodeRefresh, "gencode-undo": &t.GencodeUndo,
	}
	scripts := map[string]*string{
		"validate": &t.Validate, "pre-run-check": &t.PreRunCheck,
		"autorequire": &t.AutoRequire, "autobefore": &t.AutoBefore, "autonotify": &t.AutoNotify, "autosubscribe": &t.AutoSubscribe,
	}
	entries, err := os.ReadDir(t.Dir)
	for _, entry := range entries {
		switch name, path := entry.Name(), filepath.Join(t.Dir, entry.Name()); {
		case err != nil:
			return err
		case markers[name] != nil:
			*markers[name] = true
		case directories[name] != nil:
			*directories[name], err = listFiles(path)
		case scriptLists[name] != nil:
			*scriptLists[name], err = conf.Scripts(path)
		case scripts[name] != nil:
			*scripts[name], err = optionalScript(path)
		case name == "deprecated":
			t.Deprecated, err = readDeprecation(path)
		case name == "provider":
			t.Providers, err = readProviders(site, path)
		case name == "mapper" && !stat.IsDir(path):
			return broken(path, 0, "this must be a directory; a built-in format is named in mapper/use")
		case name == "mapper":
			t.MapperDir = path
		case name == "native":
			var native line
			native, err = readName(path, "implementation")
			t.Native = native.text
		}
	}
	return err
}

// addEngineAttributes declares the parameters that the engine reads itself,
// where the type has not.
func (t *Type) addEngineAttributes() {
	if t.HasRecords() && t.Attribute("state") == nil {
		t.Attributes = append(t.Attributes, &Attribute{
			Name: "state", Summary: "Whether it should exist.", Kind: KindString, Exact: true,
			Choices: []string{"present", "absent"}, Default: []string{"present"},
		})
	}
	if len(t.Providers) > 0 && t.Attribute("provider") == nil {
		provider := &Attribute{Name: "provider", Summary: "The provider to use, instead of the one that suits the host.", Kind: KindString, Exact: true}
		for _, p := range t.Providers {
			provider.Choices = append(provider.Choices, p.Name)
		}
		t.Attributes = append(t.Attributes, provider)
	}
}

func readDeprecation(file string) (*Deprecation, error) {
	text, err := readText(file)
	return &Deprecation{Advice: strings.TrimSpace(text)}, err
}

// optionalScript returns path, or "" if nothing is there.
func optionalScript(path string) (string, error) {
	scripts, err := conf.Scripts(path)
	if err != nil || len(scripts) == 0 {
		return "", err
	}
	if scripts[0] != path {
		return "", broken(path, 0, "this must be a script, not a directory")
	}
	return path, nil
}

// listEntries gives the paths in a directory that need not exist, without what
// editors and version control leave there.
func listEntries(dir string) ([]string, error) {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		if info, statErr := os.Stat(dir); statErr == nil && !info.IsDir() {
			return nil, broken(dir, 0, "this must be a directory")
		}
		return nil, err
	}
	var paths []string
	for _, entry := range entries {
		name := entry.Name()
		if name[0] != '.' && !strings.HasSuffix(name, "~") && !strings.HasSuffix(name, "#") {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	return paths, nil
}

func listFiles(dir string) ([]string, error) {
	paths, err := listEntries(dir)
	return slices.DeleteFunc(paths, stat.IsDir), err
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
