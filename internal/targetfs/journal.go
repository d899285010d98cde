package targetfs

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"cdist/internal/journal"
	"cdist/internal/shell"
)

func (r *run) newEntryID() string {
	r.entries++
	return "f" + strconv.Itoa(r.entries)
}

func (s *Script) newEntry(verb journal.Verb, name string, args ...string) journal.Entry {
	return journal.Entry{Verb: verb, ID: s.fs.newEntryID(), Path: name, Args: args}
}

// HideContent keeps an undo from showing what the file has held or will hold.
func (s *Script) HideContent() { s.secret = true }

// note precedes the change that the entry describes.
func (s *Script) note(entry journal.Entry) {
	if s.simple != nil {
		s.simple.entry = entry
	}
	s.text.WriteString(entry.Code())
}

// replacement is what takes the place of the node that was found.
type replacement struct {
	after journal.State
	// interim is set for a write whose old file does not go to the bucket.
	interim *Write
}

// written describes new content. Large content is not read again for a better
// digest than the checksum of its upload.
func (s *Script) written(w Write, checksum string) (r replacement, err error) {
	summer := "cksum"
	if w.Content.Size() <= largeContent || s.fs.system.flavor != gnu {
		summer = s.fs.system.summer
		checksum, err = sum(summer, w.Content)
	}
	r.after = journal.State{Kind: journal.File, Data: summer + ":" + checksum, Owner: w.Attributes.Owner, Mode: w.Attributes.Mode}
	return r, err
}

// noteReplacement follows the backup of an old file.
func (s *Script) noteReplacement(r replacement) {
	node, id := s.found.Node, s.fs.newEntryID()
	change := journal.Replacement{Before: stateOf(node), After: r.after, Secret: s.secret}
	switch node.Kind {
	case File, Special:
		change.Before.Kind, change.Before.Data = journal.Kept, id
		switch {
		case r.interim != nil:
			s.keepInterim(id, `"$cdist_here"`, *r.interim)
		case node.Kind == File:
			s.call("cdist_keep_backup", id)
		default:
			s.runHere("cdist_keep", id)
		}
	case Symlink:
		change.Before.Kind, change.Before.Data = journal.Symlink, node.Target
	}
	// It may start with the device. A node that is still to be made has no number.
	if number := node.Inode[strings.IndexByte(node.Inode, ':')+1:]; node.Links > 1 && strings.Trim(number, "0123456789") == "" {
		change.Inode = number
	}
	if r.after.Kind == journal.File {
		inherited := journal.State{}
		if node.Kind == File {
			inherited = change.Before
		}
		change.After.Owner, change.After.Mode = merge(inherited, Attributes{r.after.Owner, r.after.Mode})
	}
	s.note(change.Entry(id, s.found.Path))
}

// keepInterim gives the journal the old content of a write. Its digest has been
// checked, so a tiny one can come from the script, which saves a process.
func (s *Script) keepInterim(id, pathWord string, w Write) {
	if data := w.Interim.data; !w.Sensitive && w.Interim.path == "" && len(data) <= tinyContent {
		s.text.WriteString("cdist_keep_bytes " + id + " " + shell.PrintFormat(data) + "\n")
	} else {
		s.text.WriteString("cdist_keep " + id + " " + pathWord + " || exit\n")
	}
}

func stateOf(node *Node) journal.State {
	if node.Kind == Missing {
		return journal.State{Kind: journal.None}
	}
	return journal.State{Owner: fmt.Sprintf("%d:%d", node.UID, node.GID), Mode: fmt.Sprintf("%04o", node.Mode)}
}

// merge gives the owner and mode that the changes leave, as far as they are known.
func merge(old journal.State, changes Attributes) (owner, mode string) {
	oldUser, oldGroup, _ := strings.Cut(old.Owner, ":")
	user, group, _ := strings.Cut(changes.Owner, ":")
	mode = cmp.Or(changes.Mode, old.Mode)
	return cmp.Or(user, oldUser) + ":" + cmp.Or(group, oldGroup), mode[max(0, len(mode)-4):]
}

func (s *Script) attributesEntry(changes Attributes) journal.Entry {
	old := stateOf(s.found.Node)
	owner, mode := merge(old, changes)
	return s.newEntry(journal.Attributes, s.found.Path, old.Owner, old.Mode, owner, mode)
}

func (s *Script) noteParents(place Place) {
	var parents []string
	for dir := path.Dir(place.Path); dir != place.ParentPath; dir = path.Dir(dir) {
		parents = append(parents, dir)
	}
	made := journal.Replacement{Before: journal.State{Kind: journal.None}, After: journal.State{Kind: journal.Directory}}
	for _, dir := range slices.Backward(parents) {
		s.note(made.Entry(s.fs.newEntryID(), dir))
	}
}

func (s *Script) removeDirectory(command ...string) {
	kept := s.newEntry(journal.Removal, s.found.Path)
	lost := journal.Entry{Verb: journal.Lasting, ID: kept.ID, Path: kept.Path, Args: []string{"the directory was too large to keep, or could not be copied"}}
	s.call("cdist_keep_directory", kept.ID, kept.Words(), lost.Words())
	s.runHere(command...)
	s.call("cdist_mark", kept.ID+".gone")
}

func (s *Script) noteOutput(old Old, r replacement) {
	entry := s.newEntry(journal.Output, old.Path)
	entry.Args = []string{entry.ID, r.after.Data, old.Read, old.Write}
	if s.secret {
		entry.Args = append(entry.Args, "secret")
	}
	s.call("cdist_keep_backup", entry.ID)
	s.note(entry)
}

func (s *Script) noteHook(name, code string) {
	if code != "" {
		s.note(s.newEntry(journal.Hook, s.found.Path, name, code))
	}
}

// noteAll notes what the members' own steps would. Their backups are kept under one id.
func (s shortcutScript) noteAll(members []*member, backups string) {
	last := ""
	for _, m := range members {
		if author := s.author(m.simple); author != last {
			s.text.WriteString(author)
			last = author
		}
		entry := m.entry
		if m.needsBackup() {
			change := entry.Replacement()
			change.Before.Data = backups + "/" + BucketKey(m.old.Path)
			entry = change.Entry(entry.ID, entry.Path)
		} else if m.old.Node.Kind == File && m.action != adjust {
			s.keepInterim(entry.ID, shell.Quote(s.up+m.name), m.write)
		}
		s.text.WriteString(entry.Code())
	}
}
