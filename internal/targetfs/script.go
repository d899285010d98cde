package targetfs

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"cdist/internal/journal"
	"cdist/internal/plan"
	"cdist/internal/shell"
	"cdist/internal/writepath"
)

var library = sync.OnceValue(func() string { return shell.PrintFunctions + "\n" + writepath.ForDrivers() })

const (
	// Content stands in the script if it is tiny, or small and within the run's budget.
	tinyContent  = 4 << 10
	inlineBudget = 16 << 20
	// largeContent is worth saving a pass over.
	largeContent = 16 << 20
)

// Script builds the code of one step from the functions of the write path.
type Script struct {
	fs      *FS
	text    strings.Builder
	uploads []plan.Upload
	// simple describes the text while that has the length simpleEnd.
	simple    *simple
	simpleEnd int
	// found is what is at the path that was last expected, after the code so far,
	// and isNew says that this code has made it.
	found Place
	isNew bool
	// secret is set by HideContent.
	secret bool
}

// NewScript starts a step's code. The target must have answered a request.
func (fs *FS) NewScript() *Script { return &Script{fs: fs} }

// Code returns what has been built; its Shell is empty if that is nothing.
func (s *Script) Code() plan.Code {
	if s.text.Len() == 0 {
		return plan.Code{}
	}
	code := plan.Code{Shell: s.fs.system.assignments() + s.text.String(), Library: library(), Uploads: s.uploads}
	if s.isSimple() && s.simple.action != onlyExpect {
		code.Simple = s.simple
	}
	return code
}

// Run adds a command that ends the step if it fails.
func (s *Script) Run(words ...string) { s.text.WriteString(shell.Join(words...) + " || exit\n") }

// runHere is Run with the path that was last expected as the last word.
func (s *Script) runHere(words ...string) {
	s.text.WriteString(shell.Join(words...) + " \"$cdist_here\" || exit\n")
}

// Note writes a line to a file of our own. The step does not fail for it.
func (s *Script) Note(file, line string) {
	s.text.WriteString("echo " + shell.Quote(line) + " >" + shell.Quote(file) + " || :\n")
}

func (s *Script) call(words ...string) { s.text.WriteString(shell.Join(words...) + "\n") }

// Old is what a step expects to find.
type Old struct {
	Place
	// Digest, if set, is that of the file's content.
	Digest string
	// Read and Write are set where programs keep the content, as in filemapper.Handling.
	Read, Write string
}

// Expect ends the step with plan.StaleStatus if the path is not as expected.
// The other methods work on the path that was last expected.
func (s *Script) Expect(old Old) {
	if s.text.Len() == 0 {
		defer s.beginSimple(old)
	}
	s.found = old.Place
	s.CheckWay(old.Place)
	switch {
	case old.Read != "":
		fmt.Fprintf(&s.text, "cdist_path=%s cdist_home=$PWD\n(umask 077 && /bin/sh -c %s >%s) || exit\n",
			shell.Quote(old.Path), shell.Quote(old.Read), shell.Quote(s.outputCopy()))
		s.call("cdist_expect_digest", s.outputCopy(), old.Digest)
	case old.Node.Kind == File && old.Digest != "":
		s.call("cdist_expect", old.Path, old.Node.Kind.String(), old.Digest)
	default:
		s.call("cdist_expect", old.Path, old.Node.Kind.String())
	}
}

// CheckWay has the target judge the links that led to a place. The system's own
// cost no processes, since nobody else can change them.
func (s *Script) CheckWay(p Place) {
	for _, way := range p.ways {
		s.call("cdist_expect_way", way.function, way.name, way.path)
	}
}

func (s *Script) outputCopy() string { return s.fs.workDir + "/payload/output" }

// Attributes are changes of owner and mode, as chown and chmod take them. An
// empty one leaves what is there.
type Attributes struct{ Owner, Mode string }

