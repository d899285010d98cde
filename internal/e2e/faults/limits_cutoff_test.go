package faults

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"cdist/internal/e2e"
	"cdist/internal/testhost"
)

func lacks(t testing.TB, r *e2e.Run, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(r.Output(), part) {
			t.Errorf("%q is in:\n%.2000s", part, r.Output())
		}
	}
}

func TestLimitsOnKeptOutput(t *testing.T) {
	testhost.OnlyInCI(t)
	t.Parallel()
	// Lines of 16 bytes, so the last 4,096 are 64 KiB and the last 65,536 are 1 MiB.
	const flood = "seq -f 'line %010.0f' 100000"
	line := func(fromEnd int) string { return fmt.Sprintf("line %010d", 100001-fromEnd) }
	for name, limit := range map[string]struct {
		script, text string
		lines        int
	}{
		"explorer":     {"explorer/state", flood + " >&2; exit 1", 65536},
		"local script": {"gencode-remote", flood + " >&2; exit 1", 65536},
		"code, stderr": {"gencode-remote", `echo "` + flood + ` >&2; exit 1"`, 4096},
		"code, stdout": {"gencode-remote", `echo "` + flood + `"`, 4096},
	} {
		t.Run(name, func(t *testing.T) {
			s := capped(t)
			s.Write("type/__loud/"+limit.script, limit.text)
			s.Manifest("__loud one")
			lacks(t, s.Config("--json").Says(line(1), line(limit.lines-1)), line(limit.lines+1))
			if strings.Contains(limit.text, ">&2") {
				lacks(t, s.Config().Exits(1).Says(line(1), line(100)), line(101))
			}
		})
	}
}

func TestLimitOnBackgroundOutput(t *testing.T) {
	t.Parallel()
	s := capped(t)
	s.Write("type/__late/gencode-remote", "("+gate("job")+"; echo ': >$T/late') &", "echo ': >$T/early'")
	s.Manifest("__late one")
	s.Config().Exits(0)
	s.holds("$T", "early")
}

// Each waits for what only the first object's code brings, and would miss it.
func TestLimitOnAskingAhead(t *testing.T) {
	t.Parallel()
	const stall = "[ -e $T/ready ] || { : >$C/ahead; sleep 1000; }"
	for name, second := range map[string]string{"explorer": "__waits one", "guard": "__exec done --command ': >$T/done' --onlyif '" + stall + "'"} {
		t.Run(name, func(t *testing.T) {
			s := capped(t)
			s.Write("type/__first/explorer/state", ":")
			s.code("__first", ": >$T/ready")
			s.Write("type/__waits/explorer/state", stall)
			s.code("__waits", ": >$T/done")
			s.Manifest("__first one", second)
			s.Config().Exits(0)
			s.has("$C/ahead", "")
			s.holds("$T", "done", "ready")
			s.tidy()
		})
	}
}

func TestLimitOnBatches(t *testing.T) {
	testhost.OnlyInCI(t)
	t.Parallel()
	s := capped(t)
	s.put("$T/records", "")
	s.Write("type/__many/provider/plain/instances", "cat $T/records")
	s.Write("type/__many/provider/plain/batch", `echo "echo $# >>$T/batches"`,
		`for object; do read -r id <"$object/change/identity" || :; printf '%s\n' "printf 'id=$id\n\n' >>$T/records"; done`)
	s.Manifest(`for i in $(seq 1001); do __many $i; done`)
	s.converges()
	s.has("$T/batches", "1000\n1\n")
}

func TestLimitOnRereads(t *testing.T) {
	t.Parallel()
	s := capped(t)
	s.put("$T/file", "")
	s.Manifest("__line ours --file $T/file --line ours --validate 'echo theirs >>$T/file; : %s'")
	s.Config().Exits(1).Says("each of the 4 times")
	s.has("$T/file", strings.Repeat("theirs\n", 4))
	s.tidy()
}

