package main

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"
	"time"
)

var errInterrupted = errors.New("interrupted")

// echoWindow is how long a repeated signal counts as the same one. timeout(1)
// signals both the process and its group, and a hang-up comes from both the
// terminal and the shell.
const echoWindow = 50 * time.Millisecond

// watchInterrupts turns signals into two steps, until release: the first ends stopped
// and calls announce, and the second cancels ctx. A third has its usual effect.
// Without an announce there is nothing to finish, and the first signal cancels.
func watchInterrupts(parent context.Context, announce func()) (ctx, stopped context.Context, release func()) {
	ctx, cancel := context.WithCancelCause(parent)
	stopped, stop := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 2)
	for _, s := range []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP} {
		// nohup must keep working.
		if s != syscall.SIGHUP || !signal.Ignored(s) {
			signal.Notify(signals, s)
		}
	}
	// A reader that goes away, as head does, must not kill a run halfway.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	done := make(chan struct{})
	go func() {
		defer close(done)
		defer signal.Stop(signals)
		var first time.Time
		for {
			select {
			case <-ctx.Done():
				return
			case <-signals:
			}
			if first.IsZero() {
				stop(errInterrupted)
				if announce != nil {
					first = time.Now()
					announce()
					continue
				}
			} else if time.Since(first) < echoWindow {
				continue
			}
			cancel(errInterrupted)
			return
		}
	}()
	return ctx, stopped, func() { cancel(nil); <-done }
}
