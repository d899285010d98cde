package faults

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"cdist/internal/testhost"
)

// held starts a run, and returns once its code is running.
func held(t *testing.T) (*scene, *run) {
	s := onServer(t, testhost.ServerOptions{})
	s.site("type/__slow/parameter/required", "value")
	s.site("type/__slow/explorer/state", "echo found")
	s.code("__slow", "echo $PPID >$C/pids", gate("code"), `cat "$__object/parameter/value" >>$T/value`)
	s.manifest("__slow one --value real")
	r := s.start()
	s.awaitGate("code")
	return s, r
}

func TestLockNamesItsHolder(t *testing.T) {
	t.Parallel()
	s, first := held(t)
	controller, _ := os.Hostname()
	process := fmt.Sprint("process ", first.cmd.Process.Pid)
	s.refuse("-o", "$C/elsewhere").says("another run holds the lock", "tester on "+controller, process)
	s.refuse().says("another run on this machine", process)
	s.open("code")
	first.exits(0)
	s.has("$T/value", "real\n")
	s.apply()
	s.tidy()
}

func TestRunsThatStartTogetherNeverOverlap(t *testing.T) {
	t.Parallel()
	s := onServer(t, testhost.ServerOptions{})
	s.code("__alone", "mkdir $T/busy || : >$T/overlap", "sleep 0.1", "rmdir $T/busy")
	s.manifest("__alone one")
	var runs []*run
	for i := range 5 {
		runs = append(runs, s.start("-o", fmt.Sprint("$C/", i)))
	}
	succeeded := 0
	for _, r := range runs {
		if r.wait() == 0 {
			succeeded++
		} else {
			r.says("another run holds the lock")
		}
	}
	if succeeded == 0 {
		t.Error("the runs all locked each other out")
	}
	s.holds("$T")
	s.tidy()
}

func TestLockDoesNotOutliveAKilledShell(t *testing.T) {
	t.Parallel()
	s, r := held(t)
	shell, err := strconv.Atoi(strings.TrimPrefix(filepath.Ext(s.locks()[0]), "."))
	must(t, err)
	// The test's server made it the leader of a group, which its code is in.
	must(t, syscall.Kill(-shell, syscall.SIGKILL))
	r.exits(1).says("outcome is unknown")
	if len(s.locks()) != 1 || !s.exists(s.work+"/object") {
		t.Fatal("the shell had time to clean up")
	}
	s.manifest("__file $T/file")
	s.converges()
}

func TestLockIgnoresAnotherProcessWithItsNumber(t *testing.T) {
	t.Parallel()
	s, r := held(t)
	lock := s.locks()[0]
	s.open("code")
	r.exits(0)
	s.tidy()
	s.put(fmt.Sprint(strings.TrimSuffix(lock, filepath.Ext(lock)), ".", os.Getpid()), "")
	s.manifest("__file $T/file")
	s.converges()
}

func TestDryRunNeitherWaitsNorDisturbs(t *testing.T) {
	t.Parallel()
	s, r := held(t)
	kept := func() []string {
		return slices.Concat(below(s.work+"/object"), below(s.work+".state"), below(s.base+"/home/.cdist/state/cconfig"))
	}
	before := kept()
	s.manifest("__slow one --value dry", "__file $T/dry")
	s.apply("--dry-run").says("__file.*dry")
	s.apply("--dry-run", "-o", s.base+"/home/.cdist/state")
	if after := kept(); !slices.Equal(before, after) {
		t.Errorf("the real run had %q, and now has %q", before, after)
	}
	s.open("code")
	r.exits(0)
	s.has("$T/value", "real\n")
	s.holds("$T", "value")
	s.tidy()
}

func TestRealRunNeitherWaitsForADryRunNorDisturbsIt(t *testing.T) {
	t.Parallel()
	s := onServer(t, testhost.ServerOptions{})
	s.site("type/__slow/parameter/required", "value")
	s.site("type/__slow/explorer/state", `if [ -n "${__cdist_dry_run-}" ]; then `+gate("explorer")+"; fi", `cat "$__object/parameter/value"`)
	s.manifest("__slow one --value some", "__file $T/file")
	dry := s.start("--dry-run")
	s.awaitGate("explorer")
	s.apply()
	s.open("explorer")
	dry.exits(0)
	s.tidy()
}

func TestDryRunKeepsAPendingRefresh(t *testing.T) {
	t.Parallel()
	s := onServer(t, testhost.ServerOptions{})
	s.site("type/__daemon/gencode-refresh", "echo 'test -e $C/works; : >$T/refreshed'")
	s.manifest("__file $T/file --notify __daemon/one", "__daemon one")
	s.refuse()
	s.put("$C/works", "")
	s.start("--check").exits(3).says("refresh")
	s.converges()
	s.holds("$T", "file", "refreshed")
}
