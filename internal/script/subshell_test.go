package script

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"cdist/internal/testhost"
)

func TestCodeThatNeedsNoShellDoesTheSameInASubshell(t *testing.T) {
	samples := []string{
		"", `if [ -e "/$__object_id" ]; then echo yes; else echo no; fi`, "echo one; false; echo two", "false && true", "! true",
		`echo "$# $* $? ${1-none}"`, "exit 3", "f() { false; echo on; }; f || echo failed; f", "cd /; pwd; umask",
		"set -eu; echo $nothing; echo on", "set -- a b; echo $2", "export a=1; sh -c 'echo $a'", "no-such-program; echo on",
		"command -v cat; cat <<END\n$(echo in)\nEND\n", "read -r line || echo empty", "echo no newline",
	}
	for _, name := range []string{"dash", "bash", "mksh", "yash", "busybox sh"} {
		t.Run(name, func(t *testing.T) {
			words := strings.Fields(name)
			testhost.Need(t, words[0])
			run := func(input string, args ...string) (string, int) {
				cmd := exec.Command(words[0], append(words[1:], args...)...)
				cmd.Stdin = strings.NewReader(input)
				output, _ := cmd.Output()
				return string(output), cmd.ProcessState.ExitCode()
			}
			file := filepath.Join(t.TempDir(), "code")
			for _, code := range samples {
				if !NeedsNoShell([]byte(code)) {
					t.Errorf("%q needs a shell", code)
				}
				if err := os.WriteFile(file, []byte(code), 0o600); err != nil {
					t.Fatal(err)
				}
				want, wantStatus := run("", "-e", file)
				got, status := run("while :; do (eval 'set -e\n. " + file + "') </dev/null; exit; done\n")
				if got != want || status != wantStatus {
					t.Errorf("%q gives %q with status %d, and in its own shell %q with %d", code, got, status, want, wantStatus)
				}
			}
		})
	}
}

// The resident shell holds all of these at once, and authors' code runs below it.
func TestResidentFunctionsHaveNamesOfTheirOwn(t *testing.T) {
	definition, places := regexp.MustCompile(`(?m)^(\w+)\(\)`), map[string]string{}
	for _, pattern := range []string{"*.sh", "../targetfs/*.sh", "../writepath/*.sh", "../workspace/*.sh", "../../remote/write.sh", "../../remote/resident.sh"} {
		files, _ := filepath.Glob(pattern)
		if len(files) == 0 {
			t.Errorf("nothing matches %s", pattern)
		}
		for _, file := range files {
			code, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			for _, match := range definition.FindAllSubmatch(code, -1) {
				name := string(match[1])
				if !telltale.MatchString(name) {
					t.Errorf("%s in %s would hide a program of that name; start it with cdist_", name, file)
				} else if places[name] != "" {
					t.Errorf("%s is defined in both %s and %s", name, places[name], file)
				}
				places[name] = file
			}
		}
	}
}

func TestCodeThatCouldTellGetsAShell(t *testing.T) {
	for _, code := range []string{
		`dirname "$0"`, "echo ${0%/*}", "echo >/tmp/x.$$", "cat <<END\n$$\nEND\n", "echo $-", "echo $PPID", "echo $((LINENO))", "echo $part_number",
		"return 1", "break", "set", "set -x", "set -e -x", "export -p", "trap 'echo bye' EXIT", ". ./more", `eval "$x"`, `"$program"`, `\eval x`,
		"e'va'l x", "command eval x", "(sleep 9; :) &", "exec 3>&1", "echo ${!name}", "echo `echo $0`", "ls /proc/self/fd", "if then",
	} {
		if NeedsNoShell([]byte(code)) {
			t.Errorf("%q would run in a subshell", code)
		}
	}
}
