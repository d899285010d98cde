package filemapper

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"cdist/cconfig"
	"cdist/types/filemapper/internal/format"
)

// adapter makes a Mapper of a format. It adds what a mapper directory may hold
// beside the format: target-files, select-file, the hooks and unlink-empty.
type adapter struct {
	format              format.Mapper
	setup               Setup
	targets, selection  *pathScript
	preFlush, postFlush string
	unlinkEmpty         bool
}

func adapt(mapper format.Mapper, setup Setup) (Mapper, error) {
	targets, errTargets := loadPathScript(setup, "target-files")
	selection, errSelection := loadPathScript(setup, "select-file")
	preFlush, _, errPre := readEntry(setup.Dir, "pre-flush")
	postFlush, _, errPost := readEntry(setup.Dir, "post-flush")
	if err := cmp.Or(errTargets, errSelection, errPre, errPost); err != nil {
		return nil, err
	}
	return &adapter{mapper, setup, targets, selection, preFlush, postFlush, hasEntry(setup.Dir, "unlink-empty")}, nil
}

// replacedByFile reports whether --file replaces a script's answer. It does unless
// the script could have read it, or it is a property of the record.
func (a *adapter) replacedByFile(script *pathScript, wish Wish) bool {
	return wish.Parameters.Has("file") && !slices.Contains(a.setup.Properties, "file") && (script == nil || !script.perObject)
}

func (a *adapter) TargetFiles(wish Wish, files Files) ([]string, error) {
	if a.targets != nil && !a.replacedByFile(a.targets, wish) {
		return a.targets.paths(wish)
	}
	paths, err := a.format.TargetFiles(format.Wish(wish), formatFiles{files})
	if err != nil && a.targets == nil && a.selection != nil && wish.ID != "" {
		// The format knows no file, so the selected one is the only one.
		return a.selection.paths(wish)
	}
	return paths, err
}

func (a *adapter) SelectFile(wish Wish, files Files) (string, error) {
	script := cmp.Or(a.selection, a.targets)
	if script == nil || a.replacedByFile(script, wish) {
		return a.format.SelectFile(format.Wish(wish), formatFiles{files})
	}
	paths, err := script.paths(wish)
	switch {
	case err != nil:
		return "", err
	case script == a.selection && len(paths) > 1:
		return "", fmt.Errorf("%s printed %d paths; it must print one", script.path, len(paths))
	case script == a.targets && (len(paths) > 1 || format.IsGlob(paths[0])):
		return "", fmt.Errorf("%s names several files; add a script select-file beside it that prints the one for an object", script.path)
	}
	return paths[0], nil
}

func (a *adapter) Handling(path string) Handling {
	handling := Handling(a.format.Handling(path))
	handling.PreFlush = cmp.Or(a.preFlush, handling.PreFlush)
	handling.PostFlush = cmp.Or(a.postFlush, handling.PostFlush)
	handling.UnlinkEmpty = handling.UnlinkEmpty || a.unlinkEmpty
	return handling
}

func (a *adapter) Claim(wish Wish) (Claim, error) {
	key, want, err := a.format.Claim(format.Wish(wish))
	if wish.Absent && key != "" {
		want = "absent"
	}
	claim := Claim{Record: key, Want: want}
	if mounter, ok := a.format.(format.Mounter); ok && err == nil {
		claim.MountPoint, claim.MountSource = mounter.Mounts(format.Wish(wish))
	}
	return claim, err
}

func (a *adapter) ParseFile(path string, content []byte) (Document, error) {
	editor, err := a.format.ParseFile(path, content)
	if err != nil {
		return nil, err
	}
	return document{editor}, nil
}

func (*adapter) FormatFile(parsed Document) ([]byte, error) {
	d, ok := parsed.(document)
	if !ok {
		return nil, fmt.Errorf("cannot format a %T, which another mapper parsed", parsed)
	}
	return d.editor.Content()
}

// document makes a Document of an editor. A change shares the edit's slices.
type document struct{ editor format.Editor }

func changeOf(e format.Edit) Change {
	return Change{Action(e.Action), e.Differences, e.Messages, e.Touched}
}

func (d document) Check(wish Wish) (Change, error) {
	e, err := d.editor.Plan(format.Wish(wish))
	return changeOf(e), err
}

func (d document) Apply(wish Wish) (Change, error) {
	e, err := d.editor.Plan(format.Wish(wish))
	if err == nil && e.Action != format.None {
		e.Do()
	}
	return changeOf(e), err
}

func (d document) Entries(filter cconfig.Parameters) ([]Entry, error) {
	return format.Map(d.editor.Entries(filter), func(e format.Entry) Entry { return Entry(e) }), nil
}

// Recall tells a document of a wish that an earlier version of its file has met.
func Recall(parsed Document, wish Wish) {
	d, _ := parsed.(document)
	if editor, ok := d.editor.(format.Recaller); ok {
		editor.Recall(format.Wish(wish))
	}
}

// InEffect gives those of a document's entries that no other file overrides. A
// call for one of the others would be refused.
func InEffect(parsed Document, entries []Entry, files Files) ([]Entry, error) {
	d, _ := parsed.(document)
	editor, ok := d.editor.(format.Overridable)
	if !ok {
		return entries, nil
	}
	var kept []Entry
	for _, entry := range entries {
		overridden, err := editor.Overridden(format.Entry(entry), formatFiles{files})
		if err != nil {
			return nil, err
		}
		if !overridden {
			kept = append(kept, entry)
		}
	}
	return kept, nil
}

// formatFiles shows a format the editors behind the engine's documents.
type formatFiles struct{ Files }

func (f formatFiles) Open(path string) (format.Editor, error) {
	parsed, err := f.Files.Open(path)
	d, _ := parsed.(document)
	return d.editor, err
}

// pathScript is a script that prints paths, with its remembered answers.
type pathScript struct {
	path string
	run  Runner
	// perObject is set if the script may look at the object. Otherwise one
	// answer serves all objects.
	perObject bool
	// answers are kept by the object and its values, since an override may change those.
	answers map[string][]string
}

func loadPathScript(setup Setup, name string) (*pathScript, error) {
	text, found, err := readEntry(setup.Dir, name)
	if !found {
		return nil, err
	}
	return &pathScript{
		path: filepath.Join(setup.Dir, name), run: setup.Run,
		perObject: strings.Contains(text, "__object") || strings.Contains(text, "$__type/") || strings.Contains(text, "${__type}/"),
		answers:   map[string][]string{},
	}, nil
}

// paths gives at least one absolute path.
func (p *pathScript) paths(wish Wish) ([]string, error) {
	var question string
	var object *Wish
	if p.perObject {
		question, object = fmt.Sprintf("%q %q %q", wish.Name, wish.ID, wish.Parameters), &wish
	}
	if known, found := p.answers[question]; found {
		return slices.Clone(known), nil
	}
	output, err := p.run(p.path, nil, nil, nil, object)
	if err != nil {
		return nil, err
	}
	paths := strings.FieldsFunc(string(output), func(r rune) bool { return r == '\n' })
	for _, path := range paths {
		if !strings.HasPrefix(path, "/") || !format.Callable(path) {
			return nil, fmt.Errorf("%s printed %q; it must print absolute paths, one a line", p.path, path)
		}
	}
	if len(paths) == 0 {
		return nil, fmt.Errorf("%s printed no path", p.path)
	}
	p.answers[question] = paths
	return slices.Clone(paths), nil
}
