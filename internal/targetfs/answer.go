package targetfs

import (
	"bytes"
	"errors"
	"fmt"
	"path"
	"strconv"
	"strings"
)

// sighting is all that one answer says about one path, as it was spelt.
type sighting struct {
	node Node
	finding
	// looked is set if the status was asked for, so that silence means missing.
	looked bool
}

// answer collects the records of a reply: the mark, a tag, a space and a body.
type answer struct {
	sightings map[string]*sighting
	order     []string
	// current is the path named by the last "at" record.
	current     *sighting
	currentPath string
	// heads is the last output of head, which counts only if that has succeeded.
	heads    []byte
	finished bool
}

func (a *answer) at(name string) *sighting {
	s := a.sightings[name]
	if s == nil {
		s = &sighting{}
		a.sightings[name] = s
		a.order = append(a.order, name)
	}
	return s
}

func (fs *FS) take(r *request, output []byte) error {
	a := &answer{sightings: map[string]*sighting{}, current: &sighting{}}
	for _, name := range r.all {
		a.at(name).looked = true
	}
	for record := range bytes.SplitSeq(output, []byte(r.mark)) {
		tag, body, _ := bytes.Cut(record, []byte(" "))
		if err := fs.takeRecord(r, a, string(tag), body); err != nil {
			return fmt.Errorf("exploring files: %w", err)
		}
	}
	if !a.finished || len(r.all) > 0 && (fs.system == nil || a.at("/").node.Kind != Directory) {
		return errors.New("exploring files: the answer is incomplete; does the target have a working stat or ls?")
	}
	for key := range r.accounts {
		if _, known := fs.accounts[key]; !known {
			fs.accounts[key] = accountID{}
		}
	}
	fs.placeNodes(a)
	fs.placeFindings(r, a)
	return nil
}

func (fs *FS) takeRecord(r *request, a *answer, tag string, body []byte) (err error) {
	switch s := a.current; tag {
	case "system":
		fs.system, err = parseSystem(string(body))
	case "repaired":
		fs.repaired = append(fs.repaired, string(body))
	case "at":
		a.currentPath = string(body)
		a.current = a.at(a.currentPath)
	case "looked":
		s.looked = true
	case "stat":
		s.looked = true
		err = parseStat(&s.node, a.currentPath, string(body))
	case "ls":
		s.looked = true
		if len(body) > 0 {
			err = parseListing(&s.node, a.currentPath, string(body))
		}
	case "listing":
		err = a.takeListing(string(body))
	case "target":
		s.node.Target = strings.TrimSuffix(string(body), "\n")
	case "closed":
		s.closed = true
	case "sealed":
		s.sealed = true
	case "digest":
		s.digest, _, _ = strings.Cut(strings.TrimSpace(string(body)), " ")
	case "digests":
		for line := range strings.Lines(string(body)) {
			if start := strings.IndexByte(line, '/'); start > 0 {
				a.at(strings.TrimSuffix(line[start:], "\n")).digest, _, _ = strings.Cut(line, " ")
			}
		}
	case "content":
		s.takeContent(body)
	case "heads":
		a.heads = body
	case "whole":
		a.takeHeads(r.detour)
	case "names":
		s.tried |= Names
		s.names = strings.FieldsFunc(string(body), func(r rune) bool { return r == '/' })
	case "problem":
		s.content, s.problem = nil, strings.TrimSpace(string(body))
	case "output":
		index, err := strconv.Atoi(string(body))
		if err != nil || index < 0 || index >= len(r.commands) {
			return fmt.Errorf("an answer to a question that was not asked: %.40q", body)
		}
		a.current = &sighting{}
		fs.outputs[r.commands[index]] = &a.current.finding
	case string(Users), string(Groups):
		fs.takeAccounts(Database(tag), string(body))
	case "finished":
		a.finished = true
	}
	return err
}

func (s *sighting) takeContent(body []byte) {
	s.tried |= Bytes
	if s.content = body[:len(body):len(body)]; len(body) > MaxBytes {
		s.content, s.problem = nil, fmt.Sprintf("it is larger than the limit of %d MiB for a file that is edited", MaxBytes>>20)
	}
}

// takeHeads reads files under headings. The first is /dev/null.
func (a *answer) takeHeads(detour string) {
	for _, file := range bytes.Split(a.heads, []byte("\n==> "+detour))[1:] {
		name, content, _ := bytes.Cut(file, []byte(" <==\n"))
		a.at(string(name)).takeContent(content)
	}
}

// takeListing reads ls's lines about names that hold no space.
func (a *answer) takeListing(text string) error {
	for line := range strings.Lines(text) {
		_, rest, ok := strings.Cut(line, " /")
		if !ok {
			continue
		}
		name, _, _ := strings.Cut(strings.TrimSuffix("/"+rest, "\n"), " ")
		s := a.at(name)
		s.looked = true
		if err := parseListing(&s.node, name, line); err != nil {
			return err
		}
	}
	return nil
}

// placeNodes files each status under its resolved path. That can take several
// passes, since a path may lead through links that are reported after it.
// Earlier findings stand, because predictions have been built on them.
func (fs *FS) placeNodes(a *answer) {
	for waiting := a.order; len(waiting) > 0; {
		var later []string
		for _, name := range waiting {
			if s := a.sightings[name]; s.looked && path.IsAbs(name) && !fs.placeNode(name, s) {
				later = append(later, name)
			}
		}
		if len(later) == len(waiting) {
			return
		}
		waiting = later
	}
}

func (fs *FS) placeNode(name string, s *sighting) (done bool) {
	dir, base := path.Split(name)
	resolved := "/"
	if name != "/" {
		parent, unknown, err := fs.walk(dir, true, nil)
		if unknown != "" {
			return false
		}
		if err != nil || parent.Node.Kind != Directory || base == "" || base == "." || base == ".." {
			return true
		}
		resolved = path.Join(parent.Path, base)
	}
	if old := fs.found[resolved]; old == nil {
		node := s.node
		node.found = &finding{}
		fs.found[resolved] = &node
	} else if old.Kind == Symlink && old.Target == "" {
		s.node.found = old.found
		*old = s.node
	}
	return true
}

// placeFindings gives content, digests and names to the nodes that they are of.
func (fs *FS) placeFindings(r *request, a *answer) {
	for _, name := range a.order {
		s, asked := a.sightings[name], r.paths[name]
		if !path.IsAbs(name) || asked == 0 && s.tried == 0 && !s.closed && !s.sealed {
			continue
		}
		follow := s.tried != 0 || s.digest != "" || s.closed || s.sealed || asked&Follow != 0
		place, unknown, err := fs.walk(name, follow, nil)
		if unknown != "" || err != nil || place.Node.found == nil {
			continue
		}
		found := place.Node.found
		found.closed, found.sealed = found.closed || s.closed, found.sealed || s.sealed
		relevant := map[Kind]Need{File: Digest | Bytes, Directory: Names}[place.Node.Kind]
		fresh := (asked | s.tried) & relevant &^ found.tried
		if fresh == 0 || found.tried&Bytes != 0 {
			continue
		}
		found.tried |= fresh
		found.content, found.names, found.problem = s.content, s.names, s.problem
		if s.digest != "" {
			found.digest = s.digest
		}
		unanswered := fresh&(Bytes|Names)&^s.tried != 0 || fresh == Digest && s.digest == ""
		if unanswered && found.problem == "" {
			found.problem = "permission denied, or it changed just then"
		}
	}
}
