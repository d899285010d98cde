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

// errOverridden marks the errors that say that another file wins.
var errOverridden = errors.New("remove that line, or manage it with --file")

// mainFile gives the file that by convention includes a fragment, or "".
func mainFile(file string) string {
	if dir := path.Dir(file); path.Base(dir) == "sshd_config.d" {
		return strings.TrimSuffix(dir, ".d")
	}
	return ""
}

// sourceFile is a file as sshd meets it in its reading.
type sourceFile struct {
	*editor
	path string
	// context is that of the wish as seen inside the file: empty if the Include
	// itself stands under the wish's criteria.
	context string
	// via holds the Include lines that lead to the file, from the outside in.
	via []*lines.Line
}

// includeTree finds the files that matter to the lines under some criteria.
type includeTree struct {
	files format.Files
	// target counts as existing, since an edit may create it.
	target  string
	sources []sourceFile
}

func readTree(files format.Files, root, target, context string) ([]sourceFile, error) {
	tree := includeTree{files: files, target: target}
	err := tree.walk(sourceFile{path: root, context: context})
	return tree.sources, err
}

func (t *includeTree) walk(source sourceFile) (err error) {
	if len(source.via) > maxIncludeDepth || slices.ContainsFunc(t.sources, func(seen sourceFile) bool {
		return seen.path == source.path && seen.context == source.context
	}) {
		return nil
	}
	if source.editor, err = format.OpenEditor[*editor](t.files, source.path); err != nil {
		return err
	}
	t.sources = append(t.sources, source)
	for _, line := range source.includes.Lines("") {
		s, context := source.settings[line], source.context
		if s == nil || s.keyword != "include" || s.block.context != "" && s.block.context != context {
			continue
		}
		if s.block.context != "" {
			context = ""
		}
		included, err := t.expand(s.words)
		if err != nil {
			return err
		}
		for _, file := range included {
			if err := t.walk(sourceFile{path: file, context: context, via: append(slices.Clip(source.via), line)}); err != nil {
				return err
			}
		}
	}
	return nil
}

func (t *includeTree) expand(patterns []string) (files []string, err error) {
	for _, pattern := range patterns {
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
		}
		files = append(files, slices.Compact(slices.Sorted(slices.Values(matches)))...)
	}
	return files, nil
}

// position is a line of one of the sources, or the place after it.
type position struct {
	source sourceFile
	line   *lines.Line
}

// before compares a spot with one in a source that comes later in the walk,
// which is read first only if its Include stands earlier in this file.
func (s position) before(later sourceFile) bool {
	depth := len(s.source.via)
	if len(later.via) <= depth {
		return true
	}
	include := later.via[depth]
	return s.source.settings[include] == nil || s.line == nil || s.line.Before(include)
}

// winner gives the first line that sshd reads for an option with one value. The
// line that the wish would add to the file named adding counts too.
func (w request) winner(sources []sourceFile, adding string) (first position, setting *placedSetting) {
	for _, source := range sources {
		if first.source.editor != nil && first.before(source) {
			continue
		}
		w.context = source.context
		if deciding, _ := source.deciding(w); len(deciding) > 0 {
			first, setting = position{source, deciding[0].line}, deciding[0]
		} else if source.path == adding {
			_, after := source.place(w)
			first, setting = position{source, after}, nil
		}
	}
	return first, setting
}

// home gives the file in which a wish is met or is to be met. It refuses a wish
// that would have no effect in its own file.
func (w request) home(file string, absent bool, files format.Files) (string, error) {
	sources, err := readTree(files, file, file, w.context)
	if err != nil {
		return "", err
	}
	for _, source := range sources[1:] {
		inner := w
		inner.context = source.context
		if absent {
			if found := source.unwanted(inner); len(found) > 0 {
				return "", w.overriddenBy(source, found[0], file)
			}
		} else if w.accumulates() && source.context == w.context && source.holds(w) && !sources[0].holds(w) {
			return source.path, nil
		}
	}
	if absent || w.accumulates() {
		return file, nil
	}
	if spot, s := w.winner(sources, ""); s != nil && s.keyword == w.keyword && slices.Equal(s.words, w.words) && spot.source.context == w.context {
		if spot.source.path != file {
			return spot.source.path, nil
		}
	}
	if main := mainFile(file); main != "" {
		whole, err := readTree(files, main, file, w.context)
		if err != nil {
			return "", err
		}
		if slices.ContainsFunc(whole, func(source sourceFile) bool { return source.path == file }) {
			sources = whole
		}
	}
	if spot, s := w.winner(sources, file); s != nil && spot.source.path != file && !slices.Equal(s.words, w.words) {
		return "", w.overriddenBy(spot.source, s, file)
	}
	return file, nil
}

func (w request) overriddenBy(source sourceFile, s *placedSetting, file string) error {
	return source.Errorf(s.line, "sshd takes %s from this line, whatever %s says; %w %s", w.name, file, errOverridden, source.path)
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
	return w.home(path.Clean(file), wish.Absent, files)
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
	sources, err := readTree(files, file, file, "")
	return format.Map(sources, func(s sourceFile) string { return s.path }), err
}

func (e *editor) Overridden(entry format.Entry, files format.Files) (bool, error) {
	w, err := readWish(format.Wish{ID: entry.ID, Parameters: entry.Properties})
	if err != nil {
		return false, fmt.Errorf("%s: %w", e.Path(), err)
	}
	file := path.Clean(e.Path())
	home, err := w.home(file, false, files)
	if errors.Is(err, errOverridden) {
		return true, nil
	}
	return home != file, err
}
