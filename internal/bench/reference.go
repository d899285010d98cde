// Package bench is the benchmark, and the reference site that it measures.
//
//	go test ./internal/bench -run NONE -bench . -benchtime 1x -timeout 60m
//
// It needs root, because every host is a throw-away one from package testhost.
// Pick cases by name, as in -bench Mitogen/loopback. With -short, sizes shrink
// to what shows that a case works; those figures mean nothing.
//
//	Mitogen/loopback  the reference site against Ansible with Mitogen
//	Mitogen/50ms      the same with that round-trip time
//	Mitogen/fleet     the same on 20 hosts, both tools in parallel
//	ShellTypes        cdist 7's own types on this engine against cdist 7
//	Objects           10,000 objects against 1,000
//	LargeFile         1 GB against scp
//	ManyHosts         200 hosts in one run, with 1,024 open files at most
//
// A unit that ends in -s is wall seconds of the whole command, logging in
// included; -MB is the peak resident size of its largest process; -speedup is
// the peer's time over ours. Peers run in the same benchmark on equal hosts,
// since only ratios carry over from one machine to another. A case fails if a
// command does or if the hosts end up wrong, never because of a figure.
package bench

import (
	"cmp"
	"embed"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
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

// Verify reports the first way in which a host differs from what the site asks
// for. The host's "/" is at hostRoot on this machine.
func (r Reference) Verify(hostRoot string) error {
	top := hostRoot + r.Top()
	var allowed, settings, peers []string
	for _, unit := range upTo(r.Units) {
		if err := verifyUnit(top, unit); err != nil {
			return err
		}
		for _, n := range upTo(3) {
			allowed = append(allowed, fmt.Sprintf("allow 10.%d.0.%d", n, unit))
			settings = append(settings, fmt.Sprintf("key_%d_%d=%d", unit, n, n))
		}
		peers = append(peers, fmt.Sprintf("192.0.2.%d peer%d", octet(unit), unit))
	}
	if err := hasLines(top+"/allow", allowed); err != nil {
		return err
	}
	if err := hasLines(top+"/settings", settings); err != nil {
		return err
	}
	return hasLines(hostRoot+r.Root+"/etc/hosts", peers)
}

func verifyUnit(top string, unit int) error {
	dir, vhost := fmt.Sprintf("%s/u%d", top, unit), fmt.Sprintf("%s/site%d", top, unit)
	modes := map[string]os.FileMode{dir: os.ModeDir | 0o755, dir + "/private": os.ModeDir | 0o700, vhost + ".vhost": 0o644}
	contents := map[string]string{vhost + ".vhost": fmt.Sprintf("listen 80%d\n", unit), vhost + ".enabled": ""}
	for _, n := range upTo(8) {
		file := fmt.Sprintf("%s/f%d.conf", dir, n)
		modes[file], contents[file] = 0o640, fmt.Sprintf("unit = %d\nfile = %d\n", unit, n)
	}
	for path, want := range modes {
		info, err := os.Lstat(path)
		if err != nil {
			return err
		}
		if info.Mode() != want {
			return fmt.Errorf("%s has mode %v, want %v", path, info.Mode(), want)
		}
	}
	for path, want := range contents {
		got, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		if string(got) != want {
			return fmt.Errorf("%s holds %q, want %q", path, got, want)
		}
	}
	for _, n := range upTo(2) {
		link, want := fmt.Sprintf("%s/l%d", dir, n), fmt.Sprintf("f%d.conf", n)
		got, err := os.Readlink(link)
		if err != nil {
			return err
		}
		if got != want {
			return fmt.Errorf("%s points to %s, want %s", link, got, want)
		}
	}
	return nil
}

// hasLines wants each line once, whatever its spacing and comment.
func hasLines(path string, wanted []string) error {
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	counts := map[string]int{}
	for line := range strings.Lines(string(content)) {
		line, _, _ = strings.Cut(line, "#")
		counts[strings.Join(strings.Fields(line), " ")]++
	}
	if i := slices.IndexFunc(wanted, func(line string) bool { return counts[line] != 1 }); i >= 0 {
		return fmt.Errorf("%s has the line %q %d times, want once", path, wanted[i], counts[wanted[i]])
	}
	return nil
}
