package localrun

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Each manifest calls __a, so that there is something to annotate. $T/lib is the
// part after a line "--".
var selfAwareManifests = map[string]string{
	"return in a subshell":   "main() { __a; echo main; }\n(return 0 2>/dev/null) || main",
	"return":                 "__a\nreturn 3\necho on",
	"evaluated return":       "__a\n(eval 'return 0' 2>/dev/null) || echo main",
	"return in a function":   "f() { __a; return 3; }\nf || echo $?",
	"local":                  "__a\nlocal x=1\necho $x",
	"BASH_SOURCE":            "__a\nif [ \"$BASH_SOURCE\" = \"$0\" ]; then dirname \"$BASH_SOURCE\"; fi",
	"name and arguments":     "__a\ndirname \"$0\"; echo \"$0\" $# \"$@\"",
	"LINENO":                 "__a\necho $LINENO\nf() {\necho $LINENO\n}\nf",
	"options":                "__a\necho $- ${-}",
	"FUNCNAME":               "f() { __a; eval 'echo ${FUNCNAME[*]}'; }\nf",
	"caller":                 "f() { __a; caller 0; caller 1 || echo top; }\nf",
	"exit trap":              "trap 'echo exit $?' EXIT\n__a\nexit 4",
	"error trap":             "trap 'echo error $? $LINENO' ERR\n__a\nfalse",
	"return trap":            "trap 'echo returned' RETURN\n__a",
	"last status":            "__a\nfalse && true",
	"running itself":         "__a\n[ -n \"$again\" ] || again=1 exec $SH \"$0\" two\necho $again $1",
	"sourcing itself":        "__a\nif [ -z \"$again\" ]; then again=1; . \"$0\"; fi\necho end",
	"syntax error":           "__a\necho before\nif then",
	"foreign syntax":         "__a\necho before\na=(1 2)",
	"not found":              "__a\n\nnothing x\necho on",
	"not found in function":  "f() {\nnothing\n}\n__a; f",
	"unset":                  "__a\nset -u\necho $nothing\necho on",
	"required":               "__a\necho ${nothing:?is needed}\necho on",
	"arithmetic":             "__a\necho $((1/0))\necho on",
	"redirection":            "__a\necho >/nowhere/x\necho on",
	"missing library":        "__a\n. $T/missing\necho on",
	"error in a library":     "__a\n. $T/lib\necho on\n--\n__a\n\nnothing",
	"syntax of a library":    "__a\n. $T/lib\necho on\n--\n__a\n\na=(1 2)",
	"library returns":        "__a\n. $T/lib\necho on\n--\n__a\n(return 0 2>/dev/null) || echo main\nreturn\necho no",
	"bash: guard":            "main() { __a; dirname \"${BASH_SOURCE[0]}\"; }\n[[ ${BASH_SOURCE[0]} == \"$0\" ]] && main",
	"bash: library looks up": "__a\n. $T/lib\nf\n--\nf() { echo \"${BASH_SOURCE[*]} ${FUNCNAME[*]}\"; caller; }",
	"bash: library traps":    ". $T/lib\n__a fail 2\n--\nset -E; trap 'echo error $? $LINENO' ERR",
	"bash: environment":      "__a\necho ${BASH_ENV-none}; bash -c 'type -t __a'",
}

func TestManifestActsAsIfRunDirectly(t *testing.T) {
	bashAsSh := filepath.Join(t.TempDir(), "sh")
	expect(t, "link", os.Symlink(shellNamed(t, "bash"), bashAsSh), nil)
	for name, sh := range map[string]string{
		"dash": shellNamed(t, "dash"), "bash": shellNamed(t, "bash"), "mksh": shellNamed(t, "mksh"), "busybox": shellNamed(t, "busybox"), "bash as sh": bashAsSh,
	} {
		r := startRunner(t, Options{Shell: sh})
		for title, text := range selfAwareManifests {
			if strings.HasPrefix(title, "bash:") && name != "bash" {
				continue
			}
			for _, firstLine := range []string{"# not executable", "#!" + sh, "#!" + sh + " -e"} {
				t.Run(name+"/"+title, func(t *testing.T) { compareWithDirectRun(t, r, firstLine+"\n"+text) })
			}
		}
	}
}

func compareWithDirectRun(t *testing.T, r *Runner, text string) {
	dir, _ := filepath.EvalSymlinks(t.TempDir())
	text, library, _ := strings.Cut(text+"\n", "--\n")
	path := dir + "/init"
	direct, mode := exec.Command(r.shell, "-e", path, "one"), os.FileMode(0o600)
	if strings.HasPrefix(text, "#!") {
		direct, mode = exec.Command(path, "one"), 0o700
	}
	writeFile(t, path, text, mode)
	writeFile(t, dir+"/lib", library, 0o600)
	writeFile(t, dir+"/__a", "#!/bin/sh\n[ \"$1\" != fail ] || { echo it failed >&2; exit $2; }\n", 0o700)
	var stdout, stderr bytes.Buffer
	direct.Env, direct.Stdout, direct.Stderr = []string{"T=" + dir, "SH=" + r.shell, "PATH=" + dir + ":" + defaultPath}, &stdout, &stderr
	_ = direct.Run() // the status is compared below

	o := run(t, r, Script{Path: path, Args: []string{"one"}, Env: direct.Env, Manifest: true})
	expect(t, text+"stdout", o.stdout.String(), stdout.String())
	expect(t, text+"stderr", o.stderr.String(), stderr.String())
	// Under -c, bash as sh ends a failed expansion with 127 instead of 1.
	if got, want := exitStatus(o.err), direct.ProcessState.ExitCode(); got != statusNotFound || want != 1 {
		expect(t, text+"status", got, want)
	}
}
