package native

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"cdist/internal/plan"
	"cdist/internal/targetfs"
)

func (e *entry) removesDirectory() bool {
	return e.state == absent && (e.kind == nativeDirectory || e.kind == nativeTree)
}

func insideAbsent(inner *plan.Object, name string, remover *entry) error {
	return fmt.Errorf("conflict: %s needs %s, but %s removes that with the directory %s; keep one of them",
		inner.Name, name, remover.object.Name, remover.path)
}

// checkNotRemoved refuses to make something in a directory that is declared absent.
func (t *target) checkNotRemoved(inner *plan.Object, dir string) error {
	for above := dir; len(t.absentDirs) > 0 && len(above) > 1; above = path.Dir(above) {
		if remover := t.absentDirs[above]; remover != nil && !remover.retracted {
			return insideAbsent(inner, dir, remover)
		}
	}
	return nil
}

// checkNothingInside finds the same conflict before the directory is deleted. There
// is none if a link takes its place, since the paths then lead elsewhere.
func (d *entryDriver) checkNothingInside(remover *entry, place targetfs.Place) error {
	d.absentDirs[place.Path] = remover
	if place.Node.Kind != targetfs.Directory {
		return nil
	}
	var first *plan.Object
	var needed string
	note := func(object *plan.Object, name string) {
		if inner, err := d.fs.Resolve(name, 0); err == nil {
			name = inner.Path
		}
		if strings.HasPrefix(name, place.Path+"/") && (first == nil || slices.Compare(object.Order, first.Order) < 0) {
			first, needed = object, path.Dir(name)
		}
	}
	for _, e := range d.entries {
		if e.occupies() && e.kind == nativeLink && e.path == remover.path {
			return nil
		} else if e.occupies() {
			note(e.object, e.path)
		}
	}
	for _, e := range d.editor.edits {
		if !e.wish.Absent && path.IsAbs(e.spelt) {
			note(e.object, e.spelt)
		}
	}
	if first == nil {
		return nil
	}
	return insideAbsent(first, needed, remover)
}
