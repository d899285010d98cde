package native

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"cdist/internal/plan"
	"cdist/internal/targetfs"
)

// The values of --state.
const (
	present   = "present"
	absent    = "absent"
	exists    = "exists"
	preExists = "pre-exists"
)

// entry is what a __file, __directory, __link or __tree wants at its path.
type entry struct {
	object             *plan.Object
	kind, path, state  string
	owner, group, mode string
	// source is a file or directory on the controller, or a link's target.
	source, template, validate string
	// remoteSource is a file on the target.
	remoteSource string

	hard, force, parents, recursive bool
	sensitive, retracted, decrypt   bool
	// recursions is what --recursive asks of the entries inside.
	recursions []recursion
	// defaultMode is the mode of a new file for which none is given.
	defaultMode uint32
}

func newEntry(object *plan.Object) (*entry, error) {
	p := object.Parameters
	e := &entry{
		object: object, kind: object.Type.Native, path: path.Join("/", object.Identity), state: cmp.Or(p.Get("state"), present),
		owner: p.Get("owner"), group: p.Get("group"), mode: p.Get("mode"),
		source: p.Get("source"), template: p.Get("template"), validate: p.Get("validate"), remoteSource: p.Get("remote-source"),
		hard: p.Get("type") == "hard", force: p.Has("force"), parents: p.Has("parents"), recursive: p.Has("recursive"),
		sensitive: object.HoldsSecret(), decrypt: p.Has("decrypt"), defaultMode: 0o600,
	}
	if owner, group, both := strings.Cut(e.owner, ":"); both && e.group == "" {
		e.owner, e.group = owner, group
	}
	for _, name := range []string{e.owner, e.group} {
		if strings.HasPrefix(name, "-") || strings.ContainsAny(name, ":\n\x00") {
			return nil, fmt.Errorf("%q cannot be the name of a user or group", name)
		}
	}
	if _, err := applyMode(e.mode, 0, false, 0); err != nil {
		return nil, err
	}
	switch {
	case !slices.Contains([]string{nativeFile, nativeDirectory, nativeLink, nativeTree}, e.kind):
		return nil, fmt.Errorf("the file \"native\" of %s names %q, which this cdist does not know", object.Type.Name, e.kind)
	case p.Has("source") && e.source == "" && e.state != absent:
		return nil, errors.New("--source is empty; is a variable unset?")
	case e.hard && e.source == "":
		return nil, errors.New("a hard link is only removed if it is the same file as --source; give that, or use __file --state absent")
	case e.source != "" && e.template != "":
		return nil, errors.New("--source and --template both give the content; keep one")
	case e.remoteSource != "" && e.source+e.template != "":
		return nil, errors.New("--remote-source gives the content, and so does --source or --template; keep one")
	case e.decrypt && e.source == "" && e.state != absent:
		return nil, errors.New("--decrypt needs --source; a template gets its secrets with lookup")
	case e.state == preExists && e.hasContent():
		return nil, errors.New("--state pre-exists only checks that the file is there, so it takes no --source, --remote-source or --template")
	}
	return e, checkValidator(e.validate)
}

func checkValidator(command string) error {
	if command != "" && !strings.Contains(command, "%s") {
		return errors.New("--validate must hold %s, which stands for the new file, as in 'visudo -cf %s'")
	}
	return nil
}

func (e *entry) hasContent() bool { return e.source != "" || e.template != "" || e.remoteSource != "" }

// dictates reports that the file must have the given content, even if it exists.
func (e *entry) dictates() bool { return e.kind == nativeFile && e.state == present && e.hasContent() }

// occupies reports that the entry makes something. One that only removes its
// own kind, or only checks, leaves the path to others.
func (e *entry) occupies() bool { return e.state == present || e.state == exists }

func pathClaim(name string) string { return "path " + name }

func (e *entry) relations() plan.Relations {
	var relations plan.Relations
	if e.occupies() && e.kind != nativeTree {
		relations.Claims = []plan.Claim{{Key: pathClaim(e.path), Want: e.describe()}}
	}
	if e.state != absent {
		relations.Template = e.templateFile()
		if e.decrypt {
			relations.Encrypted = e.source
		}
	}
	needs := ancestorNames(e.path)
	if e.owner != "" {
		needs = append(needs, "__user/"+e.owner)
	}
	if e.group != "" {
		needs = append(needs, "__group/"+e.group)
	}
	switch e.kind {
	case nativeLink:
		source := path.Clean(e.source)
		if !path.IsAbs(source) {
			source = path.Join(path.Dir(e.path), source)
		}
		needs = append(needs, pathClaim(source), "__file"+source, "__directory"+source)
	case nativeTree:
		needs = append(needs, pathClaim(e.path), "__directory"+e.path)
	}
	if e.state == absent {
		relations.Before = append(needs, pathClaim(e.path))
	} else {
		relations.After = needs
	}
	// A file may be what another is bound to, and must then be there first.
	if e.kind == nativeDirectory || e.kind == nativeTree || e.state == absent {
		relations.After = append(relations.After, mountClaim(e.path))
	}
	relations.After = append(relations.After, mountsOver(path.Dir(e.path))...)
	return relations
}

// ancestorNames lists the claims and names of what may make a path's directories.
func ancestorNames(name string) (names []string) {
	for dir := path.Dir(name); dir != "/" && dir != "."; dir = path.Dir(dir) {
		names = append(names, pathClaim(dir), "__directory"+dir, "__tree"+dir)
	}
	return names
}