func TestLimitsOnDiffs(t *testing.T) {
	testhost.OnlyInCI(t)
	t.Parallel()
	s := capped(t)
	const line = "fifteen letters\n"
	mebibyte := strings.Repeat(line, 1<<16)
	for name, change := range map[string][2]string{
		"shown":  {mebibyte, mebibyte + mebibyte[len("\nshown mark\n"):]},
		"old":    {mebibyte + "\n", mebibyte},
		"growth": {line, line + mebibyte},
		"binary": {"\x00\n", ""},
	} {
		s.put("$T/"+name, change[0])
		s.put("$C/"+name, change[1]+"\n"+name+" mark\n")
	}
	s.Manifest("for name in shown old growth binary; do __file $T/$name --source $C/$name; done")
	lacks(t, s.Config("--diff").Exits(0).Says(`\+shown mark`), "old mark", "growth mark", "binary mark")
	s.Config("--check").Exits(0)
}

func TestLimitsOnTurns(t *testing.T) {
	testhost.OnlyInCI(t)
	t.Parallel()
	for name, limit := range map[string]struct{ padding, pairs, turns int }{"turns": {0, 60, 100}, "bytes": {4 << 20, 10, 4}} {
		t.Run(name, func(t *testing.T) {
			s := capped(t)
			padding := "#" + strings.Repeat("x", limit.padding) + "\n"
			s.put("$T/file", padding)
			var calls, want []string
			for i := range limit.pairs {
				calls = append(calls, fmt.Sprintf("__line l%d --file $T/file --line l%[1]d; __key_value k%[1]d --file $T/file --delimiter = --value 1", i))
				want = append(want, fmt.Sprint("l", i), fmt.Sprint("k", i, "=1"))
			}
			s.Manifest(calls...)
			s.converges()
			// The edit that begins the last turn, and the next, are still in order.
			ordered := limit.turns + 1
			for first := range 2 {
				for i := ordered + 1 - first; i < 2*limit.pairs; i += 2 {
					want = append(want, want[i])
				}
			}
			want = append(want[:ordered], want[2*limit.pairs:]...)
			e2e.Equal(t, strings.Join(strings.Fields(strings.TrimPrefix(s.content("$T/file"), padding)), " "), strings.Join(want, " "))
		})
	}
}

func TestLimitsOfTheBucket(t *testing.T) {
	testhost.OnlyInCI(t)
	t.Parallel()
	s := capped(t)
	replace := func(name string, size int64, times int) {
		s.Manifest("__file $T/" + name + " --state absent")
		for range times {
			s.put("$T/"+name, "")
			e2e.Must(t, os.Truncate(s.path("$T/"+name), size))
			s.Config().Exits(0)
		}
	}
	keeps := func(name string, want int) {
		t.Helper()
		list := s.Cdist("bucket", "list", "-r", s.work, s.Name).Exits(0).Output()
		if strings.Count(list, s.expand("$T/"+name)) != want {
			t.Errorf("want %d versions of %s:\n%s", want, name, list)
		}
	}
	age := func(days int) {
		then := time.Now().AddDate(0, 0, -days)
		for _, name := range below(s.work + ".state/bucket") {
			e2e.Must(t, os.Chtimes(s.work+".state/bucket/"+name, then, then))
		}
	}
	replace("small", 1, 11)
	replace("medium", 16<<20, 3)
	replace("large", 16<<20+1, 3)
	age(364)
	replace("fresh", 1, 1)
	keeps("small", 10)
	keeps("medium", 3)
	keeps("large", 2)
	s.Cdist("bucket", "list", "-r", s.work, s.Name, "$T/small").Exits(0).Matches(`\b11\b`)
	age(367)
	replace("fresh", 1, 1)
	keeps("", 2)
}

