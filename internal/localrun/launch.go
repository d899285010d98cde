package localrun

import (
	"bytes"
	"cmp"
	_ "embed"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
	"mvdan.cc/sh/v3/syntax"

	"cdist/internal/shell"
	"cdist/internal/textfile"
)

// A launch says how a script starts.
type launch struct {
	interpreter interpreter
	argv        []string
	named       string // the script's $0
	bashEnv     string // the value for BASH_ENV, if bash runs a manifest
	copy        string // the annotated copy that runs in its place, if any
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
	if err := r.tracer.check(s.Path, text, sh.isShell() && (s.Manifest || len(text) < headSize)); err != nil {
		return launch{}, err
	}
	if executable && !bytes.HasPrefix(text, []byte("#!")) && !bytes.Contains(text, []byte{0}) {
		return launch{}, fmt.Errorf("%s is executable but does not start with #!; make `#!/bin/sh -e` its first line, or run chmod -x on it", s.Path)
	}
	if executable && sh.program != "" && unix.Access(sh.program, unix.X_OK) != nil {
		return launch{}, fmt.Errorf("%s:1: the interpreter %s is missing or not executable; install it, or correct the #! line", s.Path, sh.program)
	}
	start := launch{named: path, interpreter: sh}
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

func (i interpreter) isShell() bool { return shell.IsShell(i.name()) }

// argv runs code with $0 set to name.
func (i interpreter) argv(code, name string) []string {
	start := slices.DeleteFunc([]string{i.program, i.applet, i.options}, func(word string) bool { return word == "" })
	return append(start, "-c", code, name)
}

// CheckEncoding refuses a script that an editor saved in a form that neither
// the kernel nor a shell understands, and one with a slip that a shell would not report.
func CheckEncoding(path string, text []byte, isShell bool) error {
	firstLine, _, _ := bytes.Cut(text, []byte("\n"))
	switch {
	case !bytes.Equal(textfile.Decode(text), text):
		return fmt.Errorf("%s:1: the script starts with a byte order mark (BOM); save it as UTF-8 without a BOM", path)
	case len(text) > 3 && (text[0] == 0 && text[2] == 0 || text[1] == 0 && text[3] == 0):
		return fmt.Errorf("%s:1: the script holds NUL bytes, as UTF-16 does; save it as UTF-8", path)
	case bytes.Contains(firstLine, []byte{0}):
		return nil // a compiled program
	case len(firstLine) == len(text) && bytes.Contains(text, []byte("\r")):
		return fmt.Errorf("%s:1: the script's lines end in carriage returns (CR); save it with Unix line endings (LF)", path)
	case bytes.HasSuffix(firstLine, []byte("\r")):
		return carriageReturnError(path, 1)
	case isShell && bytes.Contains(text, []byte("\r\n")):
		return cmp.Or(checkCommandEndings(path, text), shell.CheckTyping(path, text))
	case isShell:
		return shell.CheckTyping(path, text)
	}
	return nil
}

// checkCommandEndings finds CRLF in a file with mixed line endings. Inside
// quotes and here-documents a carriage return is data.
func checkCommandEndings(path string, text []byte) error {
	file, _ := shell.Parse(text)
	if file == nil {
		return nil
	}
	for node := range syntax.Preorder(file) {
		if _, ok := node.(*syntax.Stmt); !ok {
			continue
		}
		// The parser reads CRLF as a newline and may count the CR as part of a word.
		end := min(int(node.End().Offset()), len(text))
		if bytes.HasPrefix(text[end:], []byte("\r\n")) || bytes.HasPrefix(text[max(end-1, 0):], []byte("\r\n")) {
			return carriageReturnError(path, int(node.End().Line()))
		}
	}
	return nil
}

func carriageReturnError(path string, line int) error {
	return fmt.Errorf("%s:%d: the script has Windows line endings (CRLF); save it with Unix line endings (LF), for example with dos2unix", path, line)
}

//go:embed prelude.sh
var preludeSource string

//go:embed bash.sh
var bashSource string

var preludeCode = sync.OnceValue(func() string { return shell.Compact(preludeSource) })

// mostFunctions keeps the prelude well within the limit on one argument.
const mostFunctions = 500

// prelude is the code that runs before an annotated manifest. Its functions
// come first, so that the user's own of the same names replace them.
func (r *Runner) prelude(use usage, fast bool) string {
	var code strings.Builder
	code.WriteString(preludeCode())
	code.WriteString(`__cdist_tool_command() { __cdist_tool=$1; shift; ` + r.toolPath("") + `"$__cdist_tool" "$@"; }` + "\n")
	if !fast || use.shadows {
		code.WriteString(`__cdist_tool() { __cdist_tool_command "$@"; }` + "\n")
		return code.String()
	}
	code.WriteString(r.fast.code + `__cdist_tool() { __cdist_call "$@"; }` + "\n")
	names := slices.Collect(maps.Keys(use.named))
	if use.anyType {
		names = append(names, "cdist")
		for name := range r.types {
			if !use.named[name] {
				names = append(names, name)
			}
		}
	}
	for _, name := range names[:min(len(names), mostFunctions)] {
		if syntax.ValidName(name) {
			code.WriteString(name + `() { { local -; set +aeux; } 2>/dev/null; __cdist_call ` + name + ` "$@"; }` + "\n")
		}
	}
	return code.String()
}

// writeBashEnv makes the file for BASH_ENV. With "&& :" a failed call sets off
// set -e and an ERR trap once, at the user's line.
func (r *Runner) writeBashEnv(bash interpreter) (string, error) {
	code := []string{"{", commandsOnly, r.prelude(usage{}, r.fast.works(bash)), bashSource}
	for _, name := range append(slices.Collect(maps.Keys(r.types)), "cdist") {
		if isPlainName(name) {
			code = append(code, name+`() { (__cdist_locate; __cdist_call `+name+` "$@") && :; }`)
		}
	}
	return r.tracer.writeScript(strings.Join(code, "\n") + "\n} 2>/dev/null\n")
}
