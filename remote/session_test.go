package remote

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"cdist/internal/shell"
	"cdist/internal/testhost"
	"cdist/remote/internal/scp"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func mentions(t *testing.T, err error, words ...string) {
	t.Helper()
	for _, word := range words {
		if err == nil || !strings.Contains(err.Error(), word) {
			t.Fatalf("want an error with %q, got %v", word, err)
		}
	}
}

// useHome keeps the user's own configuration, agent and prompts out of a test.
func useHome(t testing.TB, home string) string {
	t.Setenv("HOME", home)
	t.Setenv("SSH_AUTH_SOCK", "")
	t.Setenv("SSH_ASKPASS_REQUIRE", "force")
	t.Setenv("SSH_ASKPASS", "false")
	t.Setenv("SUDO_ASKPASS", "false")
	return home
}

func newDialer(t testing.TB) *Dialer {
	d := NewDialer()
	t.Cleanup(func() { d.Close() })
	return d
}

func tryOpen(t testing.TB, d *Dialer, host string, options Options) (*Session, error) {
	target, err := ParseTarget(host)
	if err != nil {
		return nil, err
	}
	s, err := d.Open(t.Context(), target, options)
	if err == nil {
		t.Cleanup(func() { s.Close() })
	}
	return s, err
}

func open(t testing.TB, host string, options Options) *Session {
	t.Helper()
	s, err := tryOpen(t, newDialer(t), host, options)
	must(t, err)
	return s
}

func run(t testing.TB, s *Session, code string) string {
	t.Helper()
	var batch Batch
	reply := batch.Run(Command{Code: code})
	must(t, s.Do(t.Context(), &batch))
	if reply.Status != 0 {
		t.Fatalf("%s: status %d: %s", code, reply.Status, reply.Stderr)
	}
	return strings.TrimSuffix(string(reply.Stdout), "\n")
}

func script(t testing.TB, body string) string {
	path := filepath.Join(t.TempDir(), "script")
	must(t, os.WriteFile(path, []byte("#!/bin/sh\n"+body+"\n"), 0o700))
	return path
}

func noise(size int) []byte {
	content := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(content)
	return content
}

// A setting returns a way to open sessions, and a scratch directory on their target.
type setting func(t *testing.T) (connect func() *Session, dir string)

func withShell(command string) setting {
	return func(t *testing.T) (func() *Session, string) {
		testhost.Need(t, strings.Fields(command)[0])
		t.Setenv("LC_ALL", "C")
		return func() *Session { return open(t, "@local", Options{Shell: command}) }, t.TempDir()
	}
}

func withServer(options testhost.ServerOptions) setting {
	return func(t *testing.T) (func() *Session, string) {
		if options.LoginShell != "" {
			testhost.Need(t, options.LoginShell)
		}
		server := testhost.StartServer(t, useHome(t, t.TempDir()), options)
		return func() *Session { return open(t, server.Name, Options{}) }, server.Dir
	}
}

func withLab(user string, options Options, start func(*testhost.Lab) *testhost.Host) setting {
	return func(t *testing.T) (func() *Session, string) {
		if options.Become != "" {
			testhost.Need(t, options.Become)
		}
		lab := testhost.NewLab(t)
		host := start(lab)
		useHome(t, lab.ClientHome)
		host.Run("mkdir -m 700 /scratch")
		return func() *Session { return open(t, user+host.Name, options) }, "/scratch"
	}
}

func elevated(lab *testhost.Lab) *testhost.Host {
	host := lab.Debian(testhost.HostOptions{})
	host.AddUser("ann", "/bin/sh")
	host.WriteFile("/etc/sudoers", "ann ALL=(ALL) NOPASSWD: ALL\n")
	host.WriteFile("/etc/doas.conf", "permit nopass ann\n")
	return host
}

