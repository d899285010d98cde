package localrun

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"cdist/internal/testhost"
)

// eachPath runs a test with every shell, through functions and through commands.
func eachPath(t *testing.T, test func(t *testing.T, r *Runner)) {
	for _, name := range []string{"dash", "bash", "busybox"} {
		for _, path := range []string{"function", "command"} {
			t.Run(name+"/"+path, func(t *testing.T) {
				t.Setenv("CDIST_TYPE_CALLS", path)
				test(t, startRunner(t, Options{Shell: shellNamed(t, name)}))
			})
		}
	}
}

func shellNamed(t testing.TB, name string) string {
	testhost.Need(t, name)
	path, _ := exec.LookPath(name)
	if name != "busybox" {
		return path
	}
	link := filepath.Join(t.TempDir(), "sh")
	if err := os.Symlink(path, link); err != nil {
		t.Fatal(err)
	}
	return link
}

// runManifest gives the manifest a scratch directory, $T.
func runManifest(t testing.TB, r *Runner, text string) *outcome {
	dir := t.TempDir()
	return run(t, r, Script{Path: writeFile(t, dir+"/init", text, 0o600), Env: []string{"T=" + dir}, Manifest: true})
}

func exitStatus(err error) int {
	if exit, ok := errors.AsType[*ExitError](err); ok {
		return exit.Status
	} else if err != nil {
		return -1
	}
	return 0
}

