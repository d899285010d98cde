package sshd

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"cdist/internal/glob"
	"cdist/types/filemapper/internal/format"
	"cdist/types/filemapper/internal/lines"
)

const (
	// includeDirectory holds the files that an Include names without a directory.
	includeDirectory = "/etc/ssh"
	// maxIncludeDepth is sshd's own limit on nested Includes.
	maxIncludeDepth = 16
)

// errOverridden marks the errors that say that another line wins.
var errOverridden = errors.New("sshd takes")

// mainFile gives the file that by convention includes a fragment, or "".
func mainFile(file string) string {
	if dir := path.Dir(file); path.Base(dir) == "sshd_config.d" {
		return strings.TrimSuffix(dir, ".d")
	}
	return ""
}

// scope is what the Match lines above a line, and above the Includes that lead to it, make of it.
type scope struct {
	// matched is set under any Match line, even "Match all".
	matched bool
	// context holds the criteria.
	context string
	// inTarget is set in the wish's file and in those that it includes.
	inTarget bool
}

func (s scope) enter(b *matchBlock) scope {
	return scope{s.matched || b.header != nil, joinContexts(s.context, b.context), s.inTarget}
}

// reading is a line as sshd meets it.
type reading struct {
	*placedSetting
	scope
	file *editor
	// decides is set on the lines that the wish would change or add.
	decides bool
}

type visit struct {
	path string
	scope
}

// includeTree follows sshd through its files, for the connections that a wish is about.
type includeTree struct {
	request
	files format.Files
	// target counts as existing, since an edit may create it.
	target string
	seen   map[visit]bool
	paths  []string
	// read holds the lines that bear on the wish, in sshd's order.
	read []reading
	// missed is an Include of the target's directory whose pattern passes over the target.
	missed *reading
}

func (w request) readTree(files format.Files, root, target string) (*includeTree, error) {
	tree := &includeTree{request: w, files: files, target: target, seen: map[visit]bool{}}
	return tree, tree.walk(root, scope{}, 0)
}

func (t *includeTree) walk(file string, outer scope, depth int) error {
	outer.inTarget = outer.inTarget || file == t.target
	if depth > maxIncludeDepth {
		return fmt.Errorf("%s is included more than %d levels deep, which sshd refuses; nest fewer Includes", file, maxIncludeDepth)
	}
	if t.seen[visit{file, outer}] {
		return nil
	}
	if t.seen[visit{file, outer}] = true; !slices.Contains(t.paths, file) {
		t.paths = append(t.paths, file)
	}
	e, err := format.OpenEditor[*editor](t.files, file)
	if err != nil {
		return err
	}
	for _, r := range t.linesOf(e, file == t.target) {
		r.scope = outer.enter(r.block)
		if r.keyword == t.keyword || r.keyword != "include" {
			t.read = append(t.read, r)
		}
		if r.keyword != "include" || r.decides {
			continue
		}
		included, err := t.expand(r)
		if err != nil {
			return err
		}
		for _, file := range included {
			if err := t.walk(file, r.scope, depth+1); err != nil {
				return err
			}
		}
	}
	return nil
}

// linesOf gives a file's Includes and its lines for the wish's keyword. In the
// target, a line that the wish would add stands among them. Where lines accumulate,
// one of each block stands for all that hold none of the wish's values.
func (t *includeTree) linesOf(e *editor, isTarget bool) []reading {
	names := append(t.names(), "include")
	if t.accumulates() {
		names = append(names, t.parts()...)
	}
	found := oneOfEach([]*matchBlock{e.top}, t.keyword)
	for _, context := range e.contextsCovering(t.context) {
		found = slices.Concat(found, e.find(context, names...), oneOfEach(e.blocks[context], t.keyword))
	}
	slices.SortFunc(found, func(a, b *placedSetting) int { return a.line.Compare(b.line) })
	found = slices.Compact(found)
	var deciding []*placedSetting
	present := true
	if isTarget && t.value != "" && t.accumulates() {
		present = e.holds(t.request)
	} else if isTarget && t.value != "" {
		deciding, present = e.deciding(t.request)
	}
	read := format.Map(found, func(s *placedSetting) reading {
		return reading{placedSetting: s, file: e, decides: slices.Contains(deciding, s)}
	})
	if present {
		return read
	}
	block, after := e.place(t.request)
	if block == nil {
		block = &matchBlock{header: &lines.Line{}, context: t.context}
	}
	earlier := format.Filter(found, func(s *placedSetting) bool { return after != nil && !after.Before(s.line) })
	added := &placedSetting{keywordSetting: t.keywordSetting, block: block}
	return slices.Insert(read, len(earlier), reading{placedSetting: added, file: e, decides: true})
}

func (t *includeTree) expand(include reading) (files []string, err error) {
	for _, pattern := range include.words {
		if !path.IsAbs(pattern) {
			pattern = path.Join(includeDirectory, pattern)
		}
		matches, err := t.files.Glob(pattern)
		if err != nil {
			return nil, err
		}
		// As in Glob, a wildcard covers neither a slash nor the dot of a hidden name.
		if slices.EqualFunc(strings.Split(pattern, "/"), strings.Split(t.target, "/"), glob.MatchName) {
			matches = append(slices.Clip(matches), t.target)
		} else if path.Dir(pattern) == path.Dir(t.target) && strings.HasPrefix(path.Base(pattern), "*") {
			t.missed = &include
		}
		files = append(files, slices.Compact(slices.Sorted(slices.Values(matches)))...)
	}
	return files, nil
}

