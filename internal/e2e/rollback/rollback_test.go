// Package rollback tests --rollback: runs that fail, lose their controller or
// lock it out.
package rollback

import (
	"fmt"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"cdist/internal/e2e"
	"cdist/internal/testhost"
)

const (
	change = "echo new | __file /srv/f --source -"
	// soon is for runs that must be undone, so a slow machine cannot fail them.
	soon = "--rollback-after=3s"
)

func start(t *testing.T, host func(*testhost.Lab, testhost.HostOptions) *testhost.Host) *e2e.Site {
	t.Parallel()
	s := e2e.InLab(t, host(testhost.NewLab(t), testhost.HostOptions{}))
	s.Host.WriteFile("/srv/f", "old\n")
	return s
}

func onEachHost(t *testing.T, test func(*e2e.Site)) {
	t.Parallel()
	t.Run("Debian", func(t *testing.T) { test(start(t, (*testhost.Lab).Debian)) })
	t.Run("BusyBox", func(t *testing.T) { test(start(t, (*testhost.Lab).BusyBox)) })
	t.Run("systemd", func(t *testing.T) { test(start(t, (*testhost.Lab).Booted)) })
}

func await(s *e2e.Site, condition string) {
	s.T.Helper()
	s.Sh("until " + condition + "; do sleep 0.1; done")
}

func awaitUndone(s *e2e.Site) { await(s, "ls /var/lib/cdist.state/rollback.*/whole >/dev/null 2>&1") }

func TestGoodRunIsConfirmed(t *testing.T) {
	onEachHost(t, func(s *e2e.Site) {
		s.Manifest(change)
		s.Config("--rollback", "--json").Exits(0).Contains(`"rollback":"confirmed"`)
		const state = "cd /var/lib/cdist.state; ls -di rollback.* journal/*"
		before := s.Sh(state)
		if output := s.Config("--rollback").Exits(0).Output(); strings.Contains(output, "confirmed") {
			s.T.Errorf("a run without changes was confirmed:\n%s", output)
		}
		s.Prints(state, before)
		s.Prints("cat /srv/f", "new\n")
	})
}

func TestFailedRunIsUndoneAtOnce(t *testing.T) {
	onEachHost(t, func(s *e2e.Site) {
		s.Write("types/__daemon/gencode-refresh", "echo 'cat /srv/f >>/srv/loaded'")
		s.Manifest(change+" --notify __daemon/d", "__daemon d", "require=__daemon/d __exec fails --command false")
		s.Config("--rollback-after", "1h").Exits(1).Contains("rolled back, because the run has failed", "__file/srv/f", "__exec/fails")
		s.Prints("cat /srv/f /srv/loaded", "old\nnew\nold\n")
		s.Converge(change)
	})
}

func TestWhatHasChangedSinceIsNamed(t *testing.T) {
	s := start(t, (*testhost.Lab).Debian)
	s.Manifest(change, "__exec fails --command 'echo newer >/srv/f; false'")
	s.Config("--rollback", "--json").Exits(1).Contains(`"rollback":"rolled_back_in_part"`, "/srv/f")
	s.Prints("cat /srv/f", "newer\n")
}

func TestRollingRunStopsAtTheFirstUnhealthyHost(t *testing.T) {
	s := start(t, (*testhost.Lab).Debian)
	second := s.Host.Lab.BusyBox(testhost.HostOptions{})
	s.Manifest(change, "__wait_for healthy --command 'grep -q old /srv/f' --timeout 1")
	s.Cdist("config", "-c", s.Dir, "--rollback", "--batch", "1", "--max-failures", "1", s.Name, second.Name).Exits(1).
		Contains("failed, rolled back", second.Name+": not started")
	s.Prints("cat /srv/f", "old\n")
}

func TestDeadControllerIsNotNeeded(t *testing.T) {
	onEachHost(t, func(s *e2e.Site) {
		s.Manifest(change, "__exec waits --command 'touch /srv/waits; until [ -e /srv/go ]; do sleep 0.1; done'", "__file /srv/later")
		run := s.Config(soon)
		await(s, "[ -e /srv/waits ]")
		e2e.Must(s.T, run.Cmd.Process.Kill())
		s.Sh("touch /srv/go")
		awaitUndone(s)
		s.Prints("cat /srv/f; [ ! -e /srv/later ]", "old\n")
		s.Converge(change)
	})
}