// Set changes the attributes of what exists. It comes last in a step.
func (s *Script) Set(attributes Attributes) {
	if attributes != (Attributes{}) {
		if s.isSimple() && s.simple.action == makeDirectory {
			s.simple.attributes = attributes
			defer s.endSimple()
		} else if s.isSimple() && s.simple.canSetByName(attributes) {
			defer s.mayBeSimple(simple{action: adjust, attributes: attributes})()
		}
		if !s.isNew {
			s.note(s.attributesEntry(attributes))
		}
		s.call("cdist_adjust", attributes.Owner, attributes.Mode)
	}
}

// Inside adds the calls of ChangeFound that changes makes, between two listings
// from which the journal learns what they have done.
func (s *Script) Inside(dir Place, changes func()) {
	entry := s.newEntry(journal.Inside, dir.Path)
	if s.fs.system.flavor == posix {
		entry.Verb, entry.Args = journal.Lasting, []string{"the old owners and modes are not known, for want of stat"}
		s.note(entry)
		changes()
		return
	}
	s.call("cdist_keep_attributes", entry.ID, dir.Path)
	s.note(entry)
	changes()
	s.call("cdist_keep_attributes", entry.ID+".after", dir.Path)
}

// ChangeFound runs chown, chgrp or chmod on what an expression of find matches in
// a directory, apart from what is mounted below it.
func (s *Script) ChangeFound(dir Place, program, value string, expression []string) {
	if program == "chmod" && s.fs.system.flavor == busybox {
		value = keepExecutable(value)
	}
	s.call(append([]string{"cdist_change_found", dir.Path, program, value}, expression...)...)
}

// keepExecutable turns u=rX into u+rX,u-ws. BusyBox clears the bits before it
// looks for an x, and so would take it from programs.
func keepExecutable(mode string) string {
	clauses := strings.Split(mode, ",")
	for i, clause := range clauses {
		if who, letters, _ := strings.Cut(clause, "="); strings.Contains(letters, "X") && strings.Trim(letters, "rwXst") == "" {
			others := slices.DeleteFunc([]byte("rws"), func(c byte) bool { return strings.IndexByte(letters, c) >= 0 })
			clauses[i] = who + "+" + letters + "," + who + "-" + string(others)
		}
	}
	return strings.Join(clauses, ",")
}

// Remove deletes what is there; a regular file goes to the bucket first. A
// directory must be empty unless withEntries is set.
func (s *Script) Remove(old Old, withEntries bool) {
	if old.Node.Kind == Symlink || old.isPlainFile() {
		defer s.mayBeSimple(simple{action: remove})()
	}
	switch kind := old.Node.Kind; {
	case kind == Directory && withEntries:
		s.call("cdist_refuse_mounts", old.Path)
		s.removeDirectory("rm", "-rf")
	case kind == Directory:
		s.removeDirectory("rmdir")
	case kind == File:
		s.backup(old)
		// Whatever is made in the file's place must not be as private as the backup.
		s.call("umask", fmt.Sprintf("%03o", s.fs.system.umask))
		fallthrough
	case kind != Missing:
		s.noteReplacement(replacement{after: journal.State{Kind: journal.None}})
		s.runHere("rm", "-f")
	}
	s.found.Node = &Node{}
}

// BucketKey names the directory of the bucket that holds a path's versions.
func BucketKey(name string) string {
	digest := sha256.Sum256([]byte(name))
	return hex.EncodeToString(digest[:16])
}

func (s *Script) backup(old Old) {
	source, kind := `"$cdist_here"`, "file"
	if old.Read != "" {
		source, kind = shell.Quote(s.outputCopy()), "output"
	}
	fmt.Fprintf(&s.text, "cdist_backup %s %s %s %d\n", source, kind, BucketKey(old.Path), time.Now().Unix())
}

func (s *Script) stagedIn(dir string) string { return path.Join(dir, ".cdist-staged-"+s.fs.token) }

