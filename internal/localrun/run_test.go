package localrun

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"cdist/internal/shell"
	"cdist/internal/testhost"
)

func TestCodeGetsArgumentsInputAndCalls(t *testing.T) {
	o := run(t, startRunner(t, Options{}), Script{Code: `echo "$1 $x"; __a x; cdist fact y`, Args: []string{"one"}, Env: []string{"x=1", "x=2"}, Stdin: strings.NewReader("in")})
	expect(t, "error", o.err, nil)
	expect(t, "stdout", o.stdout.String(), "one 2\nfact y\n")
	expect(t, "calls", strings.Join(o.calls, ";"), "__a x <in;cdist fact|y")
}

func TestHowScriptsStart(t *testing.T) {
	r := startRunner(t, Options{})
	cases := []struct {
		text           string
		mode           os.FileMode
		stdout, failed string
	}{
		{"#!/bin/sh\nfalse; __a; echo ${0##*/}", 0o700, "real\n", ""},
		{"#!/no/such\n__a; echo ${0##*/}; false; echo on", 0o600, "link\n", "exit status 1"},
		{"", 0o600, "", ""},
		{"kill -9 $$", 0o600, "", "exit status 137"},
		{"echo x", 0o700, "", "does not start with #!"},
		{"#!/no/such\n", 0o700, "", "/no/such"},
		{"#!/no/such/sh\n__a", 0o700, "", "/no/such/sh"},
		{"#!/bin/sh\r\necho x\r\n", 0o700, "", "link:1: the script has Windows line endings (CRLF)"},
		{"echo x\necho y\r\n", 0o600, "", "link:2: the script has Windows line endings (CRLF)"},
		{"echo x\necho 'y'\r\n", 0o600, "", "link:2: the script has Windows line endings (CRLF)"},
		{"cat <<E\nx\r\nE\necho 'y\r\n'", 0o600, "x\r\ny\r\n\n", ""},
		{"# x\recho y", 0o600, "", "(CR)"},
		{"\xef\xbb\xbf#!/bin/sh\n", 0o700, "", "(BOM)"},
		{"\xff\xfex\x00", 0o600, "", "(BOM)"},
	}
	for _, c := range cases {
		for _, manifest := range []bool{false, true} {
			dir := t.TempDir()
			if err := os.Symlink(writeFile(t, dir+"/real", c.text, c.mode), dir+"/link"); err != nil {
				t.Fatal(err)
			}
			o := run(t, r, Script{Path: dir + "/link", Manifest: manifest})
			expect(t, c.text, o.stdout.String(), c.stdout)
			if (o.err == nil) != (c.failed == "") || !strings.Contains(fmt.Sprint(o.err)+o.stderr.String(), c.failed) {
				t.Errorf("%q: got %v, want %q", c.text, o.err, c.failed)
			}
		}
	}
}

func TestUmaskAndDirectory(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0o022))
	r := startRunner(t, Options{})
	for range 2 {
		dir, _ := filepath.EvalSymlinks(t.TempDir())
		t.Chdir(dir)
		expect(t, "script", run(t, r, Script{Code: "umask; pwd -P"}).stdout.String(), "0077\n"+dir+"\n")
	}
	expect(t, "own umask", syscall.Umask(0o022), 0o022)

	process, err := startThroughShell([]string{"/bin/sh", "-c", `[ "$(umask)" = 0077 ]`}, &os.ProcAttr{})
	if err != nil {
		t.Fatal(err)
	}
	state, _ := process.Wait()
	expect(t, "umask through a shell", state.Success(), true)
}

func TestFreshScriptsSideBySide(t *testing.T) {
	r, dir := startRunner(t, Options{}), t.TempDir()
	var group sync.WaitGroup
	for i := range 40 {
		group.Go(func() {
			name := strconv.Itoa(i)
			o := run(t, r, Script{Path: writeFile(t, dir+"/"+name, "#!/bin/sh\n__a "+name, 0o700), Manifest: i%2 == 0})
			expect(t, fmt.Sprint("calls with ", o.err), strings.Join(o.calls, ";"), "__a "+name)
		})
	}
	group.Wait()
}

