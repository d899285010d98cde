package localrun

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// A launch says how a script starts.
type launch struct {
	argv []string
}

// headSize is how much is examined of a script that is not traced.
const headSize = 64 << 10

// prepare starts an executable by its resolved path, so that its first line
// rules, and anything else with Shell -e.
func (r *Runner) prepare(s Script) (launch, error) {
	if s.Path == "" {
		return launch{argv: append([]string{r.shell, "-e", "-c", s.Code, "sh"}, s.Args...)}, nil
	}
	text, err := readScript(s.Path, s.Manifest)
	if err != nil {
		return launch{}, err
	}
	path := s.Path
	if strings.HasPrefix(path, "-") {
		path = "./" + path
	}
	argv := []string{r.shell, "-e", path}
	if unix.Access(path, unix.X_OK) == nil {
		if path, err = filepath.Abs(path); err != nil {
			return launch{}, err
		}
		if path, err = filepath.EvalSymlinks(path); err != nil {
			return launch{}, err
		}
		argv = []string{path}
	}
	if err := checkEncoding(s.Path, text); err != nil {
		return launch{}, err
	}
	if len(argv) == 1 && !bytes.HasPrefix(text, []byte("#!")) && !bytes.Contains(text, []byte{0}) {
		return launch{}, fmt.Errorf("%s is executable but does not start with #!; make `#!/bin/sh -e` its first line, or run chmod -x on it", s.Path)
	}
	return launch{argv: append(argv, s.Args...)}, nil
}

// readScript returns nothing for a pipe or device, whose content the shell
// can have only once.
func readScript(path string, whole bool) ([]byte, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case info.IsDir():
		return nil, fmt.Errorf("%s is a directory, not a script", path)
	case !info.Mode().IsRegular():
		return nil, nil
	case whole || info.Size() <= headSize:
		return os.ReadFile(path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, headSize))
}
