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

	"cdist/internal/e2e"
	"cdist/internal/testhost"
)

// held starts a run, and returns once its code is running.
func held(t *testing.T) (*site, *e2e.Run) {
	s := capped(t)
	s.Write("type/__slow/parameter/required", "value")
	s.Write("type/__slow/explorer/state", "echo found")
	s.code("__slow", "echo $PPID >$C/pids", gate("code"), `cat "$__object/parameter/value" >>$T/value`)
	s.Manifest("__slow one --value real")
	r := s.Config()
	s.awaitGate("code")
	return s, r
}

func TestLockNamesItsHolder(t *testing.T) {
	t.Parallel()
	s, first := held(t)
	controller, _ := os.Hostname()
	process := fmt.Sprint("process ", first.Cmd.Process.Pid)
	s.Config("-o", "$C/elsewhere").Exits(1).Says("another run holds the lock", "tester on "+controller, process)
	s.Config().Exits(1).Says("another run on this machine", process)
	s.open("code")
	first.Exits(0)
	s.has("$T/value", "real\n")
	s.Config().Exits(0)
	s.tidy()
}

func TestRunsThatStartTogetherNeverOverlap(t *testing.T) {
	t.Parallel()
	s := onServer(t, testhost.ServerOptions{})
	s.code("__alone", "mkdir $T/busy || : >$T/overlap", "sleep 0.1", "rmdir $T/busy")
	s.Manifest("__alone one")
	var runs []*e2e.Run
	for i := range 5 {
		runs = append(runs, s.Config("-o", fmt.Sprint("$C/", i)))
	}
	succeeded := 0
	for _, r := range runs {
		if r.Status() == 0 {
			succeeded++
		} else {
			r.Says("another run holds the lock")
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
	e2e.Must(t, err)
	// The test's server made it the leader of a group, which its code is in.
	e2e.Must(t, syscall.Kill(-shell, syscall.SIGKILL))
	r.Exits(1).Says("outcome is unknown")
	if len(s.locks()) != 1 || !s.exists(s.work+"/object") {
		t.Fatal("the shell had time to clean up")
	}
	s.Manifest("__file $T/file")
	s.converges()
}

func TestLockIgnoresAnotherProcessWithItsNumber(t *testing.T) {
	t.Parallel()
	s, r := held(t)
	lock := s.locks()[0]
	s.open("code")
	r.Exits(0)
	s.tidy()
	s.put(fmt.Sprint(strings.TrimSuffix(lock, filepath.Ext(lock)), ".", os.Getpid()), "")
	s.Manifest("__file $T/file")
	s.converges()
}

func TestDryRunNeitherWaitsNorDisturbs(t *testing.T) {
	t.Parallel()
	s, r := held(t)
	kept := func() []string {
		return slices.Concat(below(s.work+"/object"), below(s.work+".state"), below(s.Base+"/home/.cdist/state/cconfig"))
	}
	before := kept()
	s.Manifest("__slow one --value dry", "__file $T/dry")
	s.Config("--dry-run").Exits(0).Says("__file.*dry")
	s.Config("--dry-run", "-o", s.Base+"/home/.cdist/state").Exits(0)
	if after := kept(); !slices.Equal(before, after) {
		t.Errorf("the real run had %q, and now has %q", before, after)
	}
	s.open("code")
	r.Exits(0)
	s.has("$T/value", "real\n")
	s.holds("$T", "value")
	s.tidy()
}

func TestRealRunNeitherWaitsForADryRunNorDisturbsIt(t *testing.T) {
	t.Parallel()
	s := onServer(t, testhost.ServerOptions{})
	s.Write("type/__slow/parameter/required", "value")
	s.Write("type/__slow/explorer/state", `if [ -n "${__cdist_dry_run-}" ]; then `+gate("explorer")+"; fi", `cat "$__object/parameter/value"`)
	s.Manifest("__slow one --value some", "__file $T/file")
	dry := s.Config("--dry-run")
	s.awaitGate("explorer")
	s.Config().Exits(0)
	s.open("explorer")
	dry.Exits(0)
	s.tidy()
}

func TestDryRunKeepsAPendingRefresh(t *testing.T) {
	t.Parallel()
	s := onServer(t, testhost.ServerOptions{})
	s.Write("type/__daemon/gencode-refresh", "echo 'test -e $C/works; : >$T/refreshed'")
	s.Manifest("__file $T/file --notify __daemon/one", "__daemon one")
	s.Config().Exits(1)
	s.put("$C/works", "")
	s.Config("--check").Exits(3).Says("refresh")
	s.converges()
	s.holds("$T", "file", "refreshed")
}