func TestCodeThatHangsDoesNotHoldTheWatchdogForEver(t *testing.T) {
	s := start(t, (*testhost.Lab).BusyBox)
	s.Manifest(change, "__exec hangs --command 'touch /srv/waits; sleep 1000'")
	run := s.Config("--rollback-after=1s")
	await(s, "[ -e /srv/waits ]")
	e2e.Must(t, run.Cmd.Process.Kill())
	awaitUndone(s)
	s.Prints("cat /srv/f", "old\n")
}

func TestWatchdogHoldsTheLock(t *testing.T) {
	s := start(t, (*testhost.Lab).Debian)
	s.Write("types/__dies/gencode-local", "echo 'kill -9 $(cat "+s.Base+"/pid)'")
	s.Manifest(change, "__exec waits --command 'until [ -e /srv/go ]; do sleep 0.1; done'", "__dies here")
	run := s.Config("--rollback-after=1h")
	e2e.WriteFile(t, s.Base+"/pid", fmt.Sprint(run.Cmd.Process.Pid))
	s.Sh("touch /srv/go")
	run.Exits(-1)
	s.Apply(change).Exits(1).Contains("the watchdog of a run with --rollback")
}

func TestInterruptedRunIsUndone(t *testing.T) {
	s := start(t, (*testhost.Lab).Debian)
	s.Manifest(change, "__exec waits --command 'touch /srv/waits; until ls /var/lib/cdist/payload/*.stop; do sleep 0.1; done'")
	run := s.Config("--rollback")
	await(s, "[ -e /srv/waits ]")
	e2e.Must(t, run.Cmd.Process.Signal(syscall.SIGINT))
	run.Exits(130).Contains("rolled back, because the run was interrupted")
	s.Prints("cat /srv/f", "old\n")
}

func TestLongStepsDoNotSetItOff(t *testing.T) {
	t.Parallel()
	for _, gencode := range []string{"gencode-remote", "gencode-local"} {
		t.Run(gencode, func(t *testing.T) {
			s := start(t, (*testhost.Lab).Debian)
			s.Write("types/__slow/"+gencode, "echo sleep 25")
			s.Manifest(change, "__slow step")
			s.Config("--rollback-after=16s").Exits(0).Contains("confirmed")
			s.Prints("cat /srv/f", "new\n")
		})
	}
}

// The code takes the watchdog's decision, just before the controller comes to confirm.
func TestConfirmationThatComesTooLateLoses(t *testing.T) {
	s := start(t, (*testhost.Lab).Debian)
	s.Manifest(change, "__exec race --command 'cd /var/lib/cdist.state/rollback.* && mv armed expired'")
	s.Config("--rollback").Exits(1).Contains("rolled back, because the watchdog on the host has had no contact")
	s.Prints("cat /srv/f", "old\n")
}

// With a limit as short as a login, either side may win.
func TestReportAgreesWithTheHost(t *testing.T) {
	s := start(t, (*testhost.Lab).BusyBox)
	for milliseconds := 20; milliseconds < 700; milliseconds *= 2 {
		s.Host.WriteFile("/srv/f", "old\n")
		s.Manifest(change)
		run := s.Config("--json", fmt.Sprintf("--rollback-after=%dms", milliseconds))
		result := regexp.MustCompile(`"rollback":"(\w+)"`).FindString(run.Output())
		want := map[int]string{0: `"rollback":"confirmed" new` + "\n", 1: `"rollback":"rolled_back" old` + "\n"}
		e2e.Equal(t, result+" "+s.Sh("cat /srv/f"), want[run.Status()])
	}
}

func TestEndedWatchdogIsReported(t *testing.T) {
	s := start(t, (*testhost.Lab).Debian)
	s.Manifest(change, `__exec kills --command 'read -r pid _ <"$(echo /var/lib/cdist.state/rollback.*)/process"; kill -9 $pid; false'`)
	s.Config("--rollback").Exits(1).Contains("not rolled back", "cdist undo "+s.Name)
}
