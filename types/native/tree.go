package native

import (
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"

	"cdist/internal/plan"
	"cdist/internal/targetfs"
)

// treeEntries turns a source directory into the entries that copy it, parents
// first. A path that another object declares is left to that object.
func (d *entryDriver) treeEntries(tree *entry) ([]*entry, error) {
	root, err := filepath.EvalSymlinks(tree.source)
	if info, statErr := os.Stat(root); err != nil || statErr != nil || !info.IsDir() {
		return nil, fmt.Errorf("the source %s is not a directory on the controller", tree.source)
	}
	var entries []*entry
	err = filepath.WalkDir(root, func(source string, item os.DirEntry, err error) error {
		if err != nil {
			return err
		}
		relative, err := filepath.Rel(root, source)
		if err != nil {
			return err
		}
		if item.Name() == ".git" && relative != "." {
			if item.IsDir() {
				return filepath.SkipDir
			}
			return nil
		}
		e, err := treeMember(tree, source, path.Join(tree.path, relative), item)
		entries = append(entries, e)
		return err
	})
	return entries, err
}

func treeMember(tree *entry, source, name string, item os.DirEntry) (*entry, error) {
	e := &entry{
		object: tree.object, path: name, state: present, owner: tree.owner, group: tree.group,
		force: tree.force, sensitive: tree.sensitive, defaultMode: tree.defaultMode,
	}
	info, err := item.Info()
	switch {
	case err != nil:
	case info.IsDir():
		e.kind, e.mode, e.parents = nativeDirectory, tree.object.Parameters.Get("directory-mode"), tree.parents
	case info.Mode().IsRegular():
		e.kind, e.source = nativeFile, source
		if source == "-" {
			e.source = "./-"
		}
		// Version control keeps no other bit, so no other is taken from the source.
		mode, _ := applyMode(tree.mode, 0o644, false, 0o022)
		if info.Mode()&0o100 != 0 {
			mode |= mode & 0o444 >> 2
		}
		e.mode = octal(mode)
	case info.Mode()&os.ModeSymlink != 0:
		e.kind, e.owner, e.group = nativeLink, "", ""
		e.source, err = os.Readlink(source)
	default:
		err = fmt.Errorf("%s is not a file, directory or symbolic link; remove it from the source", source)
	}
	return e, err
}

func (d *entryDriver) prefetchTree(tree *entry) {
	if _, err := d.fs.Resolve(tree.path, 0); tree.state == absent || !errors.Is(err, plan.ErrUnexplored) {
		return
	}
	if entries, err := d.treeEntries(tree); err == nil {
		_ = d.exploreTree(tree, entries)
	}
}

// exploreTree asks about all entries at once.
func (d *entryDriver) exploreTree(tree *entry, entries []*entry) (failure error) {
	if tree.object.Parameters.Has("purge") {
		_, _ = d.fs.MountPoints()
	}
	for _, e := range entries {
		need := targetfs.Need(0)
		if e.kind == nativeFile {
			need = targetfs.Digest
		} else if e.kind == nativeDirectory && tree.object.Parameters.Has("purge") {
			need = targetfs.Names
		}
		_, err := d.fs.Resolve(e.path, need)
		if err == nil && e.kind == nativeFile && d.host.WantDiffs {
			err = d.noteOldContentOf(e)
		}
		if errors.Is(err, plan.ErrUnexplored) {
			failure = err
		}
	}
	return failure
}

func (d *entryDriver) generateTree(tree *entry, queue plan.Queue) (outcome plan.Outcome, err error) {
	if tree.state == absent {
		return d.generateChange(tree, proposeDirectory, queue)
	}
	if tree.source == "" {
		return outcome, errors.New("--source is needed unless the state is absent")
	}
	entries, err := d.treeEntries(tree)
	if err != nil {
		return outcome, err
	}
	_, err = tree.accounts(d.fs)
	if err := weightier(err, d.exploreTree(tree, entries)); err != nil {
		return outcome, err
	}
	wanted := d.withoutDeclared(tree, entries)
	if tree.object.Parameters.Has("purge") {
		strays, err := d.strays(tree, entries)
		if err != nil {
			return outcome, err
		}
		if len(strays) > 0 && !queue.TreeKnown() {
			if err := queue.AwaitTree(); err != nil {
				return outcome, err
			}
		}
		wanted = append(wanted, strays...)
	}
	// Each entry builds on the predictions of the earlier ones, so a failure in
	// the middle has to take them back.
	held := &heldQueue{Queue: queue}
	undo := d.fs.Checkpoint()
	for _, e := range wanted {
		result, err := d.generateEntry(e, held)
		if err != nil {
			undo()
			return plan.Outcome{}, err
		}
		if outcome.Recheck = max(outcome.Recheck, result.Recheck); len(result.Actions) > 0 {
			relative := strings.TrimPrefix(strings.TrimPrefix(e.path, tree.path), "/")
			action := strings.TrimSpace(strings.Join(result.Actions, ", ") + " " + relative)
			outcome.Actions, outcome.Messages = append(outcome.Actions, action), append(outcome.Messages, strings.ReplaceAll(action, "\n", " "))
		}
	}
	for _, add := range held.adds {
		add()
	}
	if more := len(outcome.Actions) - maxTreeActions; more > 1 {
		outcome.Actions = append(outcome.Actions[:maxTreeActions], fmt.Sprintf("%d more", more))
	}
	return outcome, nil
}

// maxTreeActions is how many of a tree's changes are named in the report.
const maxTreeActions = 10

// withoutDeclared drops the entries that a __file, __directory or __link governs.
// Directories stay, as mere parents.
func (d *entryDriver) withoutDeclared(tree *entry, entries []*entry) (wanted []*entry) {
	governed := map[string]*entry{}
	for _, e := range d.entries {
		if e != tree && e.state != preExists && (e.path == tree.path || strings.HasPrefix(e.path, tree.path+"/")) {
			governed[e.path] = e
		}
	}
	for _, e := range entries {
		other := governed[e.path]
		switch {
		case governed[path.Dir(e.path)] != nil && !governed[path.Dir(e.path)].isPlainDirectory():
			governed[e.path] = governed[path.Dir(e.path)]
		case other == nil:
			wanted = append(wanted, e)
		case other.isPlainDirectory() && e.kind == nativeDirectory:
			e.owner, e.group, e.mode = "", "", ""
			wanted = append(wanted, e)
		case other.kind == nativeFile && e.kind == nativeFile && other.occupies() && !other.hasContent():
			e.owner, e.group, e.mode = unless(other.owner, e.owner), unless(other.group, e.group), unless(other.mode, e.mode)
			wanted = append(wanted, e)
		}
	}
	return wanted
}

func (e *entry) isPlainDirectory() bool { return e.kind == nativeDirectory && e.occupies() }

func unless(given, fallback string) string {
	if given != "" {
		return ""
	}
	return fallback
}

// heldQueue keeps steps back until it is certain that they are wanted.
type heldQueue struct {
	plan.Queue
	adds []func()
}

func (q *heldQueue) Add(step plan.Step, after ...plan.Step) {
	q.adds = append(q.adds, func() { q.Queue.Add(step, after...) })
}