// MakeDirectory creates a directory where nothing is; an empty mode is the umask's.
func (s *Script) MakeDirectory(old Old, mode string) {
	defer s.mayBeSimple(simple{action: makeDirectory, text: mode})()
	command := []string{"mkdir"}
	if old.Unreachable {
		command = append(command, "-p")
		s.noteParents(old.Place)
	}
	s.noteReplacement(replacement{after: journal.State{Kind: journal.Directory}})
	s.isNew = true
	if mode != "" {
		command = append(command, "-m", mode)
	}
	s.runHere(command...)
}

// Link puts a link in the place of whatever is there.
func (s *Script) Link(old Old, source string, symbolic, force bool) {
	command, link := []string{"ln", "--", source}, journal.State{Kind: journal.HardLink, Data: source}
	if symbolic {
		command, link.Kind = []string{"ln", "-s", "--", source}, journal.Symlink
		if old.Node.Kind == Missing || old.Node.Kind == Symlink {
			defer s.mayBeSimple(simple{action: makeLink, text: source})()
		}
	}
	if old.Node.Kind == Missing {
		if s.fs.system.flavor != posix {
			// Without -n, ln would enter a link to a directory that has just appeared.
			command = slices.Insert(command, 1, "-n")
		}
		s.noteReplacement(replacement{after: link})
		s.runHere(command...)
		return
	}
	s.call("cdist_stage_privately", s.stagedIn(old.ParentPath))
	s.Run(append(command, "new")...)
	switch old.Node.Kind {
	case File:
		s.backup(old)
	case Directory:
		s.Remove(old, force)
	}
	s.noteReplacement(replacement{after: link})
	s.Run("cdist_rename")
}

// Write is the new content of a file, and how to install it.
type Write struct {
	Content Content
	// CopyOf, if set, is a file on the target that gives the content instead.
	CopyOf string
	// Attributes must have a mode unless a regular file is replaced.
	Attributes Attributes
	// Validators are commands in which %s stands for the staged file.
	Validators []string
	// Sensitive content never stands in the script.
	Sensitive bool
	// Force allows a directory with entries to be replaced.
	Force bool
	// Interim is the old content, if this run has written that. It is not backed up,
	// lest many writes push the version from before the run out of the bucket.
	Interim *Content
}

// Write stages, verifies, validates, backs up and installs new content.
func (s *Script) Write(old Old, w Write) error {
	size := w.Content.Size()
	inline := !w.Sensitive && w.CopyOf == "" && (size <= tinyContent || size <= smallContent && s.fs.inlined < inlineBudget)
	// The directory of a file that can be written may itself be read-only.
	elsewhere := old.Read != "" || old.Node.Kind == File && old.Parent.found != nil && old.Parent.found.sealed
	staged := s.stagedIn(old.ParentPath)
	if elsewhere {
		staged = s.stagedIn(s.fs.workDir + "/payload")
	}
	replaceable := old.Node.Kind == Missing || old.Node.Kind == Symlink || old.isPlainFile()
	if replaceable && !elsewhere && w.CopyOf == "" && len(w.Validators) == 0 && size <= largeContent {
		defer s.mayBeSimple(simple{action: writeFile, attributes: w.Attributes, write: w})()
	}
	if !elsewhere && inline && old.Node.Kind == Missing && !old.exposed && s.fs.system.isOurs(old.Parent) {
		s.call("cdist_stage", staged)
	} else if elsewhere {
		s.call("cdist_stage_elsewhere", staged)
		staged += "/new"
	} else {
		s.call("cdist_stage_privately", staged)
		staged += "/new"
	}
	var checksum string
	var err error
	if w.CopyOf != "" {
		s.text.WriteString("cat " + shell.Quote(w.CopyOf) + " >\"$cdist_new\" || exit\n")
	} else if checksum, err = s.fill(w, inline); err != nil {
		return err
	}
	written, err := s.written(w, checksum)
	if err != nil {
		return err
	}
	for _, validator := range w.Validators {
		word := shell.Quote(staged)
		s.call("cdist_validate", strings.NewReplacer(`'%s'`, word, `"%s"`, word, "%s", word).Replace(validator))
	}
	if len(w.Validators) > 0 || size > smallContent {
		// That took time, in which someone else may have written the file.
		s.text.WriteString("(\n")
		s.Expect(old)
		s.text.WriteString(") || exit\n")
	}
	switch {
	case old.Read != "":
		s.backup(old)
		s.noteOutput(old, written)
		fmt.Fprintf(&s.text, "(cd \"$cdist_home\" && exec /bin/sh -c %s) <\"$cdist_new\" || exit\n", shell.Quote(old.Write))
	case elsewhere:
		s.backup(old)
		s.noteReplacement(written)
		s.call("cdist_overwrite", w.Attributes.Owner, w.Attributes.Mode)
	case old.Node.Kind == File && w.Interim != nil:
		written.interim = &w
		s.noteReplacement(written)
		s.runHere("cdist_inspect")
		s.text.WriteString("if ! " + shell.Join("cdist_swap", w.Attributes.Owner, w.Attributes.Mode) + "; then\n")
		s.backup(old)
		s.call("cdist_overwrite", w.Attributes.Owner, w.Attributes.Mode)
		s.text.WriteString("fi\n")
	case old.Node.Kind == File:
		s.backup(old)
		s.noteReplacement(written)
		s.call("cdist_replace", w.Attributes.Owner, w.Attributes.Mode)
	default:
		if old.Node.Kind == Directory {
			s.Remove(old, w.Force)
		}
		s.noteReplacement(written)
		s.call("cdist_create", w.Attributes.Owner, w.Attributes.Mode)
	}
	return nil
}

