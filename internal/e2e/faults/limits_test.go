package faults

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"cdist/internal/e2e"
	"cdist/internal/testhost"
)

// peakMemory is in MiB, and covers the children too. Linux starts a child's
// figure at its parent's, so one that does not exceed the test's own counts as 0.
func peakMemory(r *e2e.Run) int64 {
	var own syscall.Rusage
	usage := r.Cmd.ProcessState.SysUsage().(*syscall.Rusage)
	if syscall.Getrusage(syscall.RUSAGE_SELF, &own) == nil && usage.Maxrss <= own.Maxrss {
		return 0
	}
	peak := int64(usage.Maxrss) //nolint:unconvert // its type depends on the system
	if runtime.GOOS == "darwin" {
		return peak >> 20
	}
	return peak >> 10
}

// capMemory has the kernel refuse cdist, and each program that it starts, more than this much.
// Stacks count in full, so they are kept small.
func (s *site) capMemory(mebibytes int) *site {
	start := s.OnController
	s.OnController = func(program string, args ...string) *exec.Cmd {
		return start("/bin/sh", append([]string{"-c", fmt.Sprintf(`ulimit -s 1024; ulimit -d %d; exec "$0" "$@"`, mebibytes<<10), program}, args...)...)
	}
	return s
}

func capped(t *testing.T) *site { return onServer(t, testhost.ServerOptions{}).capMemory(1024) }

