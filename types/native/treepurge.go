package native

import (
	"errors"
	"path"

	"cdist/internal/plan"
	"cdist/internal/targetfs"
)

// strays lists the removals of all that is neither in the source nor declared,
// children first, so that each file passes through the bucket. What is mounted
// below the tree stays, with the directories that lead to it.
func (d *entryDriver) strays(tree *entry, entries []*entry) (strays []*entry, failure error) {
	spared, inSource := map[string]bool{}, map[string]bool{}
	for name, objects := range d.declaredPaths {
		if objects == 0 || !path.IsAbs(name) {
			continue
		}
		place, err := d.fs.Resolve(name, 0)
		if errors.Is(err, plan.ErrUnexplored) {
			failure = err
		}
		for dir := place.Path; err == nil && !spared[dir]; dir = path.Dir(dir) {
			spared[dir] = true
		}
	}
	for _, e := range entries {
		inSource[e.path] = true
	}
	isMounted, err := d.fs.MountPoints()
	if err != nil {
		return nil, err
	}
	var sweep func(dir string) (holdsMount bool)
	sweep = func(dir string) (holdsMount bool) {
		names, err := d.fs.List(dir)
		failure = weightier(failure, err)
		for _, name := range names {
			name = path.Join(dir, name)
			place, err := d.fs.Resolve(name, 0)
			if failure = weightier(failure, err); err != nil || inSource[name] || spared[place.Path] {
				continue
			}
			if isMounted(place.Path) || place.Node.Kind == targetfs.Directory && sweep(name) {
				holdsMount = true
				continue
			}
			stray := &entry{object: tree.object, path: name, state: absent, sensitive: tree.sensitive}
			switch place.Node.Kind {
			case targetfs.Directory:
				stray.kind = nativeDirectory
			case targetfs.File:
				stray.kind = nativeFile
				failure = weightier(failure, d.noteOldContentOf(stray))
			case targetfs.Symlink:
				stray.kind = nativeLink
			default:
				continue
			}
			strays = append(strays, stray)
		}
		return holdsMount
	}
	foreign := map[string]bool{}
	for _, other := range d.entries {
		foreign[other.path] = foreign[other.path] || other != tree && (other.kind == nativeTree || other.kind == nativeLink)
	}
	for _, e := range entries {
		// What lies behind a symlink that is about to be replaced is not ours.
		foreign[e.path] = foreign[e.path] || foreign[path.Dir(e.path)] && e.path != tree.path
		if e.kind != nativeDirectory || foreign[e.path] {
			continue
		}
		if place, err := d.fs.Resolve(e.path, 0); err == nil && place.Node.Kind == targetfs.Directory && (e.path == tree.path || !isMounted(place.Path)) {
			sweep(e.path)
		} else {
			foreign[e.path] = true
		}
	}
	return strays, failure
}