// fill gives the checksum of content that is uploaded.
func (s *Script) fill(w Write, inline bool) (string, error) {
	content := w.Content
	if inline {
		data, err := content.Bytes()
		s.fs.inlined += len(data)
		for first := true; first || len(data) > 0; first = false {
			n := min(len(data), shell.PrintChunk)
			s.text.WriteString("cdist_put " + shell.PrintFormat(data[:n]) + "\n")
			data = data[n:]
		}
		return "", err
	}
	checksum, err := sum("cksum", content)
	payload := s.fs.newPayload()
	s.uploads = append(s.uploads, plan.Upload{Path: payload, Size: content.Size(), Open: content.Open, Sensitive: w.Sensitive})
	how := "cat"
	if content.Size() > largeContent {
		how = "mv"
	}
	s.call("cdist_take", how, payload, strconv.FormatInt(content.Size(), 10), checksum)
	return checksum, err
}

// Hooks are the code that one type runs around its writes.
type Hooks struct{ Type, Before, After string }

// Around adds the code that write adds, between hooks. Those that come after
// run whatever becomes of the write.
func (s *Script) Around(old Old, hooks []Hooks, write func() error) error {
	if len(hooks) == 0 {
		s.Expect(old)
		return write()
	}
	for _, h := range hooks {
		s.call("cdist_unless_halted", h.Type, old.Path)
	}
	s.Expect(old)
	// An undo goes backwards, so each hook is noted on the other side of the write.
	for _, h := range hooks {
		s.noteHook("post-flush", h.After)
		if h.Before != "" {
			s.Run("cdist_hook", h.Type, "pre-flush", h.Before, old.Path)
		}
	}
	s.text.WriteString("cdist_outcome=0\n(\n")
	s.Expect(old)
	err := write()
	s.text.WriteString(") || cdist_outcome=$?\n")
	for _, h := range hooks {
		if h.Before != "" {
			s.text.WriteString("(\n")
			s.noteHook("pre-flush", h.Before)
			s.text.WriteString(") || cdist_outcome=1\n")
		}
		if h.After != "" {
			s.text.WriteString(shell.Join("cdist_hook", h.Type, "post-flush", h.After, old.Path) + " || cdist_outcome=1\n")
		}
	}
	s.text.WriteString("[ \"$cdist_outcome\" = 0 ] || exit \"$cdist_outcome\"\n")
	return err
}
