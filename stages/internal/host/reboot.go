package host

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"cdist/internal/shell"
	"cdist/remote"
)

//go:embed boot.sh
var bootScript string

// Boot is one life of the host.
type Boot struct {
	ID string
	// Starting is set while its init system says that it is not through yet.
	Starting bool
}

// ReadBoot asks over the session. It takes only an id of a known form, since a host on
// its way down or up may print anything.
func ReadBoot(ctx context.Context, session *remote.Session) (Boot, error) {
	var batch remote.Batch
	reply := batch.Run(remote.Command{Code: shell.Compact(bootScript), Label: "reading the boot id", Limit: 4 << 10})
	if err := session.Do(ctx, &batch); err != nil {
		return Boot{}, err
	}
	line, state, _ := strings.Cut(strings.TrimSpace(string(reply.Stdout)), "\n")
	// Linux has a UUID; the BSDs have the time, as a number, a structure or a date.
	id := regexp.MustCompile(`^([0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$|(\{ sec = )?\d{9,}\b|\w{3} \w{3} +\d+ [\d:]{8} \d{4}$)`).FindString(line)
	if id == "" || reply.Status != 0 {
		return Boot{}, fmt.Errorf("the host gives no valid boot id, but %.200q", strings.TrimSpace(line+" "+string(reply.Stderr)))
	}
	return Boot{id, state == "initializing" || state == "starting"}, nil
}

// AwaitBoot logs in until the host has finished a boot other than the former one, and
// gives that session. The first interrupt ends the wait.
func (t *Target) AwaitBoot(ctx context.Context, former Boot, limit time.Duration) (*remote.Session, error) {
	t.host.Pause(time.Second / 2) // No host is back so soon.
	isBack := func(ctx context.Context, session *remote.Session) error {
		switch boot, err := ReadBoot(ctx, session); {
		case err != nil:
			return err
		case boot.ID == former.ID:
			return errors.New("it still has the same boot id, so it has not gone down")
		case boot.Starting:
			return errors.New("it is up, but systemd is still starting; `systemctl list-jobs` there shows what it waits for")
		}
		return nil
	}
	return t.RetryLogIn(ctx, Retry{LogIn: t.OnEitherPort(), Accept: isBack, Limit: limit, Stop: t.host.Stop})
}

// Resume goes on in a session from after a reboot, with the lock, a work directory and
// new facts. No script may be running.
func (t *Target) Resume(session *remote.Session) error {
	_ = t.Session.Close() // Its peer is gone.
	t.Session, t.placed, t.reached = session, placed{}, false
	former := t.Workspace
	err := t.Reach()
	if err != nil {
		// The host was reached all the same, and what the run has done there stands.
		t.Workspace, t.reachErr = former, nil
	}
	return err
}