func TestEverySetting(t *testing.T) {
	for name, prepare := range map[string]setting{
		"sh": withShell("/bin/sh"), "bash": withShell("bash --posix"), "mksh": withShell("mksh"),
		"yash": withShell("yash -o posixlycorrect"), "ash": withShell("busybox sh"),
		"server":  withServer(testhost.ServerOptions{}),
		"awkward": withServer(testhost.ServerOptions{Banner: "welcome @ 0", MaxSessions: 1}),
		"csh":     withServer(testhost.ServerOptions{LoginShell: "csh", NoSFTP: true}),
		"fish":    withServer(testhost.ServerOptions{LoginShell: "fish"}),
		"custom": func(t *testing.T) (func() *Session, string) {
			options := Options{RemoteExec: script(t, `[ "$1 $2 $KEY" = "-x web value" ] || exit 9; shift 2; exec sh -c "$*"`) + " -x",
				RemoteCopy: script(t, `cp "$1" "${2#web:}"`), Env: []string{"KEY=value"}}
			return func() *Session { return open(t, "web", options) }, t.TempDir()
		},
		"openssh": withLab("", Options{}, func(lab *testhost.Lab) *testhost.Host { return lab.Debian(testhost.HostOptions{}) }),
		"openssh-awkward": withLab("", Options{}, func(lab *testhost.Lab) *testhost.Host {
			host := lab.Debian(testhost.HostOptions{SSHD: []string{"MaxSessions 1"}, NoSFTP: true})
			host.WriteFile("/root/.bashrc", "printf hello; printf there >&2; umask 0\n")
			return host
		}),
		"dropbear": withLab("", Options{}, func(lab *testhost.Lab) *testhost.Host {
			return lab.BusyBox(testhost.HostOptions{Without: []string{"stat", "base64", "tar"}})
		}),
		"sudo": withLab("ann@", Options{Become: "sudo"}, elevated),
		"doas": withLab("ann@", Options{Become: "doas"}, elevated),
	} {
		t.Run(name, func(t *testing.T) {
			testhost.Need(t, "ps")
			connect, dir := prepare(t)
			s := connect()
			checkBatch(t, s, dir)
			checkFailedSetup(t, s, dir)
			checkUpload(t, s, dir)
			checkExecDuringBatch(t, s, dir)
			checkCopy(t, s, dir)
			checkCancel(t, s, connect(), dir)
		})
	}
}

func checkBatch(t *testing.T, s *Session, dir string) {
	var batch Batch
	batch.Setup("dir=" + shell.Quote(dir) + "; greet() { echo hi; }")
	contents := map[*Reply][]byte{}
	for _, content := range [][]byte{noise(70_000), nil, []byte("-n"), []byte("-\x000%s\\c'é\r\n"), []byte("it's %d \\n $x\r\n\n")} {
		batch.Put(`"$dir"/put`, content)
		contents[batch.Run(Command{Code: `cat "$dir"/put`})] = content
	}
	broken := batch.Run(Command{Code: "if ' then"})
	strict := batch.Run(Command{Code: "set -e; dir=/; cat; printf out; printf err >&2; (exit 3); echo late"})
	listing := batch.Run(Command{Code: "set; set -x; greet"})
	for range 2 * stepsPerGroup {
		batch.Put(`"$dir"/put`, []byte("last"))
	}
	must(t, s.Do(t.Context(), &batch))
	for reply, want := range contents {
		if !bytes.Equal(reply.Stdout, want) || len(reply.Stderr) > 0 {
			t.Errorf("put %.40q, got %.40q, %q", want, reply.Stdout, reply.Stderr)
		}
	}
	if broken.Status == 0 || !broken.Done || !bytes.HasSuffix(listing.Stdout, []byte("\nhi\n")) {
		t.Errorf("got %+v, then %q", broken, listing.Stdout)
	}
	if got := fmt.Sprintf("%s %s %d", strict.Stdout, strict.Stderr, strict.Status); got != "out err 3" {
		t.Errorf("got %q", got)
	}
	if got := run(t, s, `cat "$dir"/put`); got != "last" || s.RoundTrips() != 2 {
		t.Errorf("got %q after %d round trips", got, s.RoundTrips())
	}
}

func checkFailedSetup(t *testing.T, s *Session, dir string) {
	for want, fail := range map[string]func(*Batch){
		"refused": func(b *Batch) { b.Setup("echo refused >&2; false") },
		"missing": func(b *Batch) { b.Put(shell.Quote(dir+"/missing/file"), []byte("x")) },
	} {
		var batch Batch
		before := batch.Run(Command{Code: "true"})
		fail(&batch)
		after := batch.Run(Command{Code: `touch "$dir"/after`})
		err := s.Do(t.Context(), &batch)
		if failure, ok := errors.AsType[*SetupError](err); !ok || !strings.Contains(failure.Stderr, want) || !before.Done || after.Done {
			t.Errorf("got %v, %+v, %+v", err, before, after)
		}
		run(t, s, `[ ! -e "$dir"/after ]`)
	}
}

