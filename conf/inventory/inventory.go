// Package inventory keeps the hosts of a fleet and their tags.
//
// The store is a directory with a file per host and a tag per line, as in
// cdist 7. That is format version 1, which needs no marker; a later format will
// name itself in the file ".format", and is refused here. A host's name is a
// valid target and so cannot leave the directory. Reading creates nothing, and
// each file is replaced atomically under a lock.
//
// An inventory of Ansible's is read whole when it is opened, and cannot be changed.
package inventory

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"cdist/internal/textfile"
	"cdist/internal/value"
	"cdist/remote"
)

const formatVersion = "1"

// Inventory is a store, whose directory need not exist yet.
type Inventory struct {
	dir string
	// ansible is nil for a store of ours. It is a pointer so that an Inventory is comparable.
	ansible *map[string]Host
}

// Host is one entry. Its tags are sorted and distinct.
type Host struct {
	Name string
	Tags []string
	// Variables is a map in an inventory of Ansible's, with templates and ciphertext flagged.
	Variables value.Value
}

// Open checks the format of the store in dir. With no dir, the store is empty
// and cannot be changed. dir may also be an inventory of Ansible's, whose program is then run.
func Open(dir string) (*Inventory, error) {
	inventory := &Inventory{dir: dir}
	if dir == "" {
		return inventory, nil
	} else if IsAnsible(dir) {
		hosts, err := readAnsible(dir)
		if err != nil {
			return nil, err
		}
		inventory.ansible = &hosts
		return inventory, nil
	}
	version, err := os.ReadFile(filepath.Join(dir, ".format"))
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return nil, fmt.Errorf("cannot open the inventory: %w", err)
	case strings.TrimSpace(string(version)) != formatVersion:
		return nil, fmt.Errorf("the inventory %s has format %q, and this cdist reads format %s; use a newer cdist",
			dir, strings.TrimSpace(string(version)), formatVersion)
	}
	return inventory, nil
}

// Hosts returns every entry, sorted by name. Directories, dot files and
// editors' backups are no entries.
func (v *Inventory) Hosts() ([]Host, error) {
	if v.ansible != nil {
		return slices.SortedFunc(maps.Values(*v.ansible), func(a, b Host) int { return strings.Compare(a.Name, b.Name) }), nil
	}
	entries, err := os.ReadDir(v.dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("cannot read the inventory: %w", err)
	}
	var hosts []Host
	for _, entry := range entries {
		name := entry.Name()
		if entry.IsDir() || name[0] == '.' || name[0] == '#' || strings.HasSuffix(name, "~") {
			continue
		}
		if err := checkName(name); err != nil {
			return nil, fmt.Errorf("inventory %s: %w; rename or remove that file", v.dir, err)
		}
		tags, found, err := v.read(name)
		if err != nil {
			return nil, err
		}
		if found {
			hosts = append(hosts, Host{Name: name, Tags: tags})
		}
	}
	return hosts, nil
}

// Tags returns the tags of the entry that Find gives.
func (v *Inventory) Tags(host string) ([]string, error) {
	entry, err := v.Find(host)
	return entry.Tags, err
}

// Find returns the entry with exactly this name, or else the one without its user
// and port. That of an unknown host is empty.
func (v *Inventory) Find(host string) (Host, error) {
	target, err := remote.ParseTarget(host)
	if err != nil {
		return Host{}, err
	}
	entry, found, err := v.entry(host)
	if !found && err == nil && !target.Local && target.Host != host {
		entry, _, err = v.entry(target.Host)
	}
	return entry, err
}

func (v *Inventory) entry(name string) (entry Host, found bool, err error) {
	if v.ansible != nil {
		entry, found = (*v.ansible)[name]
		return entry, found, nil
	}
	tags, found, err := v.read(name)
	return Host{Name: name, Tags: tags}, found, err
}

// Matches reports whether the host has any of the tags, or all of them.
func (h Host) Matches(tags []string, all bool) bool {
	has := func(tag string) bool { return slices.Contains(h.Tags, tag) }
	if all {
		return !slices.ContainsFunc(tags, func(tag string) bool { return !has(tag) })
	}
	return slices.ContainsFunc(tags, has)
}

func (v *Inventory) read(name string) (tags []string, found bool, err error) {
	if v.dir == "" {
		return nil, false, nil
	}
	path := filepath.Join(v.dir, name)
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.EISDIR) {
		return nil, false, nil
	}
	if err != nil {
		return nil, false, fmt.Errorf("cannot read the inventory: %w", err)
	}
	lines, err := splitLines(path, content)
	for _, line := range lines {
		// No tag holds a comma, so one can only separate.
		for tag := range strings.SplitSeq(line.Text, ",") {
			if tag = strings.TrimSpace(tag); tag != "" {
				tags = append(tags, tag)
			}
		}
	}
	return distinct(tags), true, err
}

func distinct(tags []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(tags)))
}

func checkName(name string) error {
	if _, err := remote.ParseTarget(name); err != nil {
		return err
	}
	if name[0] == '.' {
		return fmt.Errorf("invalid host %q: it starts with a dot", name)
	}
	return nil
}

// maxListSize keeps a wrong file, such as /dev/zero, from filling the memory.
const maxListSize = 16 << 20

// Line is one entry of a list of hosts or tags.
type Line struct {
	Text string
	// Origin is file:line.
	Origin string
}

// ReadList reads a list with an entry per line. Lines are trimmed, blank ones
// are skipped, and "#" starts a comment anywhere.
func ReadList(name string, r io.Reader) ([]Line, error) {
	content, err := io.ReadAll(io.LimitReader(r, maxListSize+1))
	if err != nil {
		return nil, err
	}
	if len(content) > maxListSize {
		return nil, fmt.Errorf("%s is larger than %d MiB, too large for a list of hosts or tags", name, maxListSize>>20)
	}
	lines, err := splitLines(name, content)
	var entries []Line
	for _, line := range lines {
		if text, _, _ := strings.Cut(line.Text, "#"); text != "" {
			entries = append(entries, Line{strings.TrimSpace(text), line.Origin})
		}
	}
	return entries, err
}

// splitLines returns the lines that are not blank, trimmed.
func splitLines(name string, content []byte) ([]Line, error) {
	text := string(textfile.Decode(content))
	if strings.Contains(text, "\x00") {
		return nil, fmt.Errorf("%s holds NUL bytes, so it is not text; save it as UTF-8", name)
	}
	var lines []Line
	for i, line := range strings.Split(textfile.UnixLines(text), "\n") {
		if line = strings.TrimSpace(line); line != "" {
			lines = append(lines, Line{line, fmt.Sprintf("%s:%d", name, i+1)})
		}
	}
	return lines, nil
}
