package journal

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"cdist/internal/script"
	"cdist/internal/shell"
)

// Verb is the kind of an entry. inverse.sh has a function for each.
type Verb string

// The verbs, each with its arguments. Owners are UID:GID, modes have four digits,
// and a part that is not known is empty.
const (
	// Replace has those of a Replacement.
	Replace Verb = "path"
	// Attributes has the old owner and mode, and the new ones.
	Attributes Verb = "attributes"
	// Inside has none; the owners and modes in the directory are listed in ID and ID.after.
	Inside Verb = "inside"
	// Removal has none; ID is a copy of the directory.
	Removal Verb = "directory"
	// Output is content that a program keeps: the name of the old, the digest of the
	// new, and the commands that read and write it; then "secret", if it is one.
	Output Verb = "output"
	// Hook has the name and the code of a mapper's hook.
	Hook Verb = "hook"
	// Undo and Refresh have the shell, the type and the object's id; ID is $__object.
	Undo    Verb = "code"
	Refresh Verb = "refresh"
	// Lasting has the reason why the change cannot be taken back.
	Lasting Verb = "lasting"
)

// Entry precedes one change. Its line in the log is
//
//	entry OBJECTS SECRECY VERB ID PATH ARGUMENT... <tab> #
//
// No word holds a tab or a newline, so a line that was cut short lacks that end.
type Entry struct {
	// Author is set only in an entry that has been read.
	Author
	Verb Verb
	// ID is a shell name. A step that is tried again notes it again.
	ID, Path string
	Args     []string
}

// Secrecy says what of an entry must not be shown.
type Secrecy string

// The degrees of secrecy.
const (
	Open          Secrecy = "open"
	SecretContent Secrecy = "content"
	SecretPath    Secrecy = "all"
)

// Author is those who make a change.
type Author struct {
	Objects []string
	Secrecy Secrecy
}

// MostNamed bounds the objects that an entry names, as the names are in the environment
// of every program that their step starts. Thousands of edits may share one write.
const MostNamed = 100

// Code has the entries that follow in the same shell, or in its children, name the author.
func (a Author) Code() string {
	if more := len(a.Objects) - MostNamed; more > 1 {
		a.Objects = append(a.Objects[:MostNamed:MostNamed], fmt.Sprintf("%d more objects", more))
	}
	return "export __cdist_author=" + shell.Quote(words(strings.Join(a.Objects, "\n"), string(a.Secrecy))) + "\n"
}

// Words gives the argument for cdist_note.
func (e Entry) Words() string {
	return words(append([]string{string(e.Verb), e.ID, e.Path}, e.Args...)...)
}

// Code notes the entry, or ends its shell.
func (e Entry) Code() string { return "cdist_note " + shell.Quote(e.Words()) + "\n" }

// variables stand in a word for the characters that would end it or its line.
var variables = [...]struct{ character, name string }{{"'", `"$quote"`}, {"\t", `"$tab"`}, {"\n", `"$newline"`}}

func words(texts ...string) string {
	quoted := make([]string, len(texts))
	for i, text := range texts {
		if quoted[i] = shell.Quote(text); quoted[i] != text {
			for _, v := range variables {
				text = strings.ReplaceAll(text, v.character, "'"+v.name+"'")
			}
			quoted[i] = "'" + text + "'"
		}
	}
	return strings.Join(quoted, " ")
}

// ParseLog gives the whole entries, oldest first.
func ParseLog(log []byte) (entries []Entry) {
	for line := range strings.SplitSeq(string(log), "\n") {
		line, whole := strings.CutSuffix(line, "\t#")
		if w := splitWords(line); whole && len(w) >= 6 && w[0] == "entry" {
			author := Author{strings.Split(w[1], "\n"), Secrecy(w[2])}
			entries = append(entries, Entry{author, Verb(w[3]), w[4], w[5], w[6:]})
		}
	}
	return entries
}

func splitWords(line string) (words []string) {
	var word strings.Builder
	// Every other piece lies between quotes.
	for i, piece := range strings.Split(line, "'") {
		if i%2 == 1 {
			word.WriteString(piece)
			continue
		}
		for _, v := range variables {
			piece = strings.ReplaceAll(piece, v.name, v.character)
		}
		for j, part := range strings.Split(piece, " ") {
			if j > 0 {
				words = append(words, word.String())
				word.Reset()
			}
			word.WriteString(part)
		}
	}
	return append(words, word.String())
}

// Kind says what is at a path, and what State.Data means.
type Kind string

// The kinds.
const (
	None      Kind = "none"
	Directory Kind = "directory"
	// Symlink has its text.
	Symlink Kind = "symlink"
	// Kept is an old file, regular or special. It has the name of its copy in the
	// run's directory, or of a directory there that holds only the copy.
	Kept Kind = "kept"
	// File is a new file, with "PROGRAM:DIGEST".
	File Kind = "file"
	// HardLink is new, and has its source.
	HardLink Kind = "link"
)

// State is what is at a path.
type State struct {
	Kind              Kind
	Data, Owner, Mode string
}

// Replacement puts one thing in the place of another.
type Replacement struct {
	Before, After State
	// Secret content is not shown, whoever has written it.
	Secret bool
	// Inode is that of an old file which has further names.
	Inode string
}

// Entry gives the entry of the verb Replace.
func (r Replacement) Entry(id, path string) Entry {
	secret := ""
	if r.Secret {
		secret = "secret"
	}
	b, a := r.Before, r.After
	return Entry{Verb: Replace, ID: id, Path: path, Args: []string{string(b.Kind), b.Data, b.Owner, b.Mode, string(a.Kind), a.Data, a.Owner, a.Mode, secret, r.Inode}}
}

// Replacement reads an entry of the verb Replace; of any other it is empty.
func (e Entry) Replacement() Replacement {
	var a [10]string
	if e.Verb == Replace {
		copy(a[:], e.Args)
	}
	return Replacement{State{Kind(a[0]), a[1], a[2], a[3]}, State{Kind(a[4]), a[5], a[6], a[7]}, a[8] != "", a[9]}
}

// HoldsSecret reports that the content of the entry's path must not be shown.
func (e Entry) HoldsSecret() bool {
	return e.Secrecy != Open || e.Replacement().Secret || e.Verb == Output && len(e.Args) > 4
}

// Script is an author's code that an undo runs, with what it would have in a run.
type Script struct {
	// Verb is Undo or Refresh.
	Verb                  Verb
	Shell, Type, ObjectID string
	Parameters            map[string][]byte
	Text                  string
}

// Code stores the script and notes its entry. It needs set -e, and the login's
// umask and directory.
func (s Script) Code(id string) string {
	file := func(name string) string { return `"$__cdist_journal"/` + shell.Quote(id+"/"+name) }
	code := "cdist_journaling\nmkdir -p " + file("parameter") + "\n" +
		`{ umask && printf '%s\n' "$PATH" "$PWD"; } >` + file("login") + "\n"
	for _, name := range slices.Sorted(maps.Keys(s.Parameters)) {
		code += script.WriteFile(file("parameter/"+name), s.Parameters[name])
	}
	name := map[Verb]string{Undo: "undo", Refresh: "refresh"}[s.Verb]
	return code + script.WriteFile(file(name), []byte(s.Text)) + Entry{Verb: s.Verb, ID: id, Args: []string{s.Shell, s.Type, s.ObjectID}}.Code()
}
