// Package rollback undoes a run that fails, or after which no new login succeeds.
//
// The undoing is always done by a watchdog on the target, which needs no controller.
// Its directory there holds a file that can be renamed only once, so that of a
// confirmation and a rollback exactly one happens.
package rollback

import (
	"context"
	"crypto/rand"
	_ "embed"
	"fmt"
	"strings"
	"time"

	"cdist/internal/report"
	"cdist/internal/shell"
	"cdist/internal/workspace"
	"cdist/remote"
	"cdist/stages/internal/host"
)

var (
	//go:embed pause.sh
	pauseScript string
	//go:embed start.sh
	startScript string
	//go:embed watchdog.sh
	watchdogScript string
)

const (
	stage = "rollback"
	// codePatience times the limit is how long the watchdog, without contact, waits
	// for code that still runs. Code may be hanging because the host is cut off.
	codePatience = 5
)

// Watchdog is the controller's side of one host's watchdog. Without --rollback, and
// until the first change, it does nothing.
type Watchdog struct {
	host *host.Host
	// dir is its directory on the target, once it has been started.
	dir string
	// session is the one that it was started from; another means a reboot.
	session     *remote.Session
	stopContact context.CancelFunc
}

// New touches nothing.
func New(h *host.Host) *Watchdog { return &Watchdog{host: h} }

// Start makes sure that the watchdog runs. Call it before each change.
func (w *Watchdog) Start() error {
	h, target := w.host, &w.host.Target
	if h.RollbackAfter == 0 || w.session == target.Session {
		return nil
	}
	dir, fresh := w.dir, ""
	if dir == "" {
		dir, fresh = target.Workspace.StateDir+"/rollback.1."+rand.Text(), "yes"
	}
	idle := int((h.RollbackAfter + w.contactInterval()) / (time.Second / 10))
	holder := fmt.Sprintf("the watchdog of a run with --rollback, which undoes that run after %v without contact", h.RollbackAfter)
	watchdog := w.prelude(dir) + fmt.Sprintf("journal=%s holder=%s idle_limit=%d silent_limit=%d\n%s",
		shell.Quote(target.Journal.Dir), shell.Quote(holder), idle, codePatience*idle, shell.Compact(watchdogScript))
	var batch remote.Batch
	reply := batch.Run(remote.Command{
		Code:  w.prelude(dir) + fmt.Sprintf("fresh=%s watchdog=%s\n%s", fresh, shell.Quote(watchdog), shell.Compact(startScript)),
		Label: "starting the watchdog", Unlimited: true,
	})
	if err := target.Session.Do(h.Ctx, &batch); err != nil {
		return host.InStage(stage, err)
	} else if reply.Status != 0 {
		return &report.Failure{
			Stage: stage, Message: "the watchdog does not start on the target, so nothing more is changed", Stderr: string(reply.Stderr),
			Hint: "if the disk is full or read-only, mend that, or choose another place with --remote-out-dir",
		}
	}
	w.dir, w.session = dir, target.Session
	w.keepContact()
	return nil
}

func (w *Watchdog) prelude(dir string) string {
	return fmt.Sprintf("dir=%s state=%s shell=%s\n%s%s", shell.Quote(dir), shell.Quote(w.host.Target.Workspace.StateDir),
		shell.Quote(strings.Fields(w.host.TargetShell())[0]), workspace.ProcessFunctions(), shell.Compact(pauseScript))
}

// Watch wraps the code that runs a script, which must end in exec. The watchdog then
// knows while it runs, and the code that stops it; after a rollback it does not start.
func (w *Watchdog) Watch(code, stop string) string {
	if w.dir == "" {
		return code
	}
	const announce = `printf '%s\n' "$2" >"$1/stop" && echo $$ >"$1/script" && [ -e "$1/armed" ] && `
	return "exec " + w.host.TargetShell() + " -c " + shell.Join(announce+code, "sh", w.dir, stop)
}

func (w *Watchdog) contactInterval() time.Duration { return min(w.host.RollbackAfter/4, 5*time.Second) }

// keepContact tells the watchdog that the controller is there, beside whatever the
// session is doing. A message that fails is just a lack of contact.
func (w *Watchdog) keepContact() {
	w.Close()
	ctx, stop := context.WithCancel(w.host.Ctx)
	w.stopContact = stop
	go func(session *remote.Session, code string) {
		for {
			select {
			case <-ctx.Done():
				return
			case <-time.After(w.contactInterval()):
				_, _ = session.Exec(context.WithoutCancel(ctx), code, nil, nil, nil)
			}
		}
	}(w.session, ": >"+shell.Quote(w.dir+"/contact"))
}

// Close leaves the watchdog to itself.
func (w *Watchdog) Close() {
	if w.stopContact != nil {
		w.stopContact()
	}
}
