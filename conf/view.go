package conf

import (
	"crypto/sha256"
	"embed"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"cdist/internal/cachedir"
)

// View returns the directory that scripts know as $__global/conf: explorer/,
// files/, manifest/ and type/, each with a symlink per merged entry. It is made
// once under cacheDir, and shared by all hosts and by later runs. The files in
// extraExplorers, if that is not "", rank as built-in explorers.
func (s *Site) View(cacheDir, extraExplorers string) (string, error) {
	subs := []string{"explorer", "files", "manifest", "type"}
	links := map[string]string{}
	for _, sub := range subs {
		for name, found := range s.merged[sub] {
			links[sub+"/"+name] = found.path
		}
	}
	for name, found := range s.merged["type"] {
		if found.hides != "" {
			subs, links["type/"+HiddenTypes+"/"+name] = append(subs, "type/"+HiddenTypes), found.hides
		}
	}
	if err := s.linkExplorers(links, extraExplorers); err != nil {
		return "", err
	}
	digest := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(links)) {
		digest.Write([]byte(name + "\x00" + links[name] + "\x00"))
	}
	return cachedir.Ensure(filepath.Join(cacheDir, "view"), digest.Sum(nil), func(dir string) error {
		for _, sub := range slices.Compact(subs) {
			if err := os.Mkdir(filepath.Join(dir, sub), 0o755); err != nil {
				return err
			}
		}
		for name, target := range links {
			if err := os.Symlink(target, filepath.Join(dir, name)); err != nil {
				return err
			}
		}
		return nil
	})
}

func (s *Site) linkExplorers(links map[string]string, dir string) error {
	if dir == "" {
		return nil
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	entries, err := os.ReadDir(dir)
	for _, e := range entries {
		rival, ok := s.merged["explorer"][e.Name()]
		if !strings.HasPrefix(e.Name(), ".") && (!ok || rival.rank < s.fallbacks) {
			links["explorer/"+e.Name()] = filepath.Join(dir, e.Name())
		}
	}
	return err
}

//go:embed builtin all:starter
var embedded embed.FS

// BuiltinFiles is the built-in conf dir without its types, which the package
// types adds when it unpacks it.
func BuiltinFiles() (fs.FS, error) { return fs.Sub(embedded, "builtin") }

// StarterFiles is the site that `cdist init` writes.
func StarterFiles() (fs.FS, error) { return fs.Sub(embedded, "starter") }