func TestLimitsOnSecrets(t *testing.T) {
	t.Parallel()
	s := capped(t)
	s.put("$C/lines", "q-3\nq--4\n"+strings.Repeat("filler\n\n", 998)+"q-line-1000\nq-line-1001\n")
	s.put("$C/bytes", strings.Repeat("x", 1<<20-len("\nq-within\n"))+"\nq-within\nq-beyond\n")
	s.Write("type/__tells/attributes/value", "Sensitive: yes")
	s.Write("type/__tells/gencode-remote", `grep q- "$__object/parameter/value" >&2; exit 1`)
	for call, hidden := range map[string]string{
		`__tells one --value "$(cat $C/lines)"`:                                        `q-3\s+stderr. \[sensitive\]\s+stderr. \[sensitive\]\s+stderr. q-line-1001`,
		"__file $T/f --sensitive --source $C/lines --validate 'grep q- %s >&2; false'": `q-3\s+stderr. \[sensitive\]\s+stderr. \[sensitive\]\s+stderr. q-line-1001`,
		"__file $T/f --sensitive --source $C/bytes --validate 'grep q- %s >&2; false'": `\[sensitive\]\s+stderr. q-beyond`,
	} {
		s.Manifest(call)
		lacks(t, s.Config().Exits(1).Says(hidden), "q--4", "q-line-1000", "q-within")
	}
}

func TestLimitOnFunctionHeaders(t *testing.T) {
	t.Parallel()
	s := capped(t)
	const header = "# param: Integer count\n"
	s.Write("functions/early", strings.Repeat("\n", 64<<10-len(header))+header+"echo answer")
	s.Write("functions/late", strings.Repeat("\n", 64<<10)+header+"echo answer")
	s.Apply("cdist call early word").Exits(1).Says("Integer")
	s.Apply("cdist call late word").Exits(0)
}

func TestLimitOnFactDepth(t *testing.T) {
	t.Parallel()
	s := capped(t)
	deep := strings.Repeat(`{"k":`, 20) + "1" + strings.Repeat("}", 20)
	s.Write("facts.d/deep.json", `{"external":`+deep+"}")
	s.Write("facts/custom", "echo '"+deep+"'")
	s.Write("facts/reached", "for name in external custom; do levels=0",
		`while fact $name >/dev/null 2>&1; do name=$name.k levels=$((levels + 1)); done; printf '%s,' $levels; done`)
	s.Manifest("cdist fact reached >$C/reached")
	s.Config().Exits(0)
	s.has("$C/reached", "13,21,\n")
}

func TestLimitOnFactTime(t *testing.T) {
	testhost.OnlyInCI(t)
	t.Parallel()
	s := capped(t)
	s.Write("facts/slow", "echo early; exec sleep 1000")
	s.Apply("if cdist fact slow; then exit 1; fi").Exits(0).Says("timed out after 30 s")
}

func TestLimitsOnFilesOfFacts(t *testing.T) {
	testhost.OnlyInCI(t)
	t.Parallel()
	s := capped(t)
	s.Write("facts/writer", "exec yes >$C/written")
	s.Manifest(":")
	for shell, mebibytes := range map[string]int{"dash": 64, "bash": 128} {
		testhost.Need(t, shell)
		s.Env = append(s.Env, "CDIST_REMOTE_SHELL="+shell)
		s.Config().Exits(0).Says("writer")
		s.PrintsWords("wc -c <$C/written", fmt.Sprint(mebibytes<<20))
	}
}

func TestLimitsOnFilesThatFactsRead(t *testing.T) {
	t.Parallel()
	s := onBusyBox(t, testhost.HostOptions{}).capMemory(1024)
	facts := func(name string) *e2e.Run { return s.Cdist("facts", "-c", "$S", s.Name, name) }
	s.put("/etc/os-release", "ID=plain\n"+strings.Repeat("#\n", 19998)+"VERSION_ID=last-read\nVERSION_CODENAME=ignored\n")
	lacks(t, facts("os").Exits(0).Says("last-read"), "ignored")

	s.put("/etc/cdist/facts.d/full.txt", "full=kept\n"+strings.Repeat("#", 1<<20-len("full=kept\n")))
	s.put("/etc/cdist/facts.d/over.txt", "full=dropped\n")
	e2e.Must(t, os.Truncate(s.path("/etc/cdist/facts.d/over.txt"), 1<<36))
	facts("full").Exits(0).Says("kept", "over.txt.*limit of 1 MiB")

	s.put("/etc/hosts", strings.Repeat("x", 17<<20))
	facts("os").Exits(1).Says("built-in facts.*limit of 16 MiB")
}
