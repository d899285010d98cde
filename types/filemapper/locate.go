package filemapper

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"cdist/cconfig"
	"cdist/types/filemapper/internal/format"
)

// scripted adds to any mapper what a mapper directory may hold beside the
// format: target-files, select-file, the hooks and unlink-empty.
type scripted struct {
	Mapper
	setup               Setup
	targets, selection  *pathScript
	preFlush, postFlush string
	unlinkEmpty         bool
}

func withScripts(mapper Mapper, setup Setup) (Mapper, error) {
	s := &scripted{Mapper: mapper, setup: setup, unlinkEmpty: hasEntry(setup.Dir, "unlink-empty")}
	var err error
	if s.targets, err = loadPathScript(setup, "target-files"); err != nil {
		return nil, err
	}
	if s.selection, err = loadPathScript(setup, "select-file"); err != nil {
		return nil, err
	}
	if s.preFlush, _, err = readEntry(setup.Dir, "pre-flush"); err != nil {
		return nil, err
	}
	if s.postFlush, _, err = readEntry(setup.Dir, "post-flush"); err != nil {
		return nil, err
	}
	return s, nil
}

// replacedByFile reports whether --file replaces a script's answer. It does unless
// the script could have read it, or it is a property of the record.
func (s *scripted) replacedByFile(script *pathScript, wish Wish) bool {
	return wish.Parameters.Has("file") && !slices.Contains(s.setup.Properties, "file") && (script == nil || !script.perObject)
}

func (s *scripted) TargetFiles(wish Wish, files Files) ([]string, error) {
	if s.targets != nil && !s.replacedByFile(s.targets, wish) {
		return s.targets.paths(wish)
	}
	paths, err := s.Mapper.TargetFiles(wish, files)
	if err != nil && s.targets == nil && s.selection != nil && wish.ID != "" {
		// The format knows no file, so the selected one is the only one.
		return s.selection.paths(wish)
	}
	return paths, err
}

func (s *scripted) SelectFile(wish Wish, files Files) (string, error) {
	script := s.selection
	if script == nil {
		script = s.targets
	}
	if script == nil || s.replacedByFile(script, wish) {
		return s.Mapper.SelectFile(wish, files)
	}
	paths, err := script.paths(wish)
	switch {
	case err != nil:
		return "", err
	case script == s.selection && len(paths) > 1:
		return "", fmt.Errorf("%s printed %d paths; it must print one", script.path, len(paths))
	case script == s.targets && (len(paths) > 1 || format.IsGlob(paths[0])):
		return "", fmt.Errorf("%s names several files; add a script select-file beside it that prints the one for an object", script.path)
	}
	return paths[0], nil
}

func (s *scripted) Handling(path string) Handling {
	handling := s.Mapper.Handling(path)
	if s.preFlush != "" {
		handling.PreFlush = s.preFlush
	}
	if s.postFlush != "" {
		handling.PostFlush = s.postFlush
	}
	handling.UnlinkEmpty = handling.UnlinkEmpty || s.unlinkEmpty
	return handling
}

// pathScript is a script that prints paths, with its remembered answers.
type pathScript struct {
	path string
	run  Runner
	// perObject is set if the script may look at the object. Otherwise one
	// answer serves all objects.
	perObject bool
	answers   map[cconfig.Name]pathAnswer
}

type pathAnswer struct {
	// parameters tells a declaration from an override of it.
	parameters string
	paths      []string
}

func loadPathScript(setup Setup, name string) (*pathScript, error) {
	text, found, err := readEntry(setup.Dir, name)
	if !found {
		return nil, err
	}
	return &pathScript{
		path: filepath.Join(setup.Dir, name), run: setup.Run,
		perObject: strings.Contains(text, "__object") || strings.Contains(text, "$__type/") || strings.Contains(text, "${__type}/"),
		answers:   map[cconfig.Name]pathAnswer{},
	}, nil
}

// paths gives at least one absolute path.
func (p *pathScript) paths(wish Wish) ([]string, error) {
	var (
		name   cconfig.Name
		answer pathAnswer
		object *Wish
	)
	if p.perObject {
		name, answer.parameters, object = wish.Name, fmt.Sprintf("%q %q", wish.ID, wish.Parameters), &wish
	}
	if known, found := p.answers[name]; found && known.parameters == answer.parameters {
		return slices.Clone(known.paths), nil
	}
	output, err := p.run(p.path, nil, nil, nil, object)
	if err != nil {
		return nil, err
	}
	for _, path := range strings.FieldsFunc(string(output), func(r rune) bool { return r == '\n' }) {
		if !strings.HasPrefix(path, "/") || !format.Callable(path) {
			return nil, fmt.Errorf("%s printed %q; it must print absolute paths, one a line", p.path, path)
		}
		answer.paths = append(answer.paths, path)
	}
	if len(answer.paths) == 0 {
		return nil, fmt.Errorf("%s printed no path", p.path)
	}
	p.answers[name] = answer
	return slices.Clone(answer.paths), nil
}