func checkUpload(t *testing.T, s *Session, dir string) {
	for name, size := range map[string]int{"large": sftpThreshold + 1, "it's\némpty": 0} {
		path, content := dir+"/"+name, noise(size)
		must(t, s.Upload(t.Context(), path, bytes.NewReader(content), int64(size)))
		var got bytes.Buffer
		var batch Batch
		batch.Run(Command{Code: "cat " + shell.Quote(path), Stdout: &got})
		mode := batch.Run(Command{Code: "ls -l " + shell.Quote(path)})
		must(t, s.Do(t.Context(), &batch))
		if !bytes.Equal(got.Bytes(), content) || !bytes.HasPrefix(mode.Stdout, []byte("-rw-------")) {
			t.Errorf("%d of %d bytes arrived: %s", got.Len(), size, mode.Stdout)
		}
	}
	mentions(t, s.Upload(t.Context(), dir+"/short", strings.NewReader("abc"), 4), "shorter")
	mentions(t, s.Upload(t.Context(), dir+"/missing/file", strings.NewReader("abc"), 3), "missing/file")
}

func checkExecDuringBatch(t *testing.T, s *Session, dir string) {
	var batch Batch
	batch.Run(Command{Code: `until [ -e "$dir"/go ]; do sleep 0.05; done`})
	finished := make(chan error, 1)
	go func() { finished <- s.Do(t.Context(), &batch) }()

	// Output is fed back as input, which needs both directions at once.
	input, echo := io.Pipe()
	defer echo.Close()
	var stderr strings.Builder
	code := "echo 'a\\b!' | tr -d '\\\\\\010b'\nread -r word; printf '%s\n' \"$word\" >&2; touch " + shell.Quote(dir+"/go") + "; exit 7"
	status, err := s.Exec(t.Context(), code, input, echo, &stderr)
	if status != 7 || err != nil || stderr.String() != "a!\n" {
		t.Fatalf("got %d, %v, %q", status, err, stderr.String())
	}
	must(t, <-finished)

	var stdout strings.Builder
	status = s.ExecTool(t.Context(), []string{"-q", "-o", "User=x", s.target.Host}, strings.NewReader("echo one"), &stdout, &stdout)
	if status != 0 || stdout.String() != "one\n" {
		t.Errorf("got %d, %q", status, stdout.String())
	}
}

func checkCopy(t *testing.T, s *Session, dir string) {
	local := t.TempDir()
	files := map[string][]byte{"tree/sub/a b": noise(scp.InlineFileLimit + 1), "tree/.run": []byte("x\x00")}
	for name, content := range files {
		must(t, os.MkdirAll(filepath.Dir(local+"/"+name), 0o755))
		must(t, os.WriteFile(local+"/"+name, content, 0o700))
	}
	there := s.target.Host + ":" + dir
	for _, args := range [][]string{{"-rq", "tree", there}, {"-r", there + "/tr?e", "back"}} {
		var stderr strings.Builder
		if s.CopyTool(t.Context(), local, args, &stderr) != 0 {
			t.Fatalf("%q: %s", args, &stderr)
		}
	}
	for name, want := range files {
		path := local + "/back" + strings.TrimPrefix(name, "tree")
		got, err := os.ReadFile(path)
		must(t, err)
		if info, _ := os.Stat(path); !bytes.Equal(got, want) || info.Mode() != 0o700 {
			t.Errorf("%s came back with %d bytes, mode %v", name, len(got), info.Mode())
		}
	}
}

// writerFunc lets a test act when output arrives.
type writerFunc func()

func (f writerFunc) Write(p []byte) (int, error) { f(); return len(p), nil }

// gone is shell that waits for the end of the process named in a file.
func gone(file string) string {
	return `p=$(cat ` + file + `); while ps -A -o pid= -o stat= | grep -q "^ *$p  *[^Z ]"; do sleep 0.05; done`
}

func checkCancel(t *testing.T, s, observer *Session, dir string) {
	ctx, cancel := context.WithCancelCause(t.Context())
	reason := errors.New("enough")
	var batch Batch
	batch.Setup(`trap 'touch "$dir"/trapped' EXIT`)
	batch.Run(Command{Code: `sleep 600 & echo $! >"$dir"/daemon`})
	batch.Run(Command{Code: `sh -c 'sleep 600 & echo $! >"$0"/child; echo; wait' "$dir"; sleep 600`, Label: "slow", Stdout: writerFunc(func() { cancel(reason) })})
	batch.Run(Command{Code: `touch "$dir"/after`})
	err := s.Do(ctx, &batch)
	if mentions(t, err, "slow"); !errors.Is(err, reason) || s.Do(t.Context(), &batch) == nil {
		t.Errorf("got %v, or the session lives on", err)
	}
	run(t, observer, "set -e; cd "+shell.Quote(dir)+"; "+gone("child")+`; kill "$(cat daemon)"; [ -e trapped ]; [ ! -e after ]`)
}