// The inputs are endless or far beyond each limit, so a refusal that came only
// after reading all would never come.
func TestLimits(t *testing.T) {
	testhost.OnlyInCI(t)
	t.Parallel()
	provider := func(s *site, instances string) {
		s.Write("type/__big/provider/plain/instances", instances)
		s.Write("type/__big/provider/plain/create", ":")
		s.Write("type/__big/provider/plain/destroy", ":")
	}
	for name, limit := range map[string]struct {
		exceed func(*site)
		says   string
	}{
		"depth": {func(s *site) { s.Write("type/__big/manifest", `__big "$__object_id.a"`) }, "deeper than the limit of 100"},
		"depth, branching": {
			func(s *site) { s.Write("type/__big/manifest", `__big "a$__object_id"`, `__big "b$__object_id"`) }, "deeper than the limit of 100",
		},
		"depth, branching widely": {
			func(s *site) {
				s.Write("type/__big/manifest", `for i in 0 1 2 3 4 5 6 7 8 9; do __big "$__object_id$i"; done`)
			}, "deeper than the limit of 100",
		},
		"endless calls": {
			func(s *site) { s.Write("type/__big/manifest", `i=0; while :; do i=$((i + 1)); __file "$T/$i"; done`) }, "more type calls than the limit of 100000",
		},
		"endless repeats, ignoring failures": {
			func(s *site) { s.Write("type/__big/manifest", "while :; do __file $T/same || :; done") }, "more type calls than the limit of 100000",
		},
		"endless calls, impure": {
			func(s *site) {
				s.Write("type/__big/manifest", "date", `while true; do [ -e /tmp ]; __file "$T/$RANDOM" || :; done`)
			}, "(?s)never ends.*manifest:2",
		},
		"part of an id": {func(s *site) { s.Write("type/__big/manifest", "__big "+strings.Repeat("x", 256)) }, "255"},
		"integer": {func(s *site) {
			s.Write("type/__count/attributes/n", "Kind: integer")
			s.Write("type/__count/gencode-remote", ":")
			s.Write("type/__big/manifest", "__count a --n 9223372036854775808")
		}, "integer|whole number|64 bits"},
		"function": {func(s *site) {
			s.Write("functions/flood", "yes")
			s.Write("type/__big/manifest", "cdist call flood >/dev/null")
		}, "64 MiB"},
		"functions side by side": {func(s *site) {
			s.Write("functions/again", "cdist call again & cdist call again; wait $!")
			s.Write("type/__big/manifest", "cdist call again")
		}, "runaway recursion"},
		"mapper script": {func(s *site) {
			s.Write("type/__big/mapper/target-files", "yes")
			s.Write("type/__big/mapper/parse", ":")
			s.Write("type/__big/mapper/format", ":")
		}, "64 MiB"},
		"symbolic links": {func(s *site) {
			s.onController("cd $C; ln -s loop loop")
			s.Write("type/__big/manifest", "__line x --file $C/loop --line x")
		}, "symbolic links"},
		"sshd includes": {func(s *site) {
			s.put("$C/sshd", s.expand("Include $C/0\n"))
			for i := range 20 {
				s.put(fmt.Sprint("$C/", i), s.expand(fmt.Sprintf("Include $C/%d\n", i+1)))
			}
			s.Write("type/__big/manifest", "__sshd_config Banner --file $C/sshd --value none")
		}, "16|deep"},
		"sourced interfaces": {func(s *site) {
			s.onController("mkdir $C/d; cd $C/d; seq 10001 | xargs touch; echo 'source $C/d/*' >$C/interfaces")
			s.Write("type/__big/manifest", "__network_interface eth0 --file $C/interfaces --address 10.0.0.5/24")
		}, "10,?000"},
		"indent": {func(s *site) {
			s.Write("files/big", `{{"x" | indent 1000000000000}}`)
			s.Write("type/__big/manifest", "__file $T/big --template $S/files/big")
		}, "1,?000"},
		"chain of keys": {func(s *site) {
			text := "key: \"%{lookup('k0')}\"\n"
			for i := range 200 {
				text += fmt.Sprintf("k%d: \"%%{lookup('k%d')}\"\n", i, i+1)
			}
			s.data(text)
		}, "100"},
		"explorer":        {func(s *site) { s.Write("type/__big/explorer/state", "yes") }, "explorer state of __big/one.*limit of 16 MiB"},
		"global explorer": {func(s *site) { s.Write("type/__big/manifest", ":"); s.Write("explorer/big", "yes") }, "big.*limit of"},
		"provider":        {func(s *site) { provider(s, "yes") }, "limit of"},
		"gencode":         {func(s *site) { s.Write("type/__big/gencode-remote", "yes") }, "limit of 64 MiB"},
		"edited file": {func(s *site) {
			s.put("$C/huge", "")
			e2e.Must(s.T, os.Truncate(s.path("$C/huge"), 1<<36))
			s.Write("type/__big/manifest", "__line x --file $C/huge --line x")
		}, "huge.*32 MiB"},
		"function depth": {func(s *site) {
			s.Write("functions/again", "cdist call again")
			s.Write("type/__big/manifest", "cdist call again")
		}, "64"},
		"template": {func(s *site) {
			s.Write("files/big", `{{range 1000000000000}}`+strings.Repeat("x", 1000)+`{{end}}`)
			s.Write("type/__big/manifest", "__file $T/big --template $S/files/big")
		}, "64 MiB"},
		"data nesting": {func(s *site) { s.data("key: " + strings.Repeat("[", 5000) + strings.Repeat("]", 5000)) }, "200"},
		"data aliases": {func(s *site) {
			text := "a: &a [xxxxxxxx]\n"
			for name := 'b'; name <= 'z'; name++ {
				text += string(name) + ": &" + string(name) + " [" + strings.Repeat("*"+string(name-1)+",", 9) + "]\n"
			}
			s.data(text + "key: *z")
		}, "alias"},
		"interpolation": {func(s *site) {
			text := "a: xxxxxxxx\n"
			for name := 'b'; name <= 'z'; name++ {
				text += string(name) + `: "` + strings.Repeat("%{lookup('"+string(name-1)+"')}", 9) + "\"\n"
			}
			s.data(text + `key: "%{lookup('z')}"`)
		}, "64 MiB"},
	} {
		t.Run(name, func(t *testing.T) {
			s := capped(t)
			limit.exceed(s)
			s.Manifest("__big one", "require=__big/one __file $T/file")
			r := s.Config().Exits(1).Says(limit.says)
			if peakMemory(r) > 400 || len(r.Output()) > 20<<10 {
				t.Errorf("the refusal took %d MiB, and is %d bytes long", peakMemory(r), len(r.Output()))
			}
			s.holds("$T")
			s.tidy()
		})
	}
}

func (s *site) data(text string) {
	s.Write("hiera.yaml", "version: 5", "hierarchy:", "  - name: all", "    path: all.yaml")
	s.Write("data/all.yaml", text)
	s.Write("type/__big/manifest", "cdist lookup key")
}

func TestObjectLimit(t *testing.T) {
	testhost.OnlyInCI(t)
	out, err := os.MkdirTemp("/dev/shm", "tree")
	e2e.Must(t, err)
	t.Cleanup(func() { os.RemoveAll(out) })
	s := capped(t)
	s.Write("type/__one/gencode-remote", ":")
	s.Manifest(`for i in $(seq 50001); do __one "$((i / 1000))/$i"; done`)
	r := s.Config("-o", out)
	<-r.Ended
	if peak := peakMemory(r.Exits(1).Says("more objects than the limit of 50000")); peak > 500 {
		t.Errorf("the refusal took %d MiB", peak)
	}
}

