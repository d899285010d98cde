package native

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"cdist/internal/plan"
	"cdist/internal/targetfs"
)

// recursion is one attribute that a directory gives to all that it holds.
type recursion struct {
	// verb is the program that sets the attribute, and value its argument.
	verb, value string
	// compared and changed are expressions of find: for the entries that show a
	// difference, and for those that are then set.
	compared, changed []string
}

// planRecursion leaves an entry to the object that gives it the same attribute.
// What a later object makes is not compared either, or no first run would settle.
func (d *entryDriver) planRecursion(e *entry) {
	type inner struct {
		entry
		pattern string
		isLater bool
	}
	inside := map[string]inner{}
	note := func(other entry, isLater bool) {
		if rest, ok := strings.CutPrefix(other.path, strings.TrimSuffix(e.path, "/")+"/"); ok && rest != "" {
			inside[rest+"\x00"+other.kind] = inner{other, "./" + findEscapes.Replace(rest), isLater}
		}
	}
	for _, other := range d.editor.edits {
		note(entry{path: other.spelt}, !d.compared[other.object])
	}
	for _, other := range d.entries {
		if other.occupies() {
			note(*other, !d.compared[other.object])
		}
	}
	var cloneHere entry
	for _, clone := range d.clones() {
		if note(clone, false); clone.path == e.path {
			cloneHere = clone
		}
	}
	e.recursions = nil
	for i, verb := range []string{"chgrp", "chown", "chmod"} {
		given := func(e *entry) string { return [...]string{e.group, e.owner, e.mode}[i] }
		r := recursion{verb: verb, value: given(e)}
		if theirs := given(&cloneHere); r.value == "" || theirs != "" && theirs != r.value {
			continue
		}
		r.changed = []string{"!", "-name", "."}
		var later []string
		for _, key := range slices.Sorted(maps.Keys(inside)) {
			other := inside[key]
			skip := []string{"!", "-path", other.pattern}
			if other.recursive || other.kind == nativeTree {
				skip = append(skip, "!", "-path", other.pattern+"/*")
			}
			if given(&other.entry) != "" || verb == "chmod" && other.kind == nativeTree {
				r.changed = append(r.changed, skip...)
			} else if other.isLater {
				later = append(later, skip...)
			}
		}
		lacks := []string{"!", [...]string{"-group", "-user", ""}[i], r.value}
		shown := lacks
		if verb == "chmod" {
			if _, err := strconv.ParseUint(r.value, 8, 12); err == nil {
				// GNU chmod keeps the set-id bits of a directory unless the mode has five digits.
				r.value = strings.Repeat("0", max(0, 5-len(r.value))) + r.value
			}
			lacks, shown = []string{"!", "-type", "l"}, lacksMode(r.value)
		}
		r.compared, r.changed = slices.Concat(shown, r.changed, later), slices.Concat(lacks, r.changed)
		e.recursions = append(e.recursions, r)
	}
}

// clones lists what the __git objects give to their trees. That type cannot say so
// with a __directory, which would replace a link and outlast a failed clone.
func (d *entryDriver) clones() (clones []entry) {
	for _, object := range d.host.OfType("__git") {
		if p := object.Parameters; p.Get("state") != absent {
			clones = append(clones, entry{
				kind: "clone", path: path.Join("/", object.Name.ID), recursive: true,
				owner: p.Get("owner"), group: p.Get("group"), mode: p.Get("mode"),
			})
		}
	}
	return clones
}

var findEscapes = strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`)

// lacksMode gives an expression of find for the entries that chmod would change.
// Since it is asked before the umask is known, a clause without u, g, o or a is
// only compared for the owner, whose bits no umask of a run holds.
func lacksMode(mode string) []string {
	if bits, err := strconv.ParseUint(mode, 8, 12); err == nil {
		return []string{"!", "-type", "l", "!", "-perm", octal(uint32(bits))}
	}
	var ignored uint32
	for clause := range strings.SplitSeq(mode, ",") {
		if strings.IndexAny(clause, "+-=") == 0 {
			ignored = 0o077
		}
	}
	const never = "-type l"
	var test func(isDirectory bool, bit, have uint32) string
	test = func(isDirectory bool, bit, have uint32) string {
		if bit == 0 {
			want, _ := applyMode(mode, have, isDirectory, 0)
			if isDirectory && !strings.Contains(mode, "s") {
				want = want&^0o6000 | have&0o6000
			}
			if (want^have)&^ignored == 0 {
				return never
			}
			return "! " + never
		}
		set, unset := test(isDirectory, bit>>1, have|bit), test(isDirectory, bit>>1, have)
		if set == unset {
			return set
		}
		return fmt.Sprintf("( -perm -%04o %s -o ! -perm -%04[1]o %[3]s )", bit, set, unset)
	}
	return strings.Fields(fmt.Sprintf("! -type l ( -type d %s -o ! -type d %s )", test(true, targetfs.SetUID, 0), test(false, targetfs.SetUID, 0)))
}

// lackingInside lists the attributes that something in the directory lacks. One
// walk tells that there is none.
func (e *entry) lackingInside(fs *targetfs.FS) (lacking []recursion, failure error) {
	if len(e.recursions) == 0 {
		return nil, nil
	}
	var all []string
	for _, r := range e.recursions {
		all = slices.Concat(all, []string{"-o"}, r.compared)
	}
	if found, err := fs.Finds(e.path, all[1:]); !found {
		return nil, err
	}
	for _, r := range e.recursions {
		found, err := fs.Finds(e.path, r.compared)
		if failure = weightier(failure, err); found {
			lacking = append(lacking, r)
		}
	}
	return lacking, failure
}

// awaitInside holds a recursive directory back until its entries can be judged.
func (d *entryDriver) awaitInside(e *entry, queue plan.Queue) error {
	d.planRecursion(e)
	place, err := d.fs.Resolve(e.path, 0)
	if err != nil || place.Node.Kind != targetfs.Directory {
		_, _ = e.lackingInside(d.fs)
		return nil
	}
	if place.Node.By != nil || len(place.After)+len(d.fs.PendingBelow(place)) > 0 {
		if err := queue.Await(plan.AnyCode); err != nil {
			return err
		}
	}
	a, err := e.adjust(d.fs, place, targetfs.Directory)
	if lacking, _ := e.lackingInside(d.fs); err == nil && len(lacking) > 0 && a.Attributes == (targetfs.Attributes{}) && !queue.TreeKnown() {
		// A manifest that has not run may declare the entries that differ.
		return queue.AwaitTree()
	}
	return nil
}

// adjustInside sets each attribute that differs anywhere. The mode follows a
// change of owner, which clears the set-id bits.
func (p *proposal) adjustInside(fs *targetfs.FS, e *entry, a *adjustment, lacking []recursion) {
	p.unpredictable = true
	p.after = slices.Concat(p.after, fs.PendingBelow(p.place))
	differs := map[string]*bool{"chgrp": &a.group, "chown": &a.owner, "chmod": &a.mode}
	for _, r := range lacking {
		*differs[r.verb] = true
	}
	p.script.Inside(p.place, func() {
		for _, r := range e.recursions {
			if *differs[r.verb] || r.verb == "chmod" {
				p.script.ChangeFound(p.place, r.verb, r.value, r.changed)
			}
		}
	})
}
