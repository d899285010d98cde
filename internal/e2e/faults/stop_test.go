package faults

import (
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"cdist/internal/e2e"
	"cdist/internal/testhost"
)

// family is shell that hangs, with a child and a grandchild that ignore SIGTERM.
var family = `sh -c 'trap "" TERM; (` + gate("family") + `) & echo $$ $! >$C/pids.new; mv $C/pids.new $C/pids; wait'; : >$C/survived`

func alive(pid int) bool {
	status, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	return syscall.Kill(pid, 0) == nil && !strings.Contains(string(status), ") Z ")
}

func (s *site) pids() (pids []int) {
	s.T.Helper()
	for word := range strings.FieldsSeq(s.content("$C/pids")) {
		pid, err := strconv.Atoi(word)
		e2e.Must(s.T, err)
		pids = append(pids, pid)
	}
	return pids
}

func (s *site) familyEnds() {
	s.T.Helper()
	for _, pid := range s.pids() {
		eventually(s.T, "the children have ended", func() bool { return !alive(pid) })
	}
	s.has("$C/survived", missing)
}

// hangs are the places in which a site's script can hang.
var hangs = map[string]func(*site){
	"initial manifest": func(s *site) { s.Write("type/__hang/manifest", ":"); s.Manifest(family, "__hang one") },
	"type manifest":    func(s *site) { s.Write("type/__hang/manifest", family) },
	"global explorer":  func(s *site) { s.Write("type/__hang/manifest", ":"); s.Write("explorer/hang", family) },
	"explorer":         func(s *site) { s.Write("type/__hang/explorer/state", family) },
	"gencode":          func(s *site) { s.Write("type/__hang/gencode-remote", family) },
	"code-local":       func(s *site) { s.Write("type/__hang/gencode-local", "cat <<'END'", family, "END") },
	"code-remote":      func(s *site) { s.code("__hang", family) },
	"remote-exec": func(s *site) {
		s.Write("files/family", family)
		s.Write("type/__hang/gencode-local", `echo '$__remote_exec "$__target_host" sh $S/files/family'`)
	},
}

func eachHang(t *testing.T, try func(s *site)) {
	subtests := map[string]func(*testing.T){}
	for name, hang := range hangs {
		subtests[name] = func(t *testing.T) {
			s := onServer(t, testhost.ServerOptions{})
			s.Manifest("__hang one", "require=__hang/one __file $T/dependant")
			hang(s)
			try(s)
			s.familyEnds()
			s.tidy()
			s.holds("$T")
		}
	}
	together(t, subtests)
}

func TestTimeoutEndsAScriptWithItsChildren(t *testing.T) {
	testhost.OnlyInCI(t)
	t.Parallel()
	eachHang(t, func(s *site) {
		s.Config("--timeout", "6").Exits(1).Says("timed out", "raise --timeout", "hang|manifest/init")
	})
}

func TestSecondInterruptStopsAtOnce(t *testing.T) {
	t.Parallel()
	eachHang(t, func(s *site) {
		printed := &progress{}
		r := s.watch(printed)
		s.await("$C/pids")
		interruptAndAwait(s.T, r, printed)
		interrupt(r)
		r.Exits(130).Says("interrupted")
		if strings.Contains(s.T.Name(), "/code-") {
			r.Says("unknown __hang/one")
		}
	})
}

func TestTimeoutOfCodeIsAFailureLikeAnyOther(t *testing.T) {
	t.Parallel()
	s := capped(t)
	s.code("__hang", "echo waiting for the mirror >&2", family)
	s.Manifest("__hang one", "require=__hang/one __file $T/dependant", "__file $T/free")
	r := s.Config("--json", "--keep-going", "--timeout", "6").Exits(1).Says("timed out", `"stderr":"waiting for the mirror`)
	s.reports(r, "__hang/one", "failed", "__file$T/dependant", "skipped", "__file$T/free", "changed")
	s.familyEnds()
	s.holds("$T", "free")
	s.tidy()
}

func TestFirstInterruptStopsAtAnObjectBoundary(t *testing.T) {
	t.Parallel()
	for name, options := range map[string]testhost.ServerOptions{"plain": {}, "one session": {MaxSessions: 1}, "@local": {}} {
		t.Run(name, func(t *testing.T) {
			s := onServer(t, options)
			if name == "@local" {
				s.Name = name
			}
			s.code("__slow", gate("code"), ": >$T/slow")
			s.Write("type/__daemon/gencode-refresh", "echo ': >$T/refreshed'")
			s.Manifest("__file $T/before --notify __daemon/one", "__slow one", "require=__slow/one __daemon one", "__file $T/after")
			r := s.Config("--json")
			s.awaitGate("code")
			interrupt(r)
			s.await(s.work + "/payload/1.stop")
			s.open("code")
			r.Exits(130).Says("not done: the run was interrupted")
			s.reports(r, "__file$T/before", "changed", "__slow/one", "changed", "__file$T/after", "skipped", "__daemon/one", "skipped")
			s.holds("$T", "before", "slow")
			s.Config().Exits(0)
			s.holds("$T", "before", "slow", "after", "refreshed")
			s.tidy()
		})
	}
}

func TestKilledControllerEndsItsManifest(t *testing.T) {
	t.Parallel()
	s := onServer(t, testhost.ServerOptions{})
	s.Manifest(family)
	r := s.Config()
	s.await("$C/pids")
	kill(r)
	s.familyEnds()
	s.Manifest("__file $T/file")
	s.converges()
}

func TestDaemonHoldsNeitherTheRunNorTheLock(t *testing.T) {
	t.Parallel()
	daemon := "(" + gate("daemon") + "; echo chatter; echo chatter >&2; : >$C/spoke; " + gate("end") + ") & echo $! >$C/pids"
	for name, declare := range map[string]func(*site){
		"code-remote": func(s *site) { s.code("__start", daemon); s.Manifest("__start one") },
		"onchange":    func(s *site) { s.Manifest("echo x | __file $T/file --source - --onchange '" + daemon + "'") },
		"post-flush": func(s *site) {
			s.Write("type/__entry/attributes/value", "The value.", "", "Property: yes")
			s.Write("type/__entry/mapper/use", "key_value", "delimiter==")
			s.Write("type/__entry/mapper/target-files", "echo $T/file")
			s.Write("type/__entry/mapper/post-flush", daemon)
			s.Manifest("__entry a --value 1")
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := onServer(t, testhost.ServerOptions{})
			declare(s)
			s.Config().Exits(0)
			s.tidy()
			s.open("daemon")
			s.await("$C/spoke")
			s.Manifest("__file $T/next")
			s.converges()
			if !alive(s.pids()[0]) {
				t.Error("the daemon has ended")
			}
			s.open("end")
		})
	}
}
