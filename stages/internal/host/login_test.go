package host_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"cdist/remote"
	"cdist/stages/internal/host"
)

func TestRetryLogIn(t *testing.T) {
	down := errors.New("no route")
	for name, c := range map[string]struct {
		failure      error
		stopAt, want int
	}{
		"a refused login is tried three times": {remote.ErrDenied, 0, 3},
		"a host that is down is tried on":      {down, 0, 600},
		"an interrupt ends the attempts":       {down, 2, 2},
	} {
		synctest.Test(t, func(t *testing.T) {
			attempts, stop := 0, make(chan struct{})
			logIn := func(context.Context) (*remote.Session, error) {
				if attempts++; attempts == c.stopAt {
					close(stop)
				}
				// An attempt takes time, so that no pause ends together with the limit.
				time.Sleep(time.Microsecond)
				return nil, c.failure
			}
			_, err := new(host.Target).RetryLogIn(t.Context(), host.Retry{LogIn: logIn, Limit: 10 * time.Minute, Stop: stop})
			if !errors.Is(err, c.failure) || attempts != c.want {
				t.Errorf("%s: %d attempts, want %d; %v", name, attempts, c.want, err)
			}
		})
	}
}
