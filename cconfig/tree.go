package cconfig

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"cdist/internal/rawfile"
)

// Dir is an object's directory, $__object.
type Dir string

// DirOf gives the directory of a name in the tree at root.
func DirOf(root string, name Name) Dir {
	return Dir(filepath.Join(root, name.Type, name.ID, Marker))
}

// Path gives the path of a file in the directory.
func (d Dir) Path(file string) string { return string(d) + "/" + file }

// Create writes a directory that does not exist yet.
func (d Dir) Create(schema Schema, values Values) error {
	if err := rawfile.MakeDirs(string(d)); err != nil {
		return err
	}
	for _, sub := range []string{"parameter", "stdout", "stderr"} {
		if err := rawfile.MakeDirs(d.Path(sub)); err != nil {
			return err
		}
	}
	for name, list := range values.Parameters {
		if err := d.Write("parameter/"+name, EncodeParameter(list, schema.Multiple(name))); err != nil {
			return err
		}
	}
	if values.Stdin == nil {
		return nil
	}
	return values.Stdin.store(d.Path("stdin"))
}

// Reset writes the directory anew, without anything that scripts put there.
func (d Dir) Reset(object *Object) error {
	if err := os.RemoveAll(string(d)); err != nil {
		return err
	}
	if err := d.Create(object.Schema, object.Values); err != nil {
		return err
	}
	return d.NoteAll(object)
}

// NoteAll records all of the object's declarations.
func (d Dir) NoteAll(object *Object) error {
	parents := map[*Object]bool{}
	for _, declaration := range object.Declarations {
		if err := d.Note(declaration, !parents[declaration.Declarer]); err != nil {
			return err
		}
		parents[declaration.Declarer] = true
	}
	return nil
}

// Remove deletes the directory, and the id's directories if nothing else is in them.
func (d Dir) Remove(root string) error {
	if err := os.RemoveAll(string(d)); err != nil {
		return err
	}
	dir := filepath.Dir(string(d))
	for dir != root && os.Remove(dir) == nil {
		dir = filepath.Dir(dir)
	}
	return nil
}

// Note records one more declaration in the list files and under meta/.
func (d Dir) Note(declaration *Declaration, newParent bool) error {
	for file, lines := range declaration.Lists(newParent) {
		if err := d.Append(file, lines...); err != nil {
			return err
		}
	}
	return nil
}

// Lists gives the lines that the declaration adds to the files of its object's directory.
func (d *Declaration) Lists(newParent bool) map[string][]string {
	meta := d.Meta
	lists := map[string][]string{
		"source":           {d.Manifest},
		"require":          nameStrings(d.Require),
		"meta/notify":      nameStrings(meta.Notify),
		"meta/subscribe":   nameStrings(meta.Subscribe),
		"meta/required-by": nameStrings(meta.RequiredBy),
		"meta/tag":         meta.Tags,
	}
	if newParent && d.Declarer != nil {
		lists["parents"] = []string{d.Declarer.Name.String()}
	}
	if meta.ConflictHandler != "" {
		lists["meta/conflicthandler"] = []string{meta.ConflictHandler}
		lists["meta/order"] = []string{strconv.Itoa(meta.order())}
	}
	if meta.Retries != nil {
		lists["meta/retries"] = []string{strconv.Itoa(*meta.Retries)}
	}
	if meta.RetryDelay != nil {
		lists["meta/retry-delay"] = []string{meta.RetryDelay.String()}
	}
	if meta.Sensitive {
		lists["meta/sensitive"] = []string{"yes"}
	}
	return lists
}

func nameStrings(names []Name) []string {
	var texts []string
	for _, name := range names {
		texts = append(texts, name.String())
	}
	return texts
}

// Write replaces a file, and makes its directory if need be.
func (d Dir) Write(file string, content []byte) error {
	return rawfile.WritePrivate(d.Path(file), content, os.O_TRUNC)
}

// Append adds lines to a list file, which exists only once it has some.
func (d Dir) Append(file string, lines ...string) error {
	if len(lines) == 0 {
		return nil
	}
	return rawfile.WritePrivate(d.Path(file), []byte(strings.Join(lines, "\n")+"\n"), os.O_APPEND)
}

// Read gives the values in a directory that a script has written.
func (d Dir) Read(schema Schema) (Values, error) {
	entries, err := os.ReadDir(d.Path("parameter"))
	if err != nil {
		return Values{}, err
	}
	values := Values{Parameters: Parameters{}}
	for _, entry := range entries {
		content, err := os.ReadFile(d.Path("parameter/" + entry.Name()))
		if err != nil {
			return Values{}, err
		}
		list := []string{strings.TrimSuffix(string(content), "\n")}
		if schema.Multiple(entry.Name()) {
			list = strings.Split(list[0], "\n")
		}
		values.Parameters[entry.Name()] = list
	}
	stdin, err := os.ReadFile(d.Path("stdin"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return Values{}, err
	}
	values.Stdin = NewContent(stdin)
	return values, nil
}

// EncodeParameter gives the content of a file under parameter/.
func EncodeParameter(values []string, multiple bool) []byte {
	text := []byte(strings.Join(values, "\n"))
	if multiple && len(values) > 0 {
		return append(text, '\n')
	}
	return EndLine(text)
}
