package localrun

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"cdist/internal/shell"
)

// A launch says how a script starts.
type launch struct {
	argv    []string
	named   string // the script's $0
	bashEnv string // the value for BASH_ENV, if bash runs a manifest
	copy    string // the annotated copy that runs in its place, if any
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
	sh := interpreter{program: r.shell, options: "-e"}
	executable := unix.Access(path, unix.X_OK) == nil
	if executable {
		if path, err = resolve(path); err != nil {
			return launch{}, err
		}
		argv, sh = []string{path}, readShebang(text)
	}
	if err := CheckEncoding(s.Path, text, sh.isShell()); err != nil {
		return launch{}, err
	}
	if executable && !bytes.HasPrefix(text, []byte("#!")) && !bytes.Contains(text, []byte{0}) {
		return launch{}, fmt.Errorf("%s is executable but does not start with #!; make `#!/bin/sh -e` its first line, or run chmod -x on it", s.Path)
	}
	if executable && sh.program != "" && unix.Access(sh.program, unix.X_OK) != nil {
		return launch{}, fmt.Errorf("%s:1: the interpreter %s is missing or not executable; install it, or correct the #! line", s.Path, sh.program)
	}
	start := launch{named: path}
	switch {
	case !s.Manifest || !sh.isShell():
	case sh.name() == "bash":
		write, _ := r.bashEnvs.LoadOrStore(sh, sync.OnceValues(func() (string, error) { return r.writeBashEnv(sh) }))
		start.bashEnv, err = write.(func() (string, error))()
	default:
		annotated := r.tracer.trace(s.Path, text)
		if err = annotated.err; annotated.path != "" && !annotated.seesSourcing {
			start.copy = annotated.path
			argv = sh.argv(r.prelude(annotated.usage, r.fast.works(sh))+". "+shell.Quote(start.copy), path)
		}
	}
	if err != nil {
		return launch{}, fmt.Errorf("preparing %s: %w", s.Path, err)
	}
	start.argv = append(argv, s.Args...)
	return start, nil
}

func resolve(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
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

// An interpreter is the command that reads a script.
type interpreter struct {
	program string
	applet  string // the word after env or busybox
	options string
}

// readShebang returns the zero value for a line that it cannot reproduce.
func readShebang(text []byte) interpreter {
	line, _, _ := bytes.Cut(text, []byte("\n"))
	line, found := bytes.CutPrefix(line, []byte("#!"))
	words := strings.Fields(string(line))
	if !found || len(words) == 0 || len(words) > 2 {
		return interpreter{}
	}
	sh, word := interpreter{program: words[0]}, strings.Join(words[1:], "")
	switch base := filepath.Base(sh.program); {
	case base == "env", base == "busybox":
		sh.applet = word
	case word == "", word == "-", word == "--":
	case word[0] == '-' && strings.Trim(word[1:], "aCefux") == "":
		sh.options = word
	default:
		return interpreter{}
	}
	return sh
}

func (i interpreter) name() string { return filepath.Base(cmp.Or(i.applet, i.program)) }

func (i interpreter) isShell() bool {
	return slices.Contains([]string{"sh", "dash", "bash", "ash", "ksh", "mksh", "yash"}, i.name())
}

// argv runs code with $0 set to name.
func (i interpreter) argv(code, name string) []string {
	start := slices.DeleteFunc([]string{i.program, i.applet, i.options}, func(word string) bool { return word == "" })
	return append(start, "-c", code, name)
}
