// Package bench is the benchmark, and the reference site that it measures.
// docs/speed.md says how to run it and how to read its figures.
package bench

import (
	"cmp"
	"embed"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"text/template"
)

//go:embed all:reference state.tmpl
var templates embed.FS

// Reference describes the reference site: a conf dir in plain cdist 7 syntax
// with directories, files, links, lines, keys, host entries and a script type,
// and in it a playbook.yml and a policy.cf that ask Ansible and CFEngine for the
// same state.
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
		content, err := r.render(name)
		if err != nil {
			return err
		}
		return os.WriteFile(path, []byte(content), 0o644)
	})
}

func (r Reference) render(name string) (string, error) {
	var content strings.Builder
	parsed, err := template.New(filepath.Base(name)).Funcs(template.FuncMap{"upTo": upTo, "octet": octet}).ParseFS(templates, name)
	if err == nil {
		err = parsed.Execute(&content, r)
	}
	return content.String(), err
}

func upTo(last int) []int {
	numbers := make([]int, last)
	for i := range numbers {
		numbers[i] = i + 1
	}
	return numbers
}

func octet(unit int) int { return unit%250 + 1 }

// Verify reports the first way in which a host differs from what the site asks
// for. The host's "/" is at hostRoot on this machine.
func (r Reference) Verify(hostRoot string) error {
	state, err := r.render("state.tmpl")
	if err != nil {
		return err
	}
	counts := map[string]map[string]int{} // by path and line
	for entry := range strings.Lines(strings.TrimSpace(state)) {
		path, rest, _ := strings.Cut(hostRoot+strings.TrimSuffix(entry, "\n"), " ")
		aspect, want, _ := strings.Cut(strings.ReplaceAll(rest, `\n`, "\n"), " ")
		if aspect != "line" {
			if got, err := inspect(path, aspect); err != nil || got != want {
				return cmp.Or(err, fmt.Errorf("%s has the %s %q, want %q", path, aspect, got, want))
			}
			continue
		}
		if counts[path] == nil {
			counts[path], err = countLines(path)
		}
		if times := counts[path][want]; times != 1 {
			return cmp.Or(err, fmt.Errorf("%s has the line %q %d times, want once", path, want, times))
		}
	}
	return nil
}

func inspect(path, aspect string) (string, error) {
	switch aspect {
	case "target":
		target, err := os.Readlink(path)
		return strings.TrimPrefix(target, "./"), err // which CFEngine puts before a relative one
	case "content":
		content, err := os.ReadFile(path)
		return string(content), err
	}
	info, err := os.Lstat(path)
	if err != nil {
		return "", err
	}
	return info.Mode().String(), nil
}

// countLines disregards spacing and comments.
func countLines(path string) (map[string]int, error) {
	content, err := os.ReadFile(path)
	counts := map[string]int{}
	for line := range strings.Lines(string(content)) {
		line, _, _ = strings.Cut(line, "#")
		counts[strings.Join(strings.Fields(line), " ")]++
	}
	return counts, err
}
