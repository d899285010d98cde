package localrun

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
	"pgregory.net/rapid"

	"cdist/internal/shell"
)

func TestFunctionsStartNoProcess(t *testing.T) {
	for _, name := range []string{"dash", "bash", "busybox"} {
		r := startRunner(t, Options{Shell: shellNamed(t, name)})
		r.listener.Close() // so that any command fails
		o := runManifest(t, r, `__a; echo x | __a
__a "$(cdist fact y)" <<E
E
echo __b >$T/lib; . $T/lib; __a & wait $!`)
		expect(t, name+": "+o.stderr.String(), strings.Join(o.positions, " "), "init:1 init:1 init:2 init:2 lib:1 init:4")
	}
}

func TestOtherShellsStillCall(t *testing.T) {
	for _, name := range []string{"mksh", "yash"} {
		o := runManifest(t, startRunner(t, Options{Shell: shellNamed(t, name)}), "echo '__b' >$T/lib\nrequire=x __a; . $T/lib")
		expect(t, name+": "+o.stderr.String(), fmt.Sprint(o.calls, o.positions), "[__a  require=x __b ] [init:2 lib:1]")
	}
}

func TestManyCallsLeakNoDescriptors(t *testing.T) {
	r := startRunner(t, Options{})
	open := func() int { entries, _ := os.ReadDir("/proc/self/fd"); return len(entries) }
	before := open()
	o := runManifest(t, r, strings.Repeat("echo | __a; cdist fact x\n", 200))
	expect(t, "calls", len(o.calls), 400)
	eventually(t, "descriptors closed", func() bool { return open() <= before })
}

func startEngine(t *testing.T, manifest string, terminal *os.File) (*exec.Cmd, *bufio.Scanner) {
	engine := exec.Command(os.Args[0], engineArgument, writeFile(t, t.TempDir()+"/init", manifest, 0o600))
	if terminal != nil {
		engine.Stdin, engine.SysProcAttr = terminal, &syscall.SysProcAttr{Setsid: true, Setctty: true}
	}
	out, _ := engine.StdoutPipe()
	if err := engine.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = engine.Process.Kill(), engine.Wait() })
	return engine, bufio.NewScanner(out)
}

func TestNothingOutlivesAKilledEngine(t *testing.T) {
	engine, lines := startEngine(t, "sleep 600 & (__b $$ $!)", nil)
	lines.Scan()
	words := strings.Fields(lines.Text())
	expect(t, lines.Text(), len(words), 4)
	expect(t, "kill", engine.Process.Kill(), nil)
	for lines.Scan() { // ends when no process holds the pipe
		t.Error(lines.Text())
	}
	eventually(t, "removal of "+words[0], func() bool { _, err := os.Stat(words[0]); return err != nil })
}

func TestTerminal(t *testing.T) {
	for _, path := range []string{"function", "command"} {
		t.Setenv("CDIST_TYPE_CALLS", path)
		keyboard, err := os.OpenFile("/dev/ptmx", os.O_RDWR|syscall.O_NOCTTY, 0)
		if err != nil {
			t.Fatal(err)
		}
		defer keyboard.Close()
		expect(t, "unlock", unix.IoctlSetPointerInt(int(keyboard.Fd()), unix.TIOCSPTLCK, 0), nil)
		number, _ := unix.IoctlGetInt(int(keyboard.Fd()), unix.TIOCGPTN)
		terminal, err := os.OpenFile("/dev/pts/"+strconv.Itoa(number), os.O_RDWR|syscall.O_NOCTTY, 0)
		if err != nil {
			t.Fatal(err)
		}
		defer terminal.Close()

		_, lines := startEngine(t, `__a; read -r x; __a "$x"; read -r x; __a "$x"`, terminal)
		for _, step := range []struct{ want, keys string }{{"true ", "typed\n"}, {"true typed", "\x03"}, {"interrupted", "on\n"}, {"true on", ""}} {
			lines.Scan()
			expect(t, path+": "+lines.Text(), strings.HasSuffix(lines.Text(), step.want), true)
			fmt.Fprint(keyboard, step.keys)
		}
		lines.Scan()
		expect(t, "outcome", lines.Text(), "<nil> <nil>")
	}
}

func TestParseExports(t *testing.T) {
	const listing = "export unset\ndeclare -ax list=([0]=\"a\nb\")\ndeclare -rx a=\"\\$\\n\"\nexport b=$'\\E\\001\\'x'\nexport c=''\"'\"'\n'\n"
	expect(t, "entries", fmt.Sprint(parseExports(listing)), "[{a $\\n} {b \x1b\x01'x} {c '\n}]")
	rapid.Check(t, func(t *rapid.T) {
		value := string(rapid.SliceOf(rapid.SampledFrom([]byte("a='\"\\$\n \xff"))).Draw(t, "value"))
		if got := parseExports("export a=" + shell.Quote(value) + "\nexport b=1\n"); !slices.Equal(got, exports{{"a", value}, {"b", "1"}}) {
			t.Fatalf("got %q", got)
		}
	})
}

func FuzzParseExports(f *testing.F) {
	f.Add("declare -x a=$'\\1\\")
	f.Fuzz(func(t *testing.T, listing string) {
		if env := parseExports(listing); len(env) > strings.Count(listing, "=") {
			t.Errorf("%q from %q", env, listing)
		}
	})
}