func TestLimitOnFilesOfOneRequest(t *testing.T) {
	testhost.OnlyInCI(t)
	t.Parallel()
	s := capped(t)
	for i := range 40 {
		s.put(fmt.Sprint("$C/", i), "")
		e2e.Must(t, os.Truncate(s.path(fmt.Sprint("$C/", i)), 30<<20))
	}
	s.Manifest("for i in $(seq 0 39); do __line $i --file $C/$i --line x; done")
	s.Config().Exits(1).Says("limit of 256 MiB")
	s.tidy()
}

func TestLongOutputIsCutToItsEnd(t *testing.T) {
	testhost.OnlyInCI(t)
	t.Parallel()
	const flood = "yes 'a line of a long log' | head -n 4000000 >&2; echo last words >&2; exit 1"
	s := capped(t)
	s.Write("type/__explores/explorer/state", flood)
	s.Write("type/__generates/gencode-remote", flood)
	s.code("__runs", flood)
	s.Write("facts.d/endless", "#!/bin/sh", "yes a=b")
	e2e.Must(t, os.Chmod(s.expand("$S/facts.d/endless"), 0o755))
	s.Manifest("__explores one", "__generates one", "__runs one")
	r := s.Config("--keep-going").Exits(1).Says("(?s)(last words.*){3}", "endless")
	if peakMemory(r) > 100 || len(r.Output()) > 20<<10 {
		t.Errorf("the run took %d MiB, and printed %d bytes", peakMemory(r), len(r.Output()))
	}
	s.tidy()
}

// Beyond these limits a run goes on, with less.
func TestLimitsThatOnlyCut(t *testing.T) {
	testhost.OnlyInCI(t)
	t.Parallel()
	s := capped(t)
	s.Write("facts.d/flat.txt", strings.Repeat("n", 128)+"=kept", strings.Repeat("n", 129)+"=dropped")
	s.Write("facts.d/slow", "#!/bin/sh", "# timeout: 1", "exec sleep 1000")
	s.Write("facts.d/writer", "#!/bin/sh", "exec yes >$C/written")
	s.onController("chmod +x $S/facts.d/slow $S/facts.d/writer; yes | head -c 2000000 >$T/large")
	s.Write("functions/late", strings.Repeat("#\n", 1<<20)+"echo answer")
	s.Manifest(`ls "$__global/explorer" | grep -c nnnn >$C/flat`, "cdist call late >$C/answer", "echo short | __file $T/large --source -")
	r := s.Config("--diff").Exits(0).Says("slow", "writer")
	s.has("$C/flat", "1\n")
	s.has("$C/answer", "answer\n")
	s.has("$T/large", "short\n")
	if written, err := os.Stat(s.path("$C/written")); err != nil || written.Size() > 128<<20 || len(r.Output()) > 20<<10 {
		t.Errorf("a fact wrote too much (%v), or a large diff is shown:\n%.2000s", err, r.Output())
	}
}

func TestManyCallsAreNoRunaway(t *testing.T) {
	t.Parallel()
	s := capped(t)
	s.Manifest(`i=0; while [ $i -lt 1500 ]; do i=$((i + 1)); __file $T/same; done`, "__file $T/last")
	s.Config().Exits(0)
	s.holds("$T", "same", "last")
}

func TestEndlessImpureManifestIsNamedAndYieldsToOneInterrupt(t *testing.T) {
	t.Parallel()
	s := capped(t)
	s.Manifest("date >/dev/null", `i=0; while [ $i -lt 9 ]; do __file $T/same || :; done`)
	printed := &progress{}
	r := s.watch(printed)
	eventually(t, "the loop is named", func() bool {
		return strings.Contains(printed.String(), "init:2: this manifest has made 5000 type calls")
	})
	interrupt(r)
	if r.Exits(130); !regexp.MustCompile(`(?s)it runs date.*interrupted after \d+ type calls`).MatchString(printed.String()) || strings.Contains(printed.String(), "limit") {
		t.Errorf("it should have said why it is impure, and ended before the limit:\n%s", printed)
	}
	s.holds("$T")
}

func TestEndlessHostListIsRefused(t *testing.T) {
	t.Parallel()
	s := capped(t)
	s.Manifest(":")
	if r := s.Cdist("config", "-c", "$S", "-f", "/dev/zero"); r.Status() == 0 || peakMemory(r.Says("16 MiB")) > 200 {
		t.Errorf("the refusal took %d MiB:\n%.500s", peakMemory(r), r.Output())
	}
}
