package lint

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"cdist/internal/stat"
	"cdist/internal/suggest"
	"cdist/internal/textfile"
	"cdist/types"
	"cdist/types/filemapper"
	"cdist/types/provider"
)

// localScripts are the entries of a type that run on the controller, but for its manifest.
const localScripts = "gencode-local gencode-remote gencode-refresh gencode-undo validate pre-run-check " +
	"autorequire autobefore autonotify autosubscribe conflicthandler"

const typeEntries = "attributes parameter explorer manifest " + localScripts + " inherits provider rules mapper " +
	"singleton nonparallel pure only-checks install deprecated native hiera.yaml data facts facts.d functions files README.md man.rst"

func (c *checker) checkTypeDir(confDir, dir string) {
	name := filepath.Base(dir)
	winner, ok := c.site.TypeDir(name)
	switch {
	case !stat.IsDir(dir) && strings.HasPrefix(name, "__"):
		c.report(dir, 0, "a type must be a directory")
	case !ok && slices.ContainsFunc([]string{"manifest", "gencode-remote", "attributes", "parameter"}, func(entry string) bool { return stat.Present(filepath.Join(dir, entry)) }):
		c.report(dir, 0, "this type cannot be called; its name must start with two underscores")
	case winner == dir:
		c.checkType(name, dir)
	case winner == filepath.Join(confDir, "types", name) && !sameDir(winner, dir):
		c.report(dir, 0, "%s hides this type; keep one of the two", winner)
	}
}

func sameDir(a, b string) bool {
	a, errA := filepath.EvalSymlinks(a)
	b, errB := filepath.EvalSymlinks(b)
	return errA == nil && errB == nil && a == b
}

func (c *checker) checkType(name, dir string) {
	c.checkSpelling(dir, strings.Fields(typeEntries))
	c.checkSpelling(filepath.Join(dir, "parameter"), []string{"required", "required_multiple", "optional", "optional_multiple", "boolean", "default", "deprecated"})
	c.checkScripts(filepath.Join(dir, "explorer"), role{remote: true})
	c.checkScripts(filepath.Join(dir, "manifest"), role{declares: true, overrides: stat.Present(filepath.Join(dir, "inherits"))})
	for entry := range strings.FieldsSeq(localScripts) {
		c.checkScripts(filepath.Join(dir, entry), role{})
	}
	c.checkFunctionsAndFacts(dir, strings.TrimPrefix(name, "__")+"::")
	t, err := c.library.Load(name)
	if err != nil {
		c.reportError(err)
		return
	}
	if _, err := t.Defaults("", nil, nil); err != nil {
		c.report(filepath.Join(dir, "attributes"), 0, "%v", err)
	}
	for _, a := range t.Attributes {
		c.checkAttribute(t, a)
	}
	for _, p := range t.Providers {
		c.checkProvider(p)
	}
	if len(t.Providers) > 0 {
		c.checkRules(t)
	} else {
		c.checkRuleSpelling(filepath.Join(dir, "rules"))
	}
	if t.MapperDir != "" {
		c.checkMapper(t)
	}
}

// checkSpelling finds entries that the engine ignores because of a slip in
// their name. Any other stranger may be the author's own file.
func (c *checker) checkSpelling(dir string, known []string) {
	for _, path := range c.entries(dir) {
		name := filepath.Base(path)
		meant, near := suggest.Closest(strings.TrimSuffix(name, ".sh"), known)
		inert := meant == "files" || meant == "man.rst" || meant == "README.md" || meant == "data" || meant == "install" || meant == "native"
		if near && !inert && !slices.Contains(known, name) && !stat.Present(filepath.Join(dir, meant)) && !isLibrary(name) {
			c.report(path, 0, "nothing reads this; did you mean %s?", meant)
		}
	}
}

// isLibrary knows the usual names of a file of shell functions.
func isLibrary(name string) bool { return name == "functions.sh" || name == "facts.sh" }

func (c *checker) checkAttribute(t *types.Type, a *types.Attribute) {
	file := filepath.Join(t.Dir, "attributes", a.Name)
	if !stat.Present(file) {
		return // It is inherited, or the engine's own.
	}
	if dialect, isShell := dialectOf(filepath.Base(cmp.Or(c.LocalShell, "sh"))); isShell {
		for key, code := range map[string]string{"Munge": a.Munge, "Validate": a.Validate, "Default-Command": a.DefaultCommand} {
			if parsed, _, message := parseShell(code, dialect); parsed == nil {
				c.report(file, 0, "%s: %s", key, message)
			}
		}
	}
	var rivals []string
	for _, other := range t.Attributes {
		if a.Exact && !other.Exact && strings.HasPrefix(other.Name, a.Name) {
			rivals = append(rivals, other.Name)
		}
	}
	if len(rivals) == 1 {
		c.report(file, 0, "--%s cannot be given: it is Exact, and so loses to the abbreviation of --%s", a.Name, rivals[0])
	}
}

func (c *checker) checkRules(t *types.Type) {
	named, err := provider.CheckRules(t)
	c.reportError(err)
	for _, name := range named {
		if _, known := c.site.TypeDir(name); !known {
			_, err := c.library.Load(name)
			c.report(filepath.Join(t.Dir, "rules"), 0, "%v", err)
		}
	}
}

// checkRuleSpelling is for a type without providers, where a run passes over unknown lines.
func (c *checker) checkRuleSpelling(file string) {
	content, _ := textfile.Read(file) // Loading the type has reported any error that matters.
	for _, rule := range types.SplitRules(string(content)) {
		if meant, near := suggest.Closest(rule.Name, types.CommonRules()); near && meant != rule.Name {
			c.report(file, rule.Line, "nothing reads the rule %q; did you mean %s?", rule.Name, meant)
		}
	}
}

func (c *checker) checkProvider(p *types.Provider) {
	c.checkSpelling(p.Dir, []string{"confine", "defaultfor", "commands", "alias", "instances", "create", "destroy", "flush", "batch"})
	if p.Instances == "" {
		c.report(p.Dir, 0, "the provider lacks the script \"instances\", which prints the target's records")
	} else {
		c.checkScript(p.Instances, role{remote: true})
	}
	for _, script := range []string{p.Create, p.Destroy, p.Flush, p.Batch} {
		if script != "" {
			c.checkScript(script, role{})
		}
	}
}

func (c *checker) checkMapper(t *types.Type) {
	local, remote := []string{"target-files", "select-file", "parse", "format", "gencode"}, []string{"pre-flush", "post-flush"}
	c.checkSpelling(t.MapperDir, slices.Concat(local, remote, []string{"use", "unlink-empty"}))
	for _, name := range slices.Concat(local, remote) {
		c.checkScripts(filepath.Join(t.MapperDir, name), role{remote: slices.Contains(remote, name)})
	}
	setup := filemapper.Setup{Dir: t.MapperDir, Fact: func(string) (string, bool) { return "", false }}
	for _, a := range t.Attributes {
		if a.Property {
			setup.Properties = append(setup.Properties, a.Name)
		}
		if a.Multiple {
			setup.Multiple = append(setup.Multiple, a.Name)
		}
	}
	_, err := filemapper.Open(setup) // Opening runs none of the scripts.
	c.reportError(err)
}
