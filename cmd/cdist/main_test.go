package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) {
	// A run starts this binary again, as a type or as a remote tool.
	if os.Getenv("CDIST_TEST_MAIN") != "" && filepath.Base(os.Args[0]) != "cdist" {
		main()
	}
	testscript.Main(m, map[string]func(){"cdist": main})
}

// TestScripts runs testdata/script/*.txtar against the real main, each with a
// home directory of its own.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/script",
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			home := filepath.Join(env.WorkDir, "home")
			env.Setenv("HOME", home)
			env.Setenv("CDIST_TEST_MAIN", "1")
			// Otherwise the race detector delays each exit by a second.
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			// A run on @local must not use this machine's /var/lib/cdist.
			settings := filepath.Join(home, "harness.cfg")
			env.Setenv("CDIST_CONFIG_FILE", settings)
			content := "[GLOBAL]\nremote_out_path = " + filepath.Join(home, "target") + "\n"
			return errors.Join(os.MkdirAll(home, 0o700), os.WriteFile(settings, []byte(content), 0o600))
		},
		// [missing:PROGRAM] guards a skip, which CI does not allow.
		Condition: func(condition string) (bool, error) {
			program, found := strings.CutPrefix(condition, "missing:")
			if !found {
				return false, errors.New("unknown condition " + condition)
			}
			_, err := exec.LookPath(program)
			if os.Getenv("CI") == "true" {
				return false, err
			}
			return err != nil, nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "await": await},
	})
}

// exits STATUS PROGRAM ARG... runs the program and checks its exit status.
func exits(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 2 {
		ts.Fatalf("usage: exits STATUS PROGRAM ARG...")
	}
	status, err := 0, ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		status, err = exit.ExitCode(), nil
	}
	ts.Check(err)
	if strconv.Itoa(status) != args[0] {
		ts.Fatalf("exit status %d, want %s", status, args[0])
	}
}

// await FILE waits until a background command has made the file.
func await(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) != 1 {
		ts.Fatalf("usage: await FILE")
	}
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		if _, err := os.Stat(ts.MkAbs(args[0])); err == nil {
			return
		}
	}
	ts.Fatalf("%s did not appear", args[0])
}
