package targetfs

import (
	"crypto/rand"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"cdist/internal/plan"
)

// maxLinks is the number of symlinks that Linux follows in one path.
const maxLinks = 40

// FS is the picture of one target. It is used from one goroutine.
type FS struct {
	*run
	found     map[string]*Node
	predicted map[string]prediction
	// added and pendingBelow index the predictions by directory.
	added        map[string][]string
	pendingBelow map[string][]plan.Step
	clock        int
	// layout advances whenever an entry is predicted to appear or to go.
	layout   int
	globs    map[string]globResult
	accounts map[account]accountID
	outputs  map[string]*finding
	wanted   questions
}

type prediction struct {
	node *Node
	// made is when the node was predicted, and emptied when it last lost its
	// entries: whatever is older than that, below it, is gone.
	made, emptied int
}

// New returns an empty picture. Unless the run is dry, its first request also
// cleans up after a run that was killed.
func New(workDir, stateDir string, dryRun bool) *FS {
	token := strings.ToLower(rand.Text()[:8])
	return blank(&run{workDir: workDir, stateDir: stateDir, token: token, recovered: dryRun})
}

func blank(r *run) *FS {
	return &FS{
		run: r, found: map[string]*Node{}, predicted: map[string]prediction{},
		added: map[string][]string{}, pendingBelow: map[string][]plan.Step{}, globs: map[string]globResult{},
		accounts: map[account]accountID{}, outputs: map[string]*finding{},
	}
}

// Resolve finds what will be at a path, and makes sure that the needs are known.
// A relative path starts in the login directory.
func (fs *FS) Resolve(name string, need Need) (Place, error) {
	if strings.ContainsRune(name, 0) {
		return Place{}, fmt.Errorf("the path %q holds a NUL byte", name)
	}
	name, err := fs.absolute(name)
	if err != nil {
		return Place{}, err
	}
	place, unknown, err := fs.walk(name, need&Follow != 0, fs.predicted)
	switch {
	case err != nil:
		return Place{}, err
	case unknown != "":
		fs.wanted.path(unknown, need)
		return Place{}, plan.ErrUnexplored
	case place.Node.Kind == Symlink && place.Node.Target == "":
		fs.wanted.link(place.Path)
		return Place{}, plan.ErrUnexplored
	case lacks(place.Node, need):
		fs.wanted.path(place.Path, need)
		return Place{}, plan.ErrUnexplored
	}
	if slices.ContainsFunc(place.followed, func(link followedLink) bool { return link.foreign }) {
		place.ways = []way{{"cdist_locate", name, place.Path}}
		if place.EndsInLink() {
			place.ways[0].function = "cdist_resolve"
		}
	}
	return place, nil
}

func (fs *FS) absolute(name string) (string, error) {
	switch {
	case path.IsAbs(name):
		return name, nil
	case fs.system == nil:
		fs.wanted.path("/", 0)
		return "", plan.ErrUnexplored
	}
	return fs.system.home + "/" + name, nil
}

func lacks(node *Node, need Need) bool {
	switch {
	case node.found == nil:
		return false
	case node.Kind == Directory:
		return need&Names&^node.found.tried != 0
	case node.Kind != File || node.found.tried&Bytes != 0:
		return false
	}
	return need&(Digest|Bytes)&^node.found.tried != 0
}