// obeyed gives those of the lines that sshd acts on. It reads the Match blocks
// again for each connection, and what it finds there replaces all else.
func (w request) obeyed(read []reading) []reading {
	if matched := format.Filter(read, func(r reading) bool { return r.matched }); len(matched) > 0 && !isGlobal(w.keyword) {
		read = matched
	}
	if w.accumulates() || w.kind() == everyLine {
		return read
	}
	return read[:min(1, len(read))]
}

// treeOf reads a fragment as a part of its main file, if that includes it.
func (w request) treeOf(file string, files format.Files) (*includeTree, error) {
	main := mainFile(file)
	if main == "" {
		return w.readTree(files, file, file)
	}
	whole, err := w.readTree(files, main, file)
	switch {
	case err != nil || slices.Contains(whole.paths, file):
		return whole, err
	case whole.missed != nil:
		// An Include under other criteria may name the file.
		if e := whole.missed.file; e.includes.Estimate("") == len(e.find("", "include")) {
			return nil, e.Errorf(whole.missed.line, "sshd would ignore %s, since it includes only %s; choose a name that matches", file, whole.missed.value)
		}
	}
	return w.readTree(files, file, file)
}

// checkAbsent refuses a removal that an included file would defeat.
func (w request) checkAbsent(file string, files format.Files) error {
	tree, err := w.readTree(files, file, file)
	for _, r := range tree.read {
		if r.line != nil && r.context == w.context && path.Clean(r.file.Path()) != file && w.forbids(r.placedSetting) {
			return w.overriddenBy(r, file)
		}
	}
	return err
}

// home gives the file in which a wish is met or is to be met. It refuses a wish
// that would have no effect in its own file.
func (w request) home(file string, files format.Files) (string, error) {
	tree, err := w.treeOf(file, files)
	if err != nil {
		return "", err
	}
	now := w.obeyed(format.Filter(tree.read, func(r reading) bool { return r.line != nil }))
	differs := func(r reading) bool { return !slices.Equal(r.words, w.words) }
	if w.accumulates() || !slices.ContainsFunc(now, differs) {
		for _, r := range now {
			if r.inTarget && r.block.context == w.context && r.file.meets(w) && (!w.accumulates() || r.file.gives(w, now)) {
				return path.Clean(r.file.Path()), nil
			}
		}
	}
	then := w.obeyed(tree.read)
	if w.accumulates() {
		if !slices.ContainsFunc(then, func(r reading) bool { return path.Clean(r.file.Path()) == file && (r.decides || r.file.gives(w, then)) }) {
			return "", w.overriddenBy(then[0], file)
		}
	} else if i := slices.IndexFunc(then, func(r reading) bool { return !r.decides && differs(r) }); i >= 0 {
		return "", w.overriddenBy(then[i], file)
	}
	return file, nil
}

// gives reports whether this file's lines among those read hold every value of a wish.
func (e *editor) gives(w request, read []reading) bool {
	return !slices.ContainsFunc(w.parts(), func(part string) bool {
		return !slices.ContainsFunc(read, func(r reading) bool { return r.file == e && slices.Contains(r.parts(), part) })
	})
}

func (w request) overriddenBy(r reading, file string) error {
	if path.Clean(r.file.Path()) == file {
		return r.file.Errorf(r.line, "%w %s from this line, whose Match block also applies and wins; remove the line, or put the block last", errOverridden, w.name)
	}
	return r.file.Errorf(r.line, "%w %s from this line, whatever %s says; remove that line, or manage it with --file %s", errOverridden, w.name, file, r.file.Path())
}

func (m mapper) SelectFile(wish format.Wish, files format.Files) (string, error) {
	file, err := m.Base.SelectFile(wish, files)
	if err != nil {
		return "", err
	}
	w, err := readWish(wish)
	if err != nil {
		return "", err
	}
	if file = path.Clean(file); wish.Absent {
		return file, w.checkAbsent(file, files)
	}
	e, err := format.OpenEditor[*editor](files, file)
	if err != nil {
		return "", err
	}
	if err := e.RefuseBOM("sshd"); err != nil {
		return "", err
	}
	return w.home(file, files)
}

// TargetFiles never makes a record move. A listing covers the included files.
func (m mapper) TargetFiles(wish format.Wish, files format.Files) ([]string, error) {
	if wish.ID != "" {
		file, err := m.SelectFile(wish, files)
		return []string{file}, err
	}
	file, err := m.Base.SelectFile(wish, files)
	if err != nil {
		return nil, err
	}
	tree, err := request{}.readTree(files, file, file)
	return tree.paths, err
}

func (e *editor) Overridden(entry format.Entry, files format.Files) (bool, error) {
	w, err := readWish(format.Wish{ID: entry.ID, Parameters: entry.Properties})
	if err != nil {
		return false, fmt.Errorf("%s: %w", e.Path(), err)
	}
	file := path.Clean(e.Path())
	home, err := w.home(file, files)
	if errors.Is(err, errOverridden) {
		return true, nil
	}
	return home != file, err
}
