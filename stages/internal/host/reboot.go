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
// gives that session. Once ctx ends, the error says what the last attempt has met.
func (t *Target) AwaitBoot(ctx context.Context, former Boot) (*remote.Session, error) {
	const longestPause = 5 * time.Second
	logIn, last := t.OnEitherPort(), errors.New("it has not answered")
	for pause := time.Second / 2; ; pause = min(pause+time.Second/4, longestPause) {
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return nil, last
		}
		session, err := t.logInAfter(ctx, logIn, former)
		if err == nil {
			return session, nil
		} else if ctx.Err() == nil {
			last = err
		}
	}
}

func (t *Target) logInAfter(ctx context.Context, logIn LogIn, former Boot) (*remote.Session, error) {
	// A host that goes down may leave a connection open and silent.
	ctx, cancel := context.WithTimeoutCause(ctx, max(t.options.Timeout, 30*time.Second), errors.New("it has not answered"))
	defer cancel()
	session, err := logIn(ctx)
	if err != nil {
		return nil, err
	}
	switch boot, readErr := ReadBoot(ctx, session); {
	case readErr != nil:
		err = readErr
	case boot.ID == former.ID:
		err = errors.New("it still has the same boot id, so it has not gone down")
	case boot.Starting:
		err = errors.New("it is up, but systemd is still starting; `systemctl list-jobs` there shows what it waits for")
	default:
		return session, nil
	}
	_ = session.Close() // It has changed nothing.
	return nil, err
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
