package host

import (
	"cmp"
	"context"
	"strconv"
	"strings"
	"time"

	"cdist/internal/shell"
	"cdist/remote"
)

// A command that runs before earlier code has may be waiting for what only that
// code will bring, so it is cut off.
const (
	// longestAhead is its limit if it can be asked again later.
	longestAhead = 2 * time.Second
	// longestInDryRun is its limit, without --timeout, if that code will never run.
	longestInDryRun = 30 * time.Second
)

// Request is one round trip to the target.
type Request struct {
	remote.Batch
	target *Target
	ahead  []*AheadCommand
}

// AheadCommand runs before its turn, at the end of a request.
type AheadCommand struct {
	command remote.Command
	limit   time.Duration
	// Reply is nil if the command, or an earlier one, was cut off.
	Reply *remote.Reply
	// CutOff is set for the one that took too long.
	CutOff bool
}

// NewRequest is for a target that has been reached; see also Ask.
func (t *Target) NewRequest() *Request { return &Request{target: t} }

// RunAhead adds a command that is cut off if it stalls: soon, unless this is its last chance.
func (r *Request) RunAhead(command remote.Command, lastChance bool) *AheadCommand {
	limit := cmp.Or(r.target.host.Timeout, longestInDryRun)
	if !lastChance {
		limit = min(limit, longestAhead)
	}
	r.ahead = append(r.ahead, &AheadCommand{command: command, limit: limit})
	return r.ahead[len(r.ahead)-1]
}

func (r *Request) empty() bool { return r.Len()+len(r.ahead) == 0 }

// Do makes the round trip. The commands that run ahead come last, so that a kill
// which arrives late can hit nothing else.
func (r *Request) Do(ctx context.Context) error {
	if len(r.ahead) == 0 {
		return r.target.Session.Do(ctx, &r.Batch)
	}
	ctx, abandon := context.WithCancelCause(ctx)
	defer abandon(nil)
	identity := r.Setup(`printf '%s %s' $$ "$cdist_work"`)
	cutFile := "/payload/cut." + strconv.Itoa(r.target.Session.RoundTrips())
	started := make(chan struct{}, len(r.ahead))
	for _, c := range r.ahead {
		c.command.Code = `[ ! -e "$cdist_work"` + cutFile + " ] || exit 1\n" + c.command.Code
		c.command.Unlimited, c.command.Started = true, started
		c.Reply = r.Run(c.command)
	}
	ended := make(chan error, 1)
	go func() { ended <- r.target.Session.Do(ctx, &r.Batch) }()

	var overdue <-chan time.Time
	for current := -1; ; {
		select {
		case err := <-ended:
			return err
		case <-started:
			current, overdue = current+1, time.After(r.ahead[current+1].limit)
		case <-overdue:
			r.ahead[current].CutOff = true
			for _, c := range r.ahead[current:] {
				c.Reply = nil
			}
			if err := r.cutOff(ctx, string(identity.Stdout), cutFile); err != nil {
				abandon(err)
			}
			return <-ended
		}
	}
}

// cutOff first keeps the remaining commands from starting.
func (r *Request) cutOff(ctx context.Context, identity, cutFile string) error {
	number, workDir, _ := strings.Cut(identity, " ")
	pid, err := strconv.Atoi(number)
	if err == nil {
		_, err = r.target.Session.Exec(ctx, ": >"+shell.Quote(workDir+cutFile), nil, nil, nil)
	}
	if err != nil {
		return err
	}
	return r.target.Session.KillChildren(ctx, pid)
}
