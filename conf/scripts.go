package conf

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Scripts lists what runs for a path such as a type's "manifest": nothing if it
// is missing, else the file. A directory stands for its "init", or without one
// for its regular files in sorted order, except hidden files and editor backups.
func Scripts(path string) ([]string, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		if target, err := os.Readlink(path); err == nil {
			return nil, fmt.Errorf("%s is a symlink to %s, which does not exist", path, target)
		}
		return nil, nil
	case err != nil:
		return nil, err
	case !info.IsDir():
		return []string{path}, nil
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return nil, err
	}
	var scripts []string
	for _, e := range entries {
		if strings.HasPrefix(e.Name(), ".") || strings.HasSuffix(e.Name(), "~") {
			continue
		}
		script := filepath.Join(path, e.Name())
		info, err := os.Stat(script)
		switch {
		case err != nil:
			return nil, err
		case !info.Mode().IsRegular():
		case e.Name() == "init":
			return []string{script}, nil
		default:
			scripts = append(scripts, script)
		}
	}
	return scripts, nil
}
