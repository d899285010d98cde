package types

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"cdist/conf"
	"cdist/internal/shell"
	"cdist/internal/suggest"
)

// Library loads the types of a site, each once and only when it is asked for.
// It is safe for concurrent use.
type Library struct {
	site *conf.Site

	mutex          sync.Mutex
	loaded, hidden map[string]*Type
}

// NewLibrary reads nothing yet.
func NewLibrary(site *conf.Site) *Library {
	return &Library{site: site, loaded: map[string]*Type{}, hidden: map[string]*Type{}}
}

// Names lists the site's types, sorted.
func (l *Library) Names() []string { return l.site.TypeNames() }

// Load returns the same *Type for every call with one name. A mistake in the
// type's directory is a *DefinitionError.
func (l *Library) Load(name string) (*Type, error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.load(name, nil)
}

// load takes the types that wait for this one as their ancestor.
func (l *Library) load(name string, heirs []string) (*Type, error) {
	if t, ok := l.loaded[name]; ok {
		return t, nil
	}
	dir, ok := l.site.TypeDir(name)
	if !ok {
		return nil, l.unknown(name)
	}
	t, err := l.read(name, dir, heirs)
	if err == nil {
		l.loaded[name] = t
	}
	return t, err
}

func (l *Library) read(name, dir string, heirs []string) (*Type, error) {
	t, err := readType(l.site, name, dir)
	if err != nil {
		return nil, err
	}
	if err := l.inherit(t, append(heirs, name)); err != nil {
		return nil, err
	}
	t.addEngineAttributes()
	assignRoles(t)
	if err := t.rules.read(t); err != nil {
		return nil, err
	}
	slices.SortFunc(t.Attributes, func(a, b *Attribute) int { return strings.Compare(a.Name, b.Name) })
	return t, nil
}

func (l *Library) inherit(t *Type, chain []string) error {
	file := filepath.Join(t.Dir, "inherits")
	parent, err := readName(file, "parent type")
	if err != nil || parent.text == "" {
		return err
	}
	if slices.Contains(chain, parent.text) {
		return broken(file, parent.number, "inheritance runs in a loop: %s", strings.Join(append(chain, parent.text), " -> "))
	}
	if _, ok := l.site.TypeDir(parent.text); !ok {
		return broken(file, parent.number, "%v", l.unknown(parent.text))
	}
	if t.Parent, err = l.load(parent.text, chain); err != nil {
		return err
	}
	if t.Singleton && !t.Parent.Singleton {
		return broken(file, parent.number, "the singleton %s has no id to give to its parent %s; make both singletons, or neither", t.Name, t.Parent.Name)
	}
	t.Singleton = t.Parent.Singleton
	hasNamevar := t.namevar() != nil
	for _, a := range t.Parent.Attributes {
		if t.Attribute(a.Name) == nil {
			inherited := *a
			inherited.Namevar = a.Namevar && !hasNamevar
			if a.role == roleOnChange || a.role == roleReboot {
				inherited.role = "" // The parent's object runs it.
			}
			t.Attributes = append(t.Attributes, &inherited)
		}
	}
	return nil
}

func (l *Library) unknown(name string) error {
	message := "unknown type " + name
	if dir, ok := installedElsewhere(name); ok {
		return fmt.Errorf("%s; it is not built in, but %s has it: add --fallback-dir %s, or the line \"fallback_dir = %s\" under [GLOBAL] in cdist.cfg",
			message, dir, shell.Quote(dir), dir)
	}
	if meant, ok := suggest.Closest(name, l.Names()); ok {
		return fmt.Errorf("%s; did you mean %s?", message, meant)
	}
	return errors.New(message + "; `cdist type list` shows all types")
}

// installedElsewhere finds a type in the usual places of cdist 7 and skonfig.
func installedElsewhere(name string) (confDir string, ok bool) {
	if !strings.HasPrefix(name, "__") || strings.Contains(name, "/") {
		return "", false
	}
	prefixes := []string{"/usr", "/usr/local", "/usr/pkg", "/opt/homebrew"}
	skonfig := filepath.SplitList(os.Getenv("SKONFIG_PATH"))
	if home, err := os.UserHomeDir(); err == nil {
		prefixes = append(prefixes, home+"/.local", home+"/.local/pipx/venvs/cdist", home+"/.local/share/pipx/venvs/cdist")
		skonfig = append(skonfig, home+"/.skonfig")
	}
	var patterns []string
	for _, dir := range append(skonfig, "/etc/skonfig") {
		patterns = append(patterns, dir, dir+"/set/*")
	}
	for _, prefix := range prefixes {
		patterns = append(patterns, prefix+"/lib*/python3*/*-packages/cdist/conf", prefix+"/share/cdist/conf")
	}
	for _, pattern := range patterns {
		dirs, _ := filepath.Glob(pattern) // A malformed pattern only costs the hint.
		for _, dir := range dirs {
			if info, err := os.Stat(filepath.Join(dir, "type", name)); err == nil && info.IsDir() {
				return dir, true
			}
		}
	}
	return "", false
}
