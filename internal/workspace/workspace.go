// Package workspace manages what a run keeps on the target: the work directory,
// which ends with the run; the lock; and the notes of pending refreshes. A dry
// run works in a directory of its own and takes no lock.
package workspace

import (
	"crypto/sha256"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"cdist/internal/report"
	"cdist/internal/shell"
	"cdist/remote"
)

//go:embed open.sh
var openScript string

const (
	lockedStatus = 73
	// refreshPrefix carries the format version of the notes in their names.
	refreshPrefix = "refresh.1."
)

// Workspace is an opened work directory. The resident shell has its paths in
// $cdist_work and $cdist_state.
type Workspace struct {
	WorkDir, StateDir string
	refreshes         map[string]bool
}

// Opening is a request for a workspace that travels with other requests.
type Opening struct{ reply *remote.Reply }

// Open adds the request to an empty batch. An empty root means the default.
func Open(batch *remote.Batch, root string, dryRun bool) Opening {
	dry := ""
	if dryRun {
		dry = "yes"
	}
	if trimmed := strings.TrimRight(root, "/"); trimmed != "" {
		root = trimmed
	}
	return Opening{batch.Setup(fmt.Sprintf("cdist_root=%s cdist_dry=%s cdist_holder=%s cdist_locked_status=%d\n%s",
		shell.Quote(root), dry, shell.Quote(holder()), lockedStatus, shell.Compact(openScript)))}
}

func holder() string {
	host, _ := os.Hostname() // a holder without a name still has its process id
	user := os.Getenv("USER")
	if user == "" {
		user = fmt.Sprint("uid ", os.Getuid())
	}
	return fmt.Sprintf("%s on %s, process %d, since %s", user, host, os.Getpid(), time.Now().Format(time.RFC3339))
}

// Finish reads the answer. It takes the batch's error, and explains it if the
// opening was its cause.
func (o Opening) Finish(batchErr error) (*Workspace, error) {
	var setup *remote.SetupError
	if opened := o.reply.Done && o.reply.Status == 0; errors.As(batchErr, &setup) && !opened {
		if setup.Status == lockedStatus {
			return nil, &report.Failure{
				Stage: "lock", Message: "another run holds the lock on this host: " + strings.TrimSpace(setup.Stderr),
				Hint: "wait for that run to end; if its machine is gone or its code hangs, kill that shell process and its children",
			}
		}
		return nil, &report.Failure{
			Stage: "connect", Message: "cannot prepare the work directory on the target", Stderr: setup.Stderr,
			Hint: "if the disk is full or read-only, mend that, or choose another place with --remote-out-dir",
		}
	}
	if batchErr != nil {
		return nil, batchErr
	}
	lines := strings.Split(strings.TrimSuffix(string(o.reply.Stdout), "\n"), "\n")
	if len(lines) < 2 || !strings.HasPrefix(lines[0], "/") || !strings.HasPrefix(lines[1], "/") {
		return nil, fmt.Errorf("the target named no work directory: %.200q", o.reply.Stdout)
	}
	w := &Workspace{WorkDir: lines[0], StateDir: lines[1], refreshes: map[string]bool{}}
	for _, note := range lines[2:] {
		if !strings.HasPrefix(note, refreshPrefix) {
			return nil, fmt.Errorf("%s/%s notes a pending refresh in a newer format; upgrade cdist", w.StateDir, note)
		}
		w.refreshes[note] = true
	}
	return w, nil
}

func refreshNote(object string) string {
	sum := sha256.Sum256([]byte(object))
	return fmt.Sprintf("%s%x", refreshPrefix, sum[:16])
}

// RefreshPending reports whether an earlier run notified the object and did not
// get to refresh it.
func (w *Workspace) RefreshPending(object string) bool {
	return len(w.refreshes) > 0 && w.refreshes[refreshNote(object)]
}

// NoteRefresh gives the code that marks a refresh of the object as pending.
func NoteRefresh(object string) string {
	return fmt.Sprintf("printf '%%s\\n' %s >\"$cdist_state/%s\"\n", shell.Quote(object), refreshNote(object))
}

// ClearRefresh gives the code that removes that mark.
func ClearRefresh(object string) string {
	return fmt.Sprintf("rm -f \"$cdist_state/%s\"\n", refreshNote(object))
}