func (e *entry) describe() string {
	text := "a " + e.kind
	source := e.source
	if source == "-" && e.kind == nativeFile {
		source = "the input of " + e.object.Name.String()
	}
	for _, part := range [][2]string{{"source", source}, {"template", e.template}, {"remote source", e.remoteSource}, {"owner", e.owner}, {"group", e.group}, {"mode", e.mode}} {
		if part[1] != "" {
			text += ", " + part[0] + " " + part[1]
		}
	}
	if e.hard {
		text += ", hard"
	}
	return text
}

// checkOccupant catches two objects whose paths turn out to be the same, or to
// lie in an absent directory.
func (d *entryDriver) checkOccupant(e *entry, place targetfs.Place) error {
	other := d.occupants[place.Path]
	if e.removesDirectory() && d.entries[e.object] == e {
		return d.checkNothingInside(e, place)
	} else if !e.occupies() {
		return nil
	}
	needed := place.Path
	if e.kind != nativeDirectory {
		needed = path.Dir(needed)
	}
	if err := d.checkNotRemoved(e.object, needed); err != nil {
		return err
	}
	if other == nil || other.object == e.object || other.retracted {
		d.occupants[place.Path] = e
		return nil
	}
	if other.kind == e.kind && other.agrees(e) {
		return nil
	}
	return fmt.Errorf("conflict: %s and %s are the same path on the target, %s, but one wants %s and the other %s; keep one of them",
		other.object.Name, e.object.Name, place.Path, other.describe(), e.describe())
}

// agrees reports that two entries of one kind cannot undo each other's work.
func (e *entry) agrees(other *entry) bool {
	compatible := func(a, b string) bool { return a == b || a == "" || b == "" }
	if e.source == "-" && other.source == "-" && e.kind == nativeFile {
		mine, _ := e.sourceContent()
		theirs, _ := other.sourceContent()
		if same, _ := mine.Equal(theirs); !same {
			return false
		}
	}
	return compatible(e.source+e.template, other.source+other.template) &&
		(e.remoteSource == other.remoteSource || !e.hasContent() || !other.hasContent()) &&
		compatible(e.owner, other.owner) && compatible(e.group, other.group) && compatible(e.mode, other.mode)
}

func (e *entry) sourceContent() (targetfs.Content, error) {
	if e.source != "-" {
		return targetfs.Source(e.source)
	} else if text, ok := e.object.Files.Unwritten("stdin"); ok {
		return targetfs.Text(text), nil
	} else if err := e.object.Files.Flush(); err != nil {
		return targetfs.Content{}, err
	}
	return targetfs.Source(filepath.Join(e.object.Dir, "stdin"))
}

func (e *entry) templateFile() string {
	if e.template == "-" {
		return filepath.Join(e.object.Dir, "stdin")
	}
	return e.template
}

// content reads or renders what a __file gives; nothing if it gives none.
func (d *target) content(fs *targetfs.FS, e *entry) (targetfs.Content, error) {
	if e.remoteSource != "" {
		return d.remoteContent(fs, e)
	}
	if e.template == "-" {
		if err := e.object.Files.Flush(); err != nil {
			return targetfs.Content{}, err
		}
	}
	if e.template != "" {
		text, err := d.host.Render(e.object, e.templateFile())
		return targetfs.Text(text), err
	}
	if e.source == "" {
		return targetfs.Content{}, nil
	}
	content, err := e.sourceContent()
	switch {
	case err == nil && e.decrypt:
		return d.decrypted(e, content)
	case err == nil:
		return content, nil
	case e.source == "-" && errors.Is(err, os.ErrNotExist):
		return content, errors.New("--source - reads the call's input, but it had none; use a pipe or a here-document")
	case errors.Is(err, os.ErrNotExist) && !filepath.IsAbs(e.source):
		return content, fmt.Errorf("the source %s does not exist; a relative path starts where cdist was run, so write \"$__files/NAME\" or \"$__type/files/NAME\"", e.source)
	case errors.Is(err, os.ErrNotExist):
		return content, fmt.Errorf("the source %s does not exist on the controller", e.source)
	}
	return content, fmt.Errorf("cannot read the source: %w", err)
}

// checkReplaceable refuses to replace a directory that has entries.
func (e *entry) checkReplaceable(fs *targetfs.FS, place targetfs.Place) error {
	if place.Node.Kind != targetfs.Directory || e.force {
		return nil
	}
	names, err := fs.List(place.Path)
	if err == nil && len(names) > 0 {
		err = &plan.MissingError{Err: fmt.Errorf("%s is a directory that is not empty (it holds %q); move it away, or add --force to delete it with all that it holds", place.Path, names[0])}
	}
	return err
}

func (e *entry) checkPreExists(place targetfs.Place, want targetfs.Kind) error {
	switch place.Node.Kind {
	case want:
		return nil
	case targetfs.Missing:
		return &plan.MissingError{Err: fmt.Errorf("the %s %s does not exist, and --state pre-exists does not make it", want, e.path)}
	}
	return &plan.MissingError{Err: fmt.Errorf("%s should be a %s already, but it is a %s", e.path, want, noun(place.Node.Kind))}
}

func noun(kind targetfs.Kind) string {
	if kind == targetfs.Special {
		return "special file"
	}
	return kind.String()
}

func explorers(place targetfs.Place) map[string]string {
	return map[string]string{"type": place.Node.Kind.String() + "\n"}
}
