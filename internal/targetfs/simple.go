package targetfs

import (
	"strings"

	"cdist/internal/journal"
)

type action int

const (
	onlyExpect action = iota
	makeDirectory
	makeLink
	writeFile
	remove
	adjust
)

// simple describes a step that checks one path and makes one plain change to it,
// so that a shortcut can do the same.
type simple struct {
	fs     *FS
	old    Old
	action action
	// text is a link's target, or the mode for mkdir.
	text       string
	attributes Attributes
	write      Write
	// entry is what the step tells the journal.
	entry journal.Entry
}

// beginSimple follows the check with which a step starts.
func (s *Script) beginSimple(old Old) {
	if !old.Unreachable && len(old.ways) == 0 && old.Read == "" && old.Path != "/" && !strings.Contains(old.Path, "\n") {
		s.simple = &simple{fs: s.fs, old: old}
		s.endSimple()
	}
}

func (s *Script) endSimple() { s.simpleEnd = s.text.Len() }

func (s *Script) isSimple() bool { return s.simple != nil && s.simpleEnd == s.text.Len() }

// mayBeSimple notes the change if nothing but its check precedes it. Call the
// result after its code has been added.
func (s *Script) mayBeSimple(change simple) (added func()) {
	if !s.isSimple() || s.simple.action != onlyExpect {
		return func() {}
	}
	change.fs, change.old = s.fs, s.simple.old
	s.simple = &change
	return s.endSimple
}

// isPlainFile reports a file that a rename can replace, and awk can hold.
func (old Old) isPlainFile() bool {
	const largest = 4 << 20
	return old.Node.Kind == File && old.Node.Links == 1 && old.Node.Size <= largest
}

// canSetByName reports that a link which takes the entry's place diverts nothing:
// chown can be told not to follow it, but chmod cannot.
func (c *simple) canSetByName(attributes Attributes) bool {
	return attributes.Mode == "" || !c.old.exposed && c.fs.system.isOurs(c.old.Parent)
}

func (c *simple) needsBackup() bool {
	return c.old.Node.Kind == File && c.action != adjust && c.write.Interim == nil
}
