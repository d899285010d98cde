// Package scaffold writes the first files of a site or a type. What it writes
// works as it is and does no harm, and it never replaces a file.
package scaffold

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"cdist/conf"
	"cdist/internal/stat"
)

//go:embed skeleton
var skeletons embed.FS

// Style is the way in which a type finds and removes differences.
type Style string

// The styles, each of which has a directory in skeleton/.
const (
	Script   Style = "script"
	Provider Style = "provider"
	Mapper   Style = "mapper"
)

// Site writes the starter site into dir, which may hold other files already.
func Site(dir string) error {
	files, err := conf.StarterFiles()
	if err != nil {
		return err
	}
	return write(dir, files, strings.NewReplacer())
}

// TypeName checks a new type's name, and adds the two underscores if it has
// none. The name becomes a command and is pasted into the skeleton's scripts.
func TypeName(text string) (string, error) {
	bare := strings.TrimLeft(text, "_")
	foreign := func(r rune) bool {
		return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_'
	}
	if bare == "" || strings.ContainsFunc(bare, foreign) {
		return "", fmt.Errorf("%q cannot name a type; use letters, digits and underscores, such as __web_site", text)
	}
	return "__" + bare, nil
}

// Type writes a skeleton into confDir and returns the type's directory. The
// name is one that TypeName returned.
func Type(confDir, name string, style Style) (string, error) {
	for _, sub := range []string{"type", "types"} {
		if dir := filepath.Join(confDir, sub, name); stat.Present(dir) {
			return "", fmt.Errorf("%s exists already; choose another name", dir)
		}
	}
	parent := filepath.Join(confDir, "types")
	if older := filepath.Join(confDir, "type"); stat.Present(older) && !stat.Present(parent) {
		parent = older
	}
	files, err := fs.Sub(skeletons, "skeleton/"+string(style))
	if err != nil {
		return "", err
	}
	dir := filepath.Join(parent, name)
	return dir, write(dir, files, strings.NewReplacer("@NAME@", strings.TrimPrefix(name, "__")))
}

// write looks at every path first, so that a clash leaves nothing half written.
func write(dir string, files fs.FS, replacer *strings.Replacer) error {
	var names []string
	err := fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		path := filepath.Join(dir, replacer.Replace(name))
		if info, err := os.Stat(path); stat.Present(path) && (err != nil || !entry.IsDir() || !info.IsDir()) {
			return fmt.Errorf("%s exists already, so nothing was written; choose a new or empty directory", path)
		}
		if !entry.IsDir() {
			names = append(names, name)
		}
		return nil
	})
	if err != nil {
		return err
	}
	for _, name := range names {
		content, err := fs.ReadFile(files, name)
		if err != nil {
			return err
		}
		if err := create(filepath.Join(dir, replacer.Replace(name)), []byte(replacer.Replace(string(content)))); err != nil {
			return err
		}
	}
	return nil
}

func create(path string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	mode := fs.FileMode(0o644)
	if bytes.HasPrefix(content, []byte("#!")) {
		mode = 0o755
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	return errors.Join(err, file.Close())
}