func TestRemoteToolsStreamFromAwkwardDirectories(t *testing.T) {
	dir := t.TempDir() + "/a b"
	if err := os.Mkdir(dir, 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("TMPDIR", dir)
	r := startRunner(t, Options{CacheDir: dir})
	expect(t, "BinDir's parent", filepath.Dir(r.BinDir()), dir+"/bin")
	expect(t, "BinDir of a later run", startRunner(t, Options{CacheDir: dir}).BinDir(), r.BinDir())
	expect(t, "quoted RemoteExec", shell.Quote(r.RemoteExec()), r.RemoteExec())

	// The second line is sent only after the first has come back.
	code := `cd "$1"; mkfifo back; { echo one; read -r x <back; echo "$x two"; } | ` + r.RemoteExec() + ` h | { read -r x; echo "$x" >back; cat; }; ` + r.RemoteCopy()
	var out bytes.Buffer
	err := r.Run(t.Context(), Script{Code: code, Args: []string{dir}, Stdout: &out, Handler: func(c Call) int {
		if _, err := io.Copy(c.Stdout, c.Stdin); err != nil || c.Command != "remote-exec" {
			return 5
		}
		return 0
	}})
	expect(t, "stdout", out.String(), "one two\n")
	expect(t, "status", exitStatus(err), 5)
}

func TestReadLeftBehindStealsNoInput(t *testing.T) {
	r := startRunner(t, Options{})
	var out bytes.Buffer
	code := `cd "$1"; mkfifo go; { read -r x <go; echo later; } | { ` + r.RemoteExec() + `; echo >go; cat; }`
	err := r.Run(t.Context(), Script{Code: code, Args: []string{t.TempDir()}, Stdout: &out, Handler: func(c Call) int {
		go func() { _, _ = io.Copy(io.Discard, c.Stdin) }()
		return 0
	}})
	expect(t, "error", err, nil)
	expect(t, "stdout", out.String(), "later\n")
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("never happened: " + what)
		}
	}
}

func ended(t *testing.T, pid string) bool {
	testhost.Need(t, "ps")
	state, _ := exec.Command("ps", "-o", "stat=", "-p", pid).Output()
	return len(state) == 0 || bytes.Contains(state, []byte("Z"))
}

func TestCancelEndsChildrenAndBlockedCalls(t *testing.T) {
	testhost.Need(t, "bash")
	eachPath(t, func(t *testing.T, r *Runner) {
		ctx, cancel := context.WithCancelCause(t.Context())
		cause := errors.New("enough")
		stdin, neverWritten, _ := os.Pipe()
		defer stdin.Close()
		defer neverWritten.Close()
		var children []string
		path := writeFile(t, t.TempDir()+"/init", `sleep 600 & a=$!; bash -c 'set -m; sleep 600 & __a $1 $!' - $a </dev/null; __b`, 0o600)
		err := r.Run(ctx, Script{Path: path, Manifest: true, Stdin: stdin, Handler: func(c Call) int {
			if children = append(children, c.Args...); c.Command == "__b" {
				cancel(cause)
				_, _ = io.ReadAll(c.Stdin)
			}
			return 0
		}})
		expect(t, fmt.Sprint(err), errors.Is(err, cause), true)
		expect(t, "children", len(children), 2)
		for _, pid := range children {
			eventually(t, "end of "+pid, func() bool { return ended(t, pid) })
		}
	})
}

func TestTimeout(t *testing.T) {
	o := run(t, startRunner(t, Options{Timeout: 50 * time.Millisecond}), Script{Code: "sleep 600"})
	expect(t, fmt.Sprint(o.err), errors.Is(o.err, ErrTimeout), true)
}

func TestDaemonOutlivesItsScriptButCannotCall(t *testing.T) {
	eachPath(t, func(t *testing.T, r *Runner) {
		dir := t.TempDir()
		script := `mkfifo $T/go; exec 3<>$T/go; { read -r x <&3; echo alive; __a 2>$T/late || echo $? >$T/status; } & echo started`
		o := run(t, r, Script{Path: writeFile(t, dir+"/init", script, 0o600), Env: []string{"T=" + dir}, Manifest: true})
		expect(t, "error", o.err, nil)
		writeFile(t, dir+"/go", "\n", 0)
		eventually(t, "the late call", func() bool { status, _ := os.ReadFile(dir + "/status"); return string(status) == "1\n" })
		message, _ := os.ReadFile(dir + "/late")
		expect(t, string(message), bytes.Contains(message, []byte("has ended")), true)
		expect(t, "stdout", o.stdout.String(), "started\n")
	})
}

func TestHandlerMayRun(t *testing.T) {
	r := startRunner(t, Options{})
	path := writeFile(t, t.TempDir()+"/init", "__a", 0o600)
	err := r.Run(t.Context(), Script{Path: path, Manifest: true, Handler: func(Call) int {
		return exitStatus(runManifest(t, r, "__b fail 4").err)
	}})
	expect(t, "status", exitStatus(err), 4)
}
