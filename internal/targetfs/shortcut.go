package targetfs

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"cdist/internal/plan"
	"cdist/internal/shell"
)

// creation is a step that only puts a directory, a small file or a symbolic
// link where nothing is. Many of those can share their processes.
type creation struct {
	fs   *FS
	kind Kind
	path string
	// text is a file's content or a link's target.
	text       string
	attributes Attributes
}

// mayBeSimple notes the creation if nothing but its check precedes it. Call the
// result after its code has been added.
func (s *Script) mayBeSimple(old Old, c creation) (added func()) {
	if s.expected == 0 || s.text.Len() != s.expected || old.Node.Kind != Missing || old.Unreachable ||
		old.exposed || len(old.ways) > 0 || strings.Contains(old.Path, "\n") {
		return func() {}
	}
	c.fs, c.path = s.fs, old.Path
	return func() { s.creation, s.created = &c, s.text.Len() }
}

// Rank puts directories first, from the top down, then files, then links.
func (c *creation) Rank() int {
	const belowAllDirectories = 1 << 20
	switch c.kind {
	case Directory:
		return strings.Count(c.path, "/")
	case File:
		return belowAllDirectories
	}
	return belowAllDirectories + 1
}

// Shortcut follows the write path as the single steps do, with one process for
// each mode and each directory instead of several for each file.
func (c *creation) Shortcut(all []plan.Simple) string {
	s := c.fs.NewScript()
	byKind := map[Kind][]*creation{}
	for _, simple := range all {
		each := simple.(*creation)
		s.call("cdist_expect", each.path, Missing.String())
		byKind[each.kind] = append(byKind[each.kind], each)
	}
	s.makeDirectories(byKind[Directory])
	s.makeFiles(byKind[File])
	for _, link := range byKind[Symlink] {
		s.Run("ln", "-s", "--", link.text, link.path)
	}
	return s.Code().Shell
}

func (s *Script) makeDirectories(dirs []*creation) {
	slices.SortStableFunc(dirs, func(a, b *creation) int { return a.Rank() - b.Rank() })
	var made []string
	for _, dir := range slices.Backward(dirs) {
		made = append(made, dir.path)
	}
	s.call("trap", "cdist_end_many "+shell.Join(made...), "EXIT")
	s.call("trap", "exit 1", "HUP", "INT", "TERM", "PIPE")
	for len(dirs) > 0 {
		command, mode := []string{"mkdir"}, dirs[0].attributes.Mode
		if mode != "" {
			command = append(command, "-m", mode)
		}
		for ; len(dirs) > 0 && dirs[0].attributes.Mode == mode; dirs = dirs[1:] {
			command = append(command, dirs[0].path)
		}
		s.Run(command...)
	}
}

func (s *Script) makeFiles(files []*creation) {
	if len(files) == 0 {
		return
	}
	staged := func(file *creation) string { return path.Join(s.stagedIn(path.Dir(file.path)), path.Base(file.path)) }
	byDir, byOwner, byMode := map[string][]string{}, map[string][]string{}, map[string][]string{}
	for _, file := range files {
		dir, owner, mode := path.Dir(file.path), file.attributes.Owner, file.attributes.Mode
		byDir[dir] = append(byDir[dir], staged(file))
		byOwner[owner], byMode[mode] = append(byOwner[owner], staged(file)), append(byMode[mode], staged(file))
	}
	var stages []string
	for _, dir := range slices.Sorted(maps.Keys(byDir)) {
		stages = append(stages, s.stagedIn(dir))
	}
	s.call(append([]string{"cdist_stage_many"}, stages...)...)
	for _, file := range files {
		s.text.WriteString("cdist_bytes " + shell.PrintFormat([]byte(file.text)) + " >" + shell.Quote(staged(file)) + " || exit\n")
	}
	flush := []string{"cdist_flush"}
	for _, file := range files {
		flush = append(flush, staged(file))
	}
	s.call(flush...)
	runEach := func(command []string, groups map[string][]string) {
		for _, key := range slices.Sorted(maps.Keys(groups)) {
			if key != "" {
				s.Run(slices.Concat(command, []string{key}, groups[key])...)
			}
		}
	}
	// The mode comes last, because a change of owner clears the set-id bits.
	runEach([]string{"chown", "-h"}, byOwner)
	runEach([]string{"chmod"}, byMode)
	for _, dir := range slices.Sorted(maps.Keys(byDir)) {
		s.Run(slices.Concat([]string{"mv", "-f"}, byDir[dir], []string{dir})...)
	}
	s.Run(append([]string{"rmdir"}, stages...)...)
	s.call("umask", fmt.Sprintf("%03o", s.fs.system.umask))
	s.text.WriteString("true >\"$cdist_state/staging-many.1\"\n")
}