func TestLimits(t *testing.T) {
	var flood, hang, exempt, nul Batch
	flood.Run(Command{Code: "yes", Label: "explorer x", Limit: 1 << 20})
	mentions(t, open(t, "@local", Options{}).Do(t.Context(), &flood), "@local", "explorer x", "limit of 1 MiB")

	hang.Run(Command{Code: "trap '' TERM; sleep 600", Label: "explorer y"})
	s := open(t, "@local", Options{})
	run(t, s, "true")
	s.options.Timeout = 500 * time.Millisecond
	exempt.Run(Command{Code: "sleep 0.7", Unlimited: true})
	must(t, s.Do(t.Context(), &exempt))
	if err := s.Do(t.Context(), &hang); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}

	nul.Run(Command{Code: "a\x00b"})
	s = open(t, "@local", Options{})
	mentions(t, s.Do(t.Context(), &nul), "NUL")
	var chatty Batch
	reply := chatty.Run(Command{Code: "head -c 5000000 /dev/zero >&2; echo end >&2"})
	must(t, s.Do(t.Context(), &chatty))
	if len(reply.Stderr) != stderrLimit || !bytes.HasSuffix(reply.Stderr, []byte("end\n")) {
		t.Errorf("kept %d bytes", len(reply.Stderr))
	}
}

func TestCloseRunsTheExitTrap(t *testing.T) {
	dir, s := t.TempDir(), open(t, "@local", Options{})
	var batch Batch
	batch.Setup(fmt.Sprintf("trap %s EXIT", shell.Quote("rmdir "+shell.Quote(dir))))
	must(t, s.Do(t.Context(), &batch))
	must(t, s.Close())
	if _, err := os.Stat(dir); err == nil {
		t.Error("the trap did not run")
	}
}

func TestExecNeitherWaitsForDaemonsNorLeavesChildren(t *testing.T) {
	connect, _ := withServer(testhost.ServerOptions{})(t)
	s := connect()
	if status, err := s.Exec(t.Context(), "sleep 600 & echo $! >daemon", nil, nil, nil); status != 0 || err != nil {
		t.Fatalf("got %d, %v", status, err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	if _, err := s.Exec(ctx, "sleep 600 & echo $! >child; echo; wait", nil, writerFunc(cancel), nil); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	run(t, s, gone("child")+`; kill "$(cat daemon)"`)
}

func TestToolsRefuseOtherHosts(t *testing.T) {
	s := open(t, "@local", Options{})
	var stderr strings.Builder
	ran := s.ExecTool(t.Context(), []string{"other", "true"}, nil, nil, &stderr)
	copied := s.CopyTool(t.Context(), t.TempDir(), []string{"a", "other:b"}, &stderr)
	if ran != toolFailure || copied != 1 || strings.Count(stderr.String(), "not other") != 2 {
		t.Errorf("got %d, %d, %s", ran, copied, &stderr)
	}
}

func TestShellThatNeverAnswers(t *testing.T) {
	var batch Batch
	batch.Run(Command{Code: "true"})
	s := open(t, "web:2", Options{RemoteExec: script(t, "echo no route >&2; exit 255")})
	mentions(t, s.Do(t.Context(), &batch), "web:2", "--remote-exec", "no route")
	mentions(t, open(t, "@local", Options{Shell: "/no/shell"}).Do(t.Context(), &batch), "/no/shell", "127")
}

func BenchmarkBatch(b *testing.B) {
	for _, size := range []int{1000, 10000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			s := open(b, "@local", Options{})
			for b.Loop() {
				var batch Batch
				for range size {
					batch.Put(os.DevNull, []byte("content\n"))
					batch.Run(Command{Code: "echo x"})
				}
				must(b, s.Do(b.Context(), &batch))
			}
		})
	}
}

// When the connection is lost within a batch, the shell complains of a syntax
// error into a closed pipe, and so gets SIGPIPE just as it ends.
func TestShellCleansUpAfterHalfABatch(t *testing.T) {
	for _, name := range []string{"dash", "bash", "mksh", "yash", "busybox sh"} {
		t.Run(name, func(t *testing.T) {
			words := strings.Fields(name)
			testhost.Need(t, words[0])
			cmd := exec.Command(words[0], words[1:]...)
			cmd.Dir = t.TempDir()
			reader, closed, err := os.Pipe()
			must(t, err)
			defer closed.Close()
			reader.Close()
			cmd.Stdin = strings.NewReader("{\n" + residentScript + "} 2>/dev/null\ncdist_clean_up() { echo done >>cleaned; }\nwhile :; do : 'half")
			cmd.Stderr = closed
			if cmd.Run() == nil {
				t.Error("the shell took half a batch for a whole")
			}
			if got, _ := os.ReadFile(cmd.Dir + "/cleaned"); string(got) != "done\n" {
				t.Errorf("the clean-up wrote %q", got)
			}
		})
	}
}
