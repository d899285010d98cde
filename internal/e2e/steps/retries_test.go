// Package steps tests retrying, waiting and rebooting.
package steps

import (
	"fmt"
	"os"
	"testing"

	"cdist/internal/e2e"
	"cdist/internal/testhost"
)

// local gives a site for @local whose manifests and scripts have a directory in $T.
func local(t *testing.T) *e2e.Site {
	t.Parallel()
	s := e2e.Local(t)
	s.Env = append(s.Env, "T="+s.Base)
	return s
}

// logged compares the words in $T/log, and empties it.
func logged(s *e2e.Site, words string) {
	s.T.Helper()
	s.PrintsWords("cd "+s.Base+"; touch log; cat log; rm log", words)
}

// flaky is code that logs its name, and fails until it has done so that often.
func flaky(name string, tries int) string {
	return fmt.Sprintf(`echo %[1]s >>$T/log; echo not yet >&2; [ $(grep -c %[1]s $T/log) -ge %d ]`, name, tries)
}

func TestRetriesRepeatOnlyTheFailedCode(t *testing.T) {
	s := local(t)
	manifest := func(retries string) []string {
		return []string{`__exec a --command 'echo a >>$T/log'`, `__exec b --command '` + flaky("b", 3) + `' --retry-delay 0.01s ` + retries, `__exec c --command 'echo c >>$T/log'`}
	}
	s.Apply(manifest("--retries 5")...).Exits(0).Contains("__exec/b: the code exited with status 1 (not yet); retry 2 of 5 in 10ms", "3 changed")
	logged(s, "a b b b c")
	s.Apply(manifest("--retries 1")...).Exits(1).Contains("in the last of 2 tries")
	logged(s, "a b b")
	s.Apply(manifest("")...).Exits(1)
	logged(s, "a b")
}

func TestRetriesCoverAllOfAnObjectsCode(t *testing.T) {
	s := local(t)
	s.Write("types/__app/manifest", `__exec child --command '`+flaky("child", 2)+`'`)
	s.Write("types/__app/gencode-local", `echo '`+flaky("local", 2)+`'`)
	s.Write("types/__app/gencode-refresh", `echo '`+flaky("refresh", 2)+`'`)
	s.Apply(`__line l --file $T/f --line l --onchange '`+flaky("onchange", 2)+`' --notify __app/a --retries 1 --retry-delay 0`,
		"__app a --retries 1 --retry-delay 0").Exits(0)
	logged(s, "onchange onchange child child local local refresh refresh")

	s.Write("types/__app/manifest", `__exec child --command '`+flaky("child", 2)+`' --retries 0`)
	s.Config().Exits(1)
	logged(s, "child")
}

func TestRetriesFollowATimeout(t *testing.T) {
	s := local(t)
	s.Manifest(`__exec a --command '` + flaky("a", 2) + ` || sleep 600' --retries 1 --retry-delay 0`)
	s.Config("--timeout", "5s").Exits(0).Contains("timed out")
	logged(s, "a a")
}

func TestInterruptEndsTheRetryDelay(t *testing.T) {
	s := local(t)
	run := s.Apply(`__exec a --command '` + flaky("a", 2) + `' --retries 1 --retry-delay 1h`)
	s.Sh("until [ -e " + s.Base + "/log ]; do sleep 0.05; done")
	e2e.Must(t, run.Cmd.Process.Signal(os.Interrupt))
	run.Says("status 1")
	logged(s, "a")
}

func TestRetriesOfATypesOwnComeFirst(t *testing.T) {
	s := local(t)
	s.Write("types/__own/parameter/optional", "retries", "retry-delay-ms")
	s.Write("types/__own/gencode-remote", `cat "$__object"/parameter/* >>$T/log`, `echo '`+flaky("own", 2)+`'`)
	s.Apply("__own a --retries many --retry-delay long").Exits(1)
	logged(s, "many long own")
	s.Apply("__own a --retri many --meta-retries 1 --meta-retry-delay 0").Exits(0)
	logged(s, "many own own")
}

func TestRetriesRefuseBadValues(t *testing.T) {
	s := local(t)
	for flag, reason := range map[string]string{
		"--retries -1": "not a number", "--retries ''": "not a number", "--retries 1.5": "not a number",
		"--retry-delay soon": "not a time", "--retry-delay=-1s": "not a time", "--retry-delay ''": "not a time",
	} {
		s.Apply("__exec a --command : "+flag).Exits(1).Contains("init:1", reason)
	}
}

func TestRetriesTravelWithAnExport(t *testing.T) {
	t.Parallel()
	s := e2e.OnServer(t, testhost.ServerOptions{})
	s.Env = append(s.Env, "T="+s.Base)
	s.Apply(`__exec a --command '` + flaky("a", 2) + `' --retries 1 --retry-delay 0 --export`).Exits(0)
	s.Name = "@local"
	s.Apply("cdist collect __exec").Exits(0)
	logged(s, "a a")
}
