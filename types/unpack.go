package types

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"embed"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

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
	var files []builtinFile
	digest := sha256.New()
	err = walkBuiltin(func(name string, content []byte) {
		digest.Write([]byte(name + "\x00" + strconv.Itoa(len(content)) + "\x00"))
		digest.Write(content)
		files = append(files, builtinFile{name, content})
	})
	if err != nil {
		return "", err
	}
	return cachedir.Ensure(filepath.Join(cacheDir, "builtin"), digest.Sum(nil), func(dir string) error {
		// A first run waits for this, and the kernel makes files side by side.
		errs := make([]error, 4)
		var writers sync.WaitGroup
		for i := range errs {
			writers.Go(func() { errs[i] = writeBuiltin(dir, files[i*len(files)/len(errs):(i+1)*len(files)/len(errs)]) })
		}
		writers.Wait()
		return cmp.Or(errs...)
	})
}

type builtinFile struct {
	name    string
	content []byte
}

func writeBuiltin(root string, files []builtinFile) error {
	lastDir := root
	for _, file := range files {
		path, mode := filepath.Join(root, file.name), uint32(0o644)
		if bytes.HasPrefix(file.content, []byte("#!")) {
			mode = 0o755
		}
		if dir := filepath.Dir(path); dir != lastDir {
			if err := os.MkdirAll(dir, 0o755); err != nil {
				return err
			}
			lastDir = dir
		}
		if err := rawfile.Write(path, file.content, os.O_TRUNC, mode); err != nil {
			return err
		}
	}
	return nil
}

// walkBuiltin visits each embedded file under its name in the conf dir.
func walkBuiltin(visit func(name string, content []byte)) error {
	walk := func(files fs.FS, prefix string) error {
		return fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
			if err == nil && entry.IsDir() && entry.Name() == "tests" {
				return fs.SkipDir // No run needs a type's cases.
			} else if err != nil || entry.IsDir() {
				return err
			}
			name, content, err := readLinked(files, name)
			visit(prefix+name, content)
			return err
		})
	}
	rest, err := conf.BuiltinFiles()
	if err != nil {
		return err
	}
	if err := walk(rest, ""); err != nil {
		return err
	}
	visit("library.sh.remote", []byte(writepath.ForTypes()))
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