// walk resolves a path component by component. Where it meets an unexplored
// one, it returns the path to ask about.
func (fs *FS) walk(name string, follow bool, predicted map[string]prediction) (place Place, unknown string, err error) {
	root := fs.found["/"]
	if root == nil {
		return place, name, nil
	}
	type level struct {
		path    string
		node    *Node
		emptied int
	}
	trail := append(make([]level, 0, 8), level{node: root})
	for rest := strings.TrimLeft(name, "/"); rest != ""; rest = strings.TrimLeft(rest, "/") {
		here := trail[len(trail)-1]
		if here.node.Kind != Directory {
			if here.node.Kind == Missing {
				place.Parent, place.ParentPath = trail[len(trail)-2].node, path.Dir(here.path)
			} else {
				place.Parent, place.ParentPath = here.node, here.path
			}
			place.Path, place.Node, place.Unreachable = path.Join(here.path, rest), &Node{}, true
			return place, "", nil
		}
		var component string
		component, rest, _ = strings.Cut(rest, "/")
		if component == "." || component == ".." {
			if component == ".." && len(trail) > 1 {
				trail = trail[:len(trail)-1]
			}
			continue
		}
		next := level{path: here.path + "/" + component, emptied: here.emptied}
		if p, ok := predicted[next.path]; ok && p.made > here.emptied {
			next.node, next.emptied = p.node, max(here.emptied, p.emptied)
			place.After = append(place.After, p.node.By)
		} else if here.node.found == nil {
			next.node = &Node{}
		} else if here.node.found.closed {
			return place, "", fmt.Errorf("cannot look into %s: permission denied; connect as another user, or use --become", here.path)
		} else if next.node = fs.found[next.path]; next.node == nil {
			return place, strings.TrimSuffix(next.path+"/"+rest, "/"), nil
		}
		if rest != "" && next.node.Kind == Directory && !fs.system.keeps(here.node, next.node) {
			place.exposed = true
		}
		if next.node.Kind != Symlink || rest == "" && !follow {
			trail = append(trail, next)
			continue
		}
		if next.node.Target == "" {
			return place, strings.TrimSuffix(next.path+"/"+rest, "/"), nil
		}
		if len(place.followed) == maxLinks {
			return place, "", fmt.Errorf("%s leads into a loop of symbolic links at %s", name, next.path)
		}
		place.followed = append(place.followed, followedLink{next.path, next.node.UID, rest == "", !fs.system.isTrusted(next.node.UID) || !fs.system.keeps(here.node, next.node)})
		if rest = next.node.Target + "/" + rest; path.IsAbs(rest) {
			trail = trail[:1]
		}
	}
	last := trail[len(trail)-1]
	place.Path, place.Node, place.Parent = "/", last.node, root
	if len(trail) > 1 {
		place.Path, place.Parent = last.path, trail[len(trail)-2].node
	}
	place.ParentPath = path.Dir(place.Path)
	return place, "", nil
}

// Predict records that a step will leave node at a resolved path.
func (fs *FS) Predict(place Place, node Node, by plan.Step) *Node {
	fs.clock++
	node.By = by
	old, known := fs.predicted[place.Path]
	p := prediction{node: &node, made: fs.clock, emptied: old.emptied}
	if node.Kind != place.Node.Kind {
		p.emptied = fs.clock
		fs.layout++
	}
	fs.predicted[place.Path] = p
	dir := path.Dir(place.Path)
	if !known {
		fs.added[dir] = append(fs.added[dir], path.Base(place.Path))
	}
	for ; dir != "/" && place.Node.By != by; dir = path.Dir(dir) {
		fs.pendingBelow[dir] = append(fs.pendingBelow[dir], by)
	}
	return p.node
}

// PendingBelow lists the pending steps that work inside a directory.
func (fs *FS) PendingBelow(place Place) []plan.Step { return fs.pendingBelow[place.Path] }

// NewNode predicts an entry that the connected user makes in a directory,
// without setting its owner or mode.
func (fs *FS) NewNode(kind Kind, parent *Node) Node {
	fs.clock++
	node := Node{
		Kind: kind, Mode: 0o777 &^ fs.system.umask, UID: fs.system.uid, GID: fs.system.gid,
		Links: 1, Inode: "new " + strconv.Itoa(fs.clock),
	}
	if parent.Mode&SetGID != 0 || fs.system.flavor == bsd {
		node.GID = parent.GID
	}
	if kind == Directory && fs.system.flavor != bsd {
		node.Mode |= parent.Mode & SetGID
	}
	return node
}

// CheckParent reports why nothing can be made at a place, if that is so.
func (p Place) CheckParent() error {
	switch {
	case !p.Unreachable:
		return nil
	case p.Parent.Kind != Directory:
		return &plan.MissingError{Err: fmt.Errorf("cannot make %s, because %s is not a directory", p.Path, p.ParentPath)}
	}
	dir := path.Dir(p.Path)
	return &plan.MissingError{Err: fmt.Errorf("the directory %s does not exist; declare it with: __directory %s --parents", dir, dir)}
}

// Forget drops all findings and predictions, but not the questions.
func (fs *FS) Forget() {
	wanted := fs.wanted
	*fs = *blank(fs.run)
	fs.wanted = wanted
}

// Checkpoint returns a function that takes back all later predictions.
func (fs *FS) Checkpoint() (undo func()) {
	predicted, added, pendingBelow := maps.Clone(fs.predicted), maps.Clone(fs.added), maps.Clone(fs.pendingBelow)
	return func() {
		fs.predicted, fs.added, fs.pendingBelow = predicted, added, pendingBelow
		fs.layout++
	}
}
