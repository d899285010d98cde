package workspace

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"cdist/internal/testhost"
	"cdist/remote"
)

// target is a temporary directory of this machine, reached through one shell.
type target struct {
	t           *testing.T
	shell, root string
	// before runs in each session ahead of the opening.
	before string
}

func eachShell(t *testing.T, test func(*target)) {
	for _, name := range []string{"dash", "bash", "mksh", "yash", "busybox sh"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			testhost.Need(t, strings.Fields(name)[0])
			test(&target{t: t, shell: name, root: filepath.Join(t.TempDir(), "it's work"), before: ":"})
		})
	}
}

func (h *target) check(err error) {
	h.t.Helper()
	if err != nil {
		h.t.Fatal(err)
	}
}

func (h *target) try(dryRun bool) (*Workspace, *remote.Session, error) {
	dialer := remote.NewDialer()
	session, err := dialer.Open(h.t.Context(), remote.Target{Host: "localhost", Local: true}, remote.Options{Shell: h.shell})
	h.check(err)
	h.t.Cleanup(func() { session.Close(); dialer.Close() })
	h.run(session, fmt.Sprintf("TMPDIR=%q\n%s", filepath.Dir(h.root), h.before))
	var batch remote.Batch
	opening := Open(&batch, h.root+"/", dryRun)
	w, err := opening.Finish(session.Do(h.t.Context(), &batch))
	return w, session, err
}

func (h *target) open(dryRun bool) (*Workspace, *remote.Session) {
	h.t.Helper()
	w, session, err := h.try(dryRun)
	h.check(err)
	return w, session
}

func (h *target) run(session *remote.Session, code string) string {
	h.t.Helper()
	var batch remote.Batch
	reply := batch.Setup(code)
	h.check(session.Do(h.t.Context(), &batch))
	return string(reply.Stdout)
}

func (h *target) write(path, content string) {
	h.t.Helper()
	h.check(os.MkdirAll(filepath.Dir(path), 0o700))
	h.check(os.WriteFile(path, []byte(content), 0o600))
}

func (h *target) holds(dir string, want ...string) {
	h.t.Helper()
	entries, err := os.ReadDir(dir)
	h.check(err)
	var got []string
	for _, entry := range entries {
		got = append(got, entry.Name())
	}
	if !slices.Equal(got, want) {
		h.t.Errorf("%s holds %q, want %q", dir, got, want)
	}
}

func TestOnlyOurOwnFilesComeAndGo(t *testing.T) {
	eachShell(t, func(h *target) {
		// The number is that of a process that lives, but is not the one that wrote the files.
		h.write(fmt.Sprintf("%s.state/lock.1.%d", h.root, os.Getpid()), "")
		h.write(fmt.Sprintf("%s/dry-run.%d/birth", h.root, os.Getpid()), "1\n")
		h.write(fmt.Sprintf("%s/cdist-dry-run.%d/birth", filepath.Dir(h.root), os.Getpid()), "1\n")
		h.write(h.root+"/payload/left", "")
		h.write(h.root+"/users", "")
		w, session := h.open(false)
		if w.WorkDir != h.root || w.StateDir != h.root+".state" {
			h.t.Errorf("opened %+v", w)
		}
		h.holds(h.root + "/payload")
		session.Close()
		h.holds(h.root, "users")
		h.holds(h.root + ".state")
		h.holds(filepath.Dir(h.root), "it's work", "it's work.state")
	})
}

func TestLockHoldsOffRealRunsOnly(t *testing.T) {
	eachShell(t, func(h *target) {
		// Waiting in vain need not take the usual time.
		h.before = "sleep() { :; }"
		_, first := h.open(false)
		h.write(h.root+"/payload/mine", "")
		if _, _, err := h.try(false); err == nil || !strings.Contains(err.Error(), fmt.Sprint("process ", os.Getpid(), ", since")) {
			h.t.Errorf("a second run: %v", err)
		}
		dry, drySession := h.open(true)
		h.holds(h.root+"/payload", "mine")
		first.Close()
		_, second := h.open(false)
		h.holds(dry.WorkDir + "/payload")
		second.Close()
		drySession.Close()
		h.holds(h.root)
	})
}

func TestDryRunTakesOverFromOneWithItsNumber(t *testing.T) {
	eachShell(t, func(h *target) {
		h.before = fmt.Sprintf(`mkdir -p %q/dry-run.$$/payload/left`, h.root)
		w, _ := h.open(true)
		if filepath.Dir(w.WorkDir) != h.root {
			h.t.Errorf("it works in %s", w.WorkDir)
		}
		h.holds(w.WorkDir + "/payload")
	})
}

func TestUmaskIsTheLoginsButAdmitsTheOwner(t *testing.T) {
	eachShell(t, func(h *target) {
		for login, want := range map[string]string{"022": "22", "027": "27", "277": "77", "002": "2"} {
			h.before = "umask " + login
			_, session := h.open(false)
			if got := strings.TrimLeft(h.run(session, "umask"), "0"); got != want+"\n" {
				h.t.Errorf("umask %s becomes %s", login, got)
			}
			session.Close()
		}
	})
}

func TestNotesOutliveTheRun(t *testing.T) {
	eachShell(t, func(h *target) {
		_, session := h.open(false)
		h.run(session, `printf 'a\nb' >"$cdist_state/refresh.2"; : >"$cdist_state/refresh.1.x"`)
		session.Close()
		if w, _ := h.open(true); fmt.Sprintf("%q", w.Notes) != `map["refresh.1.x":"" "refresh.2":"a\nb"]` {
			h.t.Errorf("notes: %q", w.Notes)
		}
	})
}
