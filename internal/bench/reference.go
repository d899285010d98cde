package bench

import (
	"cmp"
	"embed"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"text/template"
)

//go:embed all:reference
var templates embed.FS

// Reference describes the reference site: a conf dir in plain cdist 7 syntax
// with directories, files, links, lines, keys, host entries and a script type,
// and in it a playbook.yml that asks Ansible for the same state.
type Reference struct {
	// Units is the size: the manifest makes two declarations, and 20 a unit.
	Units int
	// Root, if set, stands for "/", so that the site can be applied to this
	// machine. It must have a directory etc, and need no quoting in shell or YAML.
	// cdist 7 cannot run such a site.
	Root string
	// Owner and Group default to root.
	Owner, Group string
}

// Objects counts the objects of the expanded site.
func (r Reference) Objects() int { return 2 + 21*r.Units }

// Top is the directory that holds all that the site manages but /etc/hosts.
func (r Reference) Top() string { return r.Root + "/srv/site" }

// Write puts the site into dir.
func (r Reference) Write(dir string) error {
	r.Owner, r.Group = cmp.Or(r.Owner, "root"), cmp.Or(r.Group, "root")
	return fs.WalkDir(templates, "reference", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		path := filepath.Join(dir, strings.TrimPrefix(name, "reference"))
		if entry.IsDir() {
			return os.MkdirAll(path, 0o755)
		}
		parsed, err := template.New(entry.Name()).Funcs(template.FuncMap{"upTo": upTo, "octet": octet}).ParseFS(templates, name)
		if err != nil {
			return err
		}
		var content strings.Builder
		if err := parsed.Execute(&content, r); err != nil {
			return err
		}
		return os.WriteFile(path, []byte(content.String()), 0o644)
	})
}

func upTo(last int) []int {
	numbers := make([]int, last)
	for i := range numbers {
		numbers[i] = i + 1
	}
	return numbers
}

func octet(unit int) int { return unit%250 + 1 }