func TestCallsBehaveLikeCommands(t *testing.T) {
	long := strings.Repeat("x", 100_000)
	rendered := strings.Repeat(allBytes(), 300)
	cases := []struct {
		name, script, calls, stdout, stderr string
		status                              int
		unordered                           bool
	}{
		{name: "arguments", script: "__a '' 'a b' '\\n%s' '*' 'x\ny' '\xc3\xa9' -n; __b; __odd-name z", calls: "__a |a b|\\n%s|*|x\ny|é|-n;__b ;__odd-name z"},
		{name: "long argument", script: "__a " + long, calls: "__a " + long},
		{name: "exported only", script: "require=no; __a 1; export require; __a 2; unset require; export require; __a 3", calls: "__a 1;__a 2 require=no;__a 3"},
		{name: "prefix", script: `require=x __a 1; __a 2; echo "${require-unset}"; require=y; require= __a 3; __a 4; echo $require`, calls: "__a 1 require=x;__a 2;__a 3 require=;__a 4", stdout: "unset\ny\n"},
		{name: "prefix of a function", script: `f() { __a 1; }; require=x f`, calls: "__a 1 require=x"},
		{name: "awkward value", script: `require=$(printf 'a\047"$\140\\\n\377\001\033export b=c') __a`, calls: "__a  require=a'\"$`\\\n\xff\x01\x1bexport b=c"},
		{name: "variable in a value", script: "x='\nexport require=1\n' __a", calls: "__a "},
		{name: "pipe", script: `printf 'a\000b\377' | __a`, calls: "__a  <a\x00b\xff"},
		{name: "large input", script: "cdist render | __a", calls: "cdist render;__a  <" + rendered, unordered: true},
		{name: "here-document", script: "__a <<E\none\nE\n__b <<E\nE\n", calls: "__a  <one\n;__b "},
		{name: "file offset", script: `printf '1\n2\n' >$T/f; { read -r x; __a; __b; cat; } <$T/f`, calls: "__a  <2\n;__b "},
		{name: "named pipe", script: `mkfifo $T/p; echo x >$T/p & { wait; __a; } <$T/p`, calls: "__a  <x\n"},
		{name: "closed descriptors", script: "__a 1 <&-; __a 2 >&-; __a 3 2>&-", calls: "__a 1;__a 2;__a 3"},
		{name: "loop input is eaten", script: `printf '1\n2\n' | while read -r x; do __a $x; done`, calls: "__a 1 <2\n"},
		{name: "query leaves input", script: `echo in | { cdist fact x; cat; }`, calls: "cdist fact|x", stdout: "fact x\nin\n"},
		{name: "call feeding a call", script: "{ __a x; echo y; } | __b z --source -", calls: "__a x;__b z|--source|- <y\n"},
		{name: "subshells", script: `__a; (cd /usr; cdist lookup); x=$(cdist fact y); echo "<$x>"; __b`, calls: "__a ;cdist lookup;cdist fact|y;__b ", stdout: "usr\n<fact y>\n"},
		{name: "background", script: "for i in 1 2 3 4; do __a $i & done; __b; wait", calls: "__a 1;__a 2;__a 3;__a 4;__b ", unordered: true},
		{name: "later calls", script: "__a; __b <<E\none\nE\n__a " + long + "; cdist fact x; __a <&-; __a fail 3", calls: "__a ;__b  <one\n;__a " + long + ";cdist fact|x;__a ;__a fail|3", stdout: "fact x\n", stderr: "it failed\n", status: 3},
		{name: "later calls beside subshells", script: "__a; for i in 1 2 3; do __a $i & __b $i; done; wait", calls: "__a ;__a 1;__a 2;__a 3;__b 1;__b 2;__b 3", unordered: true},
		{name: "child programs", script: "sh -c '__a 1'; echo 2 | xargs __a; env require=x __a 3; command __a 4", calls: "__a 1;__a 2;__a 3 require=x;__a 4"},
		{name: "own descriptors", script: `exec 3>&1 6>&1 7>&1 8>&1 9>&1; __a; for n in 3 6 7 8 9; do eval "echo $n >&$n"; done`, calls: "__a ", stdout: "3\n6\n7\n8\n9\n"},
		{name: "no descriptor stays", script: `__a; __a; for n in 6 7 8 9; do if (eval ": >&$n") 2>/dev/null; then echo $n; fi; done`, calls: "__a ;__a "},
		{name: "IFS", script: `IFS=s0123456789; (__a "1 s"); __a fail "3" || echo "$? $IFS"`, calls: "__a 1 s;__a fail|3", stdout: "3 s0123456789\n", stderr: "it failed\n"},
		{name: "options", script: `set -uaCf; was=$-; __a; [ "$was" = "$-" ]; x=1; sh -c 'echo $x'`, calls: "__a ", stdout: "1\n"},
		{name: "no variable stays", script: `set -a; __a; t=__b; $t; eval "__a 2"; set | grep '^__cdist_[a-z]*=' | cut -d= -f1 | grep -v -e engine -e kept || :; env | grep kept || :`, calls: "__a ;__b ;__a 2"},
		{name: "trace", script: `{ set -x; __a; set +x; } 2>$T/log; grep -c -e printf -e local $T/log || :`, calls: "__a ", stdout: "0\n"},
		{name: "functions named like builtins", script: "printf() { exit 9; }; read() { exit 9; }; test() { exit 9; }; kill() { exit 9; }; (__a)", calls: "__a "},
		{name: "function named command", script: "command() { exit 9; }; __a", calls: "__a "},
		{name: "sourced function named command", script: `echo 'command() { exit 9; }' >$T/lib; . $T/lib; __a`, calls: "__a "},
		{name: "wrapper", script: `__a() { command __a wrapped "$@"; }; echo '__a 2' >$T/lib; __a 1; . $T/lib`, calls: "__a wrapped|1;__a wrapped|2"},
		{name: "own program first on PATH", script: `printf '#!/bin/sh\necho own\n' >$T/__a; chmod +x $T/__a; PATH=$T:$PATH; __a; __b`, calls: "__b ", stdout: "own\n"},
		{name: "failure ends the manifest", script: "__a fail 2; __b", calls: "__a fail|2", stderr: "it failed\n", status: 2},
		{name: "redirected stderr", script: `__a fail 1 2>$T/e || cat $T/e; __a fail 1 2>/dev/null || :; __a fail 0 2>&1`, calls: "__a fail|1;__a fail|1;__a fail|0", stdout: "it failed\nit failed\n"},
		{name: "output to a file", script: `{ echo a; cdist render; echo b; } >$T/f; cat $T/f`, calls: "cdist render", stdout: "a\n" + rendered + "b\n"},
		{name: "other cdist commands", script: "cdist config h; cdist fact x --host h", stdout: "not intercepted: config h\nnot intercepted: fact x --host h\n"},
		{name: "time as a program", script: `printf '#!/bin/sh\n"$@"\n' >$T/time; chmod +x $T/time; PATH=$PATH:$T; { time __a | cat; } 2>/dev/null`, calls: "__a "},
		{name: "child trap", script: "trap : CHLD; true & __a; wait || :", calls: "__a "},
		{name: "positional parameters", script: `echo 'echo $1; set -- c; return; echo no' >$T/lib; set -- a b; __a; . $T/lib; echo $# ${0##*/}; umask`, calls: "__a ", stdout: "a\n1 init\n0077\n"},
		{name: "sourced stream", script: "echo '__a 1 </dev/null' | . /dev/stdin", calls: "__a 1"},
		{name: "rewritten library", script: `for i in 1 2; do echo "__a $i" >$T/lib; . $T/lib; done`, calls: "__a 1;__a 2"},
	}
	eachPath(t, func(t *testing.T, r *Runner) {
		for _, c := range cases {
			o := runManifest(t, r, c.script)
			if want := strings.SplitN(c.calls, ";", len(o.calls)); c.unordered {
				slices.Sort(o.calls)
				slices.Sort(want)
				c.calls = strings.Join(want, ";")
			}
			expect(t, c.name+": calls", strings.Join(o.calls, ";"), c.calls)
			expect(t, c.name+": stdout", o.stdout.String(), c.stdout)
			expect(t, c.name+": stderr", o.stderr.String(), c.stderr)
			expect(t, fmt.Sprint(c.name, ": status of ", o.err), exitStatus(o.err), c.status)
		}
	})
}

func BenchmarkTypeCall(b *testing.B) {
	for _, name := range []string{"dash", "bash", "busybox"} {
		for _, path := range []string{"function", "command"} {
			b.Run(name+"/"+path, func(b *testing.B) {
				b.Setenv("CDIST_TYPE_CALLS", path)
				r := startRunner(b, Options{Shell: shellNamed(b, name)})
				b.ResetTimer()
				o := runManifest(b, r, strings.Repeat("require=__b/x __a /etc/motd --mode 0644 --owner root\n", b.N))
				expect(b, "calls", len(o.calls), b.N)
			})
		}
	}
}

func BenchmarkManifestWithOneCall(b *testing.B) {
	r := startRunner(b, Options{})
	path := writeFile(b, b.TempDir()+"/manifest", "__a x\n", 0o600)
	for b.Loop() {
		expect(b, "error", run(b, r, Script{Path: path, Manifest: true}).err, nil)
	}
}

func BenchmarkPlainScript(b *testing.B) {
	r := startRunner(b, Options{})
	path := writeFile(b, b.TempDir()+"/gencode-remote", "echo x\n", 0o600)
	for b.Loop() {
		expect(b, "error", run(b, r, Script{Path: path}).err, nil)
	}
}
