package types

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"cdist/conf"
	"cdist/internal/cachedir"
	"cdist/internal/rawfile"
	"cdist/internal/writepath"
)

// The Go tool ignores directories that start with an underscore, so these are
// no packages, and it embeds them only because the pattern names them.
//
//go:embed __*
var builtinTypes embed.FS

// Unpack returns the built-in conf dir, which it writes under cacheDir unless
// an earlier run has. Files that start with #! become executable.
func Unpack(cacheDir string) (confDir string, err error) {
	digest := sha256.New()
	err = walkBuiltin(func(name string, content []byte) error {
		digest.Write([]byte(name + "\x00" + strconv.Itoa(len(content)) + "\x00"))
		digest.Write(content)
		return nil
	})
	if err != nil {
		return "", err
	}
	return cachedir.Ensure(filepath.Join(cacheDir, "builtin"), digest.Sum(nil), writeBuiltin)
}

// writeBuiltin is on the path of a first run, so it spends few system calls.
func writeBuiltin(dir string) error {
	made := map[string]bool{".": true}
	var makeDir func(name string) error
	makeDir = func(name string) error {
		if made[name] {
			return nil
		}
		made[name] = true
		return errors.Join(makeDir(filepath.Dir(name)), os.Mkdir(filepath.Join(dir, name), 0o755))
	}
	return walkBuiltin(func(name string, content []byte) error {
		mode := uint32(0o644)
		if bytes.HasPrefix(content, []byte("#!")) {
			mode = 0o755
		}
		if err := makeDir(filepath.Dir(name)); err != nil {
			return err
		}
		return rawfile.Write(filepath.Join(dir, name), content, os.O_TRUNC, mode)
	})
}

// walkBuiltin visits each embedded file under its name in the conf dir.
func walkBuiltin(visit func(name string, content []byte) error) error {
	walk := func(files fs.FS, prefix string) error {
		return fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
			if err == nil && entry.IsDir() && entry.Name() == "tests" {
				return fs.SkipDir // No run needs a type's cases.
			} else if err != nil || entry.IsDir() {
				return err
			}
			name, content, err := readLinked(files, name)
			if err != nil {
				return err
			}
			return visit(prefix+name, content)
		})
	}
	rest, err := conf.BuiltinFiles()
	if err != nil {
		return err
	}
	if err := walk(rest, ""); err != nil {
		return err
	}
	if err := visit("library.sh.remote", []byte(writepath.ForTypes())); err != nil {
		return err
	}
	return walk(builtinTypes, "type/")
}

// readLinked reads a file. NAME.link, which holds a path, yields NAME with the
// content of that path: no symlink can be embedded, and a type that is unpacked
// whole can be copied alone, as its explorers are to the target.
func readLinked(files fs.FS, path string) (name string, content []byte, err error) {
	content, err = fs.ReadFile(files, path)
	name, linked := strings.CutSuffix(path, ".link")
	if err == nil && linked {
		content, err = fs.ReadFile(files, string(bytes.TrimSpace(content)))
	}
	return name, content, err
}
