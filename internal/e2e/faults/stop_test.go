package faults

import (
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"cdist/internal/testhost"
)

// family is shell that hangs, with a child and a grandchild that ignore SIGTERM.
var family = `sh -c 'trap "" TERM; (` + gate("family") + `) & echo $$ $! >$C/pids.new; mv $C/pids.new $C/pids; wait'; : >$C/survived`

func alive(pid int) bool {
	status, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	return syscall.Kill(pid, 0) == nil && !strings.Contains(string(status), ") Z ")
}

func (s *scene) pids() (pids []int) {
	s.t.Helper()
	for word := range strings.FieldsSeq(s.content("$C/pids")) {
		pid, err := strconv.Atoi(word)
		must(s.t, err)
		pids = append(pids, pid)
	}
	return pids
}

func (s *scene) familyEnds() {
	s.t.Helper()
	for _, pid := range s.pids() {
		eventually(s.t, "the children have ended", func() bool { return !alive(pid) })
	}
	s.has("$C/survived", missing)
}

// hangs are the places in which a site's script can hang.
var hangs = map[string]func(*scene){
	"initial manifest": func(s *scene) { s.site("type/__hang/manifest", ":"); s.manifest(family, "__hang one") },
	"type manifest":    func(s *scene) { s.site("type/__hang/manifest", family) },
	"global explorer":  func(s *scene) { s.site("type/__hang/manifest", ":"); s.site("explorer/hang", family) },
	"explorer":         func(s *scene) { s.site("type/__hang/explorer/state", family) },
	"gencode":          func(s *scene) { s.site("type/__hang/gencode-remote", family) },
	"code-local":       func(s *scene) { s.site("type/__hang/gencode-local", "cat <<'END'", family, "END") },
	"code-remote":      func(s *scene) { s.code("__hang", family) },
	"remote-exec": func(s *scene) {
		s.site("files/family", family)
		s.site("type/__hang/gencode-local", `echo '$__remote_exec "$__target_host" sh $S/files/family'`)
	},
}

func eachHang(t *testing.T, try func(s *scene)) {
	subtests := map[string]func(*testing.T){}
	for name, hang := range hangs {
		subtests[name] = func(t *testing.T) {
			s := onServer(t, testhost.ServerOptions{})
			s.manifest("__hang one", "require=__hang/one __file $T/dependant")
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
	t.Parallel()
	eachHang(t, func(s *scene) { s.refuse("--timeout", "6").says("timed out", "raise --timeout", "hang|manifest/init") })
}

func TestSecondInterruptStopsAtOnce(t *testing.T) {
	t.Parallel()
	eachHang(t, func(s *scene) {
		r := s.start()
		s.await("$C/pids")
		r.interrupt()
		eventually(s.t, "the interrupt is answered", func() bool { return r.over() || strings.Contains(r.output(), "again") })
		// Signals that follow each other closely count as one, and a third would kill.
		for range 30 {
			pause()
		}
		r.interrupt()
		r.exits(130).says("interrupted")
		if strings.Contains(s.t.Name(), "/code-") {
			r.says("unknown __hang/one")
		}
	})
}

func TestTimeoutOfCodeIsAFailureLikeAnyOther(t *testing.T) {
	t.Parallel()
	s := onServer(t, testhost.ServerOptions{})
	s.code("__hang", "echo waiting for the mirror >&2", family)
	s.manifest("__hang one", "require=__hang/one __file $T/dependant", "__file $T/free")
	r := s.refuse("--json", "--keep-going", "--timeout", "6").says("timed out", `"stderr":"waiting for the mirror`)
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
				s.host = name
			}
			s.code("__slow", gate("code"), ": >$T/slow")
			s.site("type/__daemon/gencode-refresh", "echo ': >$T/refreshed'")
			s.manifest("__file $T/before --notify __daemon/one", "__slow one", "require=__slow/one __daemon one", "__file $T/after")
			r := s.start("--json")
			s.awaitGate("code")
			r.interrupt()
			s.await(s.work + "/payload/1.stop")
			s.open("code")
			r.exits(130).says("not done: the run was interrupted")
			s.reports(r, "__file$T/before", "changed", "__slow/one", "changed", "__file$T/after", "skipped", "__daemon/one", "skipped")
			s.holds("$T", "before", "slow")
			s.apply()
			s.holds("$T", "before", "slow", "after", "refreshed")
			s.tidy()
		})
	}
}

func TestKilledControllerEndsItsManifest(t *testing.T) {
	t.Parallel()
	s := onServer(t, testhost.ServerOptions{})
	s.manifest(family)
	r := s.start()
	s.await("$C/pids")
	r.kill()
	s.familyEnds()
	s.manifest("__file $T/file")
	s.converges()
}

func TestDaemonHoldsNeitherTheRunNorTheLock(t *testing.T) {
	t.Parallel()
	daemon := "(" + gate("daemon") + "; echo chatter; echo chatter >&2; : >$C/spoke; " + gate("end") + ") & echo $! >$C/pids"
	for name, declare := range map[string]func(*scene){
		"code-remote": func(s *scene) { s.code("__start", daemon); s.manifest("__start one") },
		"onchange":    func(s *scene) { s.manifest("echo x | __file $T/file --source - --onchange '" + daemon + "'") },
		"post-flush": func(s *scene) {
			s.site("type/__entry/attributes/value", "The value.", "", "Property: yes")
			s.site("type/__entry/mapper/use", "key_value", "delimiter==")
			s.site("type/__entry/mapper/target-files", "echo $T/file")
			s.site("type/__entry/mapper/post-flush", daemon)
			s.manifest("__entry a --value 1")
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := onServer(t, testhost.ServerOptions{})
			declare(s)
			s.apply()
			s.tidy()
			s.open("daemon")
			s.await("$C/spoke")
			s.manifest("__file $T/next")
			s.converges()
			if !alive(s.pids()[0]) {
				t.Error("the daemon has ended")
			}
			s.open("end")
		})
	}
}
