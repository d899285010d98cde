// Package workspace manages what a run keeps on the target: the work directory,
// which ends with the run; the lock; and the notes of pending refreshes. A dry
// run works in a directory of its own and takes no lock.
package workspace

import (
	_ "embed"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"cdist/internal/report"
	"cdist/internal/shell"
	"cdist/internal/writepath"
	"cdist/remote"
)

//go:embed open.sh
var openScript string

//go:embed process.sh
var processScript string

// ProcessFunctions defines cdist_birth_of and cdist_alive, by which a lock ends with its holder.
func ProcessFunctions() string { return shell.Compact(processScript) }

const (
	lockedStatus = 73
	unsafeStatus = 77
)

// Workspace is an opened work directory. The resident shell has its paths in
// $cdist_work and $cdist_state.
type Workspace struct {
	WorkDir, StateDir string
	// Notes holds the content of the files refresh.* in StateDir, by name.
	Notes map[string]string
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
	return Opening{batch.Setup(fmt.Sprintf("cdist_root=%s cdist_dry=%s cdist_holder=%s cdist_locked_status=%d cdist_unsafe_status=%d\n%s",
		shell.Quote(root), dry, shell.Quote(holder()), lockedStatus, unsafeStatus, writepath.ForLinks()+ProcessFunctions()+shell.Compact(openScript)))}
}

func holder() string {
	return fmt.Sprintf("%s, process %d, since %s", Operator(), os.Getpid(), time.Now().Format(time.RFC3339))
}

// Operator says who runs cdist, and where.
func Operator() string {
	host, _ := os.Hostname() // without it, the user's name has to do
	user := os.Getenv("USER")
	if user == "" {
		user = fmt.Sprint("uid ", os.Getuid())
	}
	return user + " on " + host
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
		if setup.Status == unsafeStatus {
			return nil, &report.Failure{
				Stage: "connect", Message: "refusing the work or state directory on the target: " + strings.TrimSpace(setup.Stderr),
				Hint: "whoever can change it could run code as this login; check what it holds and close it with chown and chmod, or choose another place with --remote-out-dir",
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
	lines := strings.SplitN(string(o.reply.Stdout), "\n", 3)
	if len(lines) < 3 || !strings.HasPrefix(lines[0], "/") || !strings.HasPrefix(lines[1], "/") {
		return nil, fmt.Errorf("the target named no work directory: %.200q", o.reply.Stdout)
	}
	w := &Workspace{WorkDir: lines[0], StateDir: lines[1], Notes: map[string]string{}}
	for _, note := range strings.Split(lines[2], "\n/note ")[1:] {
		name, content, _ := strings.Cut(note, "\n")
		w.Notes[name] = content
	}
	return w, nil
}
