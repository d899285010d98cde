// Package typetest runs the cases in types' tests/ directories. A case is applied by the
// real engine to a scratch directory on a target, which by default is this machine.
package typetest

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"cdist/conf"
	"cdist/internal/script"
	"cdist/internal/stat"
	"cdist/internal/suggest"
	"cdist/internal/textfile"
	"cdist/types"
)

// Case is one directory below a type's tests/.
type Case struct {
	// name is TYPE/CASE.
	name, dir string
}

// Find lists the cases that names select, each a TYPE or TYPE/CASE; without names,
// those of all the site's own types. To find none is an error.
func Find(site *conf.Site, names []string) (cases []Case, err error) {
	for _, name := range names {
		found, err := findNamed(site, name)
		if err != nil {
			return nil, err
		}
		cases = append(cases, found...)
	}
	if len(names) > 0 {
		return cases, nil
	}
	for _, name := range site.TypeNames() {
		if dir, _ := site.TypeDir(name); isOwn(site, dir) {
			found, err := casesOf(name, dir)
			if err != nil {
				return nil, err
			}
			cases = append(cases, found...)
		}
	}
	if len(cases) == 0 {
		return nil, errors.New("no type of the site has a case in tests/NAME/; name the site with -c DIR, or see `cdist type test --help`")
	}
	return cases, nil
}

// isOwn is false for a type that is built in, or from a fallback dir.
func isOwn(site *conf.Site, typeDir string) bool {
	return slices.Contains(site.OwnDirs(), filepath.Dir(filepath.Dir(typeDir)))
}

func findNamed(site *conf.Site, name string) ([]Case, error) {
	typeName, caseName, _ := strings.Cut(strings.TrimSuffix(name, "/"), "/")
	if !strings.HasPrefix(typeName, "__") {
		typeName = "__" + typeName
	}
	kind, err := types.NewLibrary(site).Load(typeName)
	if err != nil {
		return nil, err
	}
	cases, err := casesOf(typeName, kind.Dir)
	cases = slices.DeleteFunc(cases, func(c Case) bool { return caseName != "" && filepath.Base(c.dir) != caseName })
	switch {
	case err != nil || len(cases) > 0:
		return cases, err
	case !isOwn(site, kind.Dir):
		return nil, fmt.Errorf("%s is not one of the site's own types, and comes without that case; name its conf dir with -c DIR", typeName)
	case caseName == "":
		caseName = "NAME"
	}
	return nil, fmt.Errorf("found no case for %s; write one as %s", name, filepath.Join(kind.Dir, "tests", caseName, "manifest"))
}

func casesOf(typeName, typeDir string) (cases []Case, err error) {
	tests := filepath.Join(typeDir, "tests")
	if !stat.IsDir(tests) {
		return nil, nil
	}
	if loose := filepath.Join(tests, "manifest"); stat.Present(loose) && !stat.IsDir(loose) {
		return nil, fmt.Errorf("nothing reads %s; each case has a directory of its own, as in tests/NAME/manifest", loose)
	}
	entries, err := os.ReadDir(tests)
	for _, entry := range entries {
		if dir := filepath.Join(tests, entry.Name()); stat.IsDir(dir) && entry.Name()[0] != '.' {
			cases = append(cases, Case{typeName + "/" + entry.Name(), dir})
		}
	}
	return cases, err
}

func (c Case) path(entry string) string { return filepath.Join(c.dir, entry) }
func (c Case) has(entry string) bool    { return stat.Present(c.path(entry)) }

// contents is what a case gives and expects.
type contents struct {
	// after is nil if any result will do.
	before, after tree
	verify        []byte
	// errors are the texts with which the run must fail, if it must.
	errors []string
}

func (c Case) read() (contents, error) {
	var read contents
	err := c.checkNames()
	if err == nil {
		read.before, err = readTree(c.path("before"))
	}
	if err == nil && c.has("error") {
		read.after = read.before
		read.errors, err = readErrors(c.path("error"))
	}
	if err == nil && c.has("after") {
		read.after, err = readTree(c.path("after"))
	}
	if err == nil && c.has("verify") {
		read.verify, err = script.Read(c.path("verify"))
	}
	return read, err
}

// checkNames keeps a case from passing because its expectation is misspelt.
func (c Case) checkNames() error {
	known := []string{
		"manifest", "before", "after", "verify", "error", "facts.yaml", "needs-host",
		"files", "type", "types", "explorer", "hiera.yaml", "data", "facts", "facts.d", "functions", "conflicthandler",
	}
	entries, err := os.ReadDir(c.dir)
	for _, entry := range entries {
		name := entry.Name()
		if slices.Contains(known, name) || name[0] == '.' || strings.HasSuffix(name, "~") || strings.HasPrefix(name, "README") {
			continue
		}
		advice := "a case holds manifest, before/, after/, verify, error and facts.yaml, and other files in files/"
		if meant, near := suggest.Closest(strings.TrimSuffix(name, ".sh"), known); near {
			advice = "did you mean " + meant + "?"
		}
		return fmt.Errorf("nothing reads %s; %s", c.path(name), advice)
	}
	if err == nil && !c.has("manifest") {
		return fmt.Errorf("%s: %w; it declares the objects to test", c.path("manifest"), fs.ErrNotExist)
	}
	return err
}

func readErrors(file string) (texts []string, err error) {
	content, err := textfile.Read(file)
	for line := range strings.Lines(string(textfile.Decode(content))) {
		if line = strings.TrimSpace(line); line != "" {
			texts = append(texts, line)
		}
	}
	if err == nil && texts == nil {
		err = fmt.Errorf("%s is empty; give it a part of the error that the run must end with", file)
	}
	return texts, err
}
